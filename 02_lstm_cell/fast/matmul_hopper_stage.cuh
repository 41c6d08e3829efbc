// What the Hopper rungs share. A block makes a tile of 128 × 256 of out, 64 rows in each of two
// warpgroups, and goes along k in steps of 64. A stage is the shared memory for one step.
#pragma once

#include "02_lstm_cell/fast/hopper_wgmma.cuh"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/warp.cuh"

namespace pop::fast::hopper {

constexpr int box = 64;  // the copy engine brings squares of this size
constexpr int consumers = 2, consumer_warps = 4 * consumers;
constexpr int tile_rows = consumers * box, tile_columns = 256;

// [region stage]
struct Stage {
  bf16 a[tile_rows / box][box][box];
  bf16 b[tile_columns / box][box][box];
};

struct Factors {
  CUtensorMap a, b;
  int steps;

  __device__ int column_of_b(int column) const { return column; }  // stage 06 has another order
};

// One thread orders a whole stage. In a cluster, whose tiles lie one above the other, each block
// orders its share of b for all of them.
template <Operands operands = Operands::plain, int cluster = 1, class Source>
__device__ inline void load_stage(Stage& stage, Barrier& full, const Source& factors, int row,
                                  int column, int step) {
  full.arrive_and_expect(sizeof(Stage));
  for (int i = 0; i < tile_rows / box; ++i) {
    load_box(stage.a[i], factors.a, row + i * box, step * box, full);
  }
  for (int share = 0; share < tile_columns / box / cluster; ++share) {
    const int i = share * cluster + blockIdx.x % cluster;
    const int k = step * box, n = factors.column_of_b(column + i * box);
    const int2 corner = operands == Operands::plain ? int2{k, n} : int2{n, k};
    if (cluster == 1) {
      load_box(stage.b[i], factors.b, corner.x, corner.y, full);
    } else {
      multicast_box(stage.b[i], factors.b, corner.x, corner.y, full, cluster);
    }
  }
}

// A warpgroup starts to multiply its box of a by all of b. The first step overwrites the sums.
template <Operands operands = Operands::plain>
__device__ inline void multiply_stage(float (&sums)[128], const Stage& stage, int consumer,
                                      int step) {
  const uint64_t a = describe_operand(stage.a[consumer]);
  const uint64_t b = describe_operand(stage.b, sizeof stage.b[0]);
  wgmma_begin();
#pragma unroll
  for (int k = 0; k < box; k += 16) {
    const int along = k / 8, down = k * box / 8;  // descriptors count in units of 16 bytes
    wgmma_64x256<operands>(sums, a + along, b + (operands == Operands::plain ? down : along),
                           step > 0 || k > 0);
  }
  wgmma_commit();
}
// [endregion]

inline Factors describe_factors(const Tensor& a, const Tensor& b) {
  return {tensor_map(a, {box, box}), tensor_map(as_stored(b), {box, box}),
          static_cast<int>(blocks_for(a.size(1), box))};
}

// [region ring]
// Stages in a circle. The producer fills them in turn and the consumers follow it round. Each side
// counts the stages that it has been through, and that number says which stage and phase are next.
struct Ring {
  static constexpr int length = 4;
  Stage stages[length];
  Barrier full[length], empty[length];

  __device__ void init(int readers) {
    for (int i = 0; i < length; ++i) {
      full[i].init(1);
      empty[i].init(readers);
    }
    fence_barrier_init();
  }
  __device__ static int slot(unsigned turn) { return turn % length; }
  __device__ void wait_until_full(unsigned turn) { full[slot(turn)].wait(turn / length % 2); }
  __device__ void wait_until_empty(unsigned turn) { empty[slot(turn)].wait(1 - turn / length % 2); }
};
// [endregion]

}  // namespace pop::fast::hopper
