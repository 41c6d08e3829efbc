// The kernel of rungs 7 and 8. One block stays on each SM and works through many tiles.
// Its producer runs ahead into the next tile, and its consumers store the last tile between the
// steps of this one, so the tensor cores hardly ever stand still.
#pragma once

#include <algorithm>

#include "02_lstm_cell/fast/matmul_hopper_epilogue.cuh"
#include "02_lstm_cell/versions.hpp"
#include "common/context.hpp"

namespace pop::fast::hopper {

// The order of the work. A cluster takes a stack of tiles, one for each of its blocks. Stacks are
// numbered down the columns of a band, and then band by band. So those that are being worked on at
// any moment form a rough square, and find each other's factors in the L2 cache.
template <int cluster>
struct Schedule {
  static constexpr int band = 16 / cluster;
  int down, across;  // the numbers of stacks

  explicit Schedule(const Shape& out)
      : down(blocks_for(out.sizes[0], cluster * tile_rows)),
        across(blocks_for(out.sizes[1], tile_columns)) {}
  int blocks(const Context& context) const {
    return cluster * std::min(count(), context.properties().sm_count / cluster);
  }

  __device__ int first() const { return blockIdx.x / cluster; }
  __device__ int stride() const { return gridDim.x / cluster; }
  HOST_DEVICE int count() const { return down * across; }

  __device__ int2 corner(int stack) const {  // the row and column of this block's tile
    const int top = stack / (band * across) * band, within = stack % (band * across);
    const int height = min(band, down - top), block = blockIdx.x % cluster;
    return {((top + within % height) * cluster + block) * tile_rows,
            within / height * tile_columns};
  }
};

struct PersistentShared {
  Ring ring;
  Piece staging[consumer_warps];
};

template <Operands operands, int cluster, class Source>
__device__ inline void produce(Ring& ring, const Source& factors, Schedule<cluster> schedule) {
  unsigned turn = 0;
  for (int stack = schedule.first(); stack < schedule.count(); stack += schedule.stride()) {
    const int2 corner = schedule.corner(stack);
#pragma unroll 1
    for (int step = 0; step < factors.steps; ++step, ++turn) {
      const int slot = Ring::slot(turn);
      ring.wait_until_empty(turn);
      load_stage<operands, cluster>(ring.stages[slot], ring.full[slot], factors, corner.x, corner.y,
                                    step);
    }
  }
}

// [region consume]
template <Operands operands, int cluster, class Tile>
__device__ inline void consume(Ring& ring, int warp, int steps, Schedule<cluster> schedule,
                               Tile& finished) {
  const int consumer = warp / 4, lane = threadIdx.x % 32;
  const auto release = [&](unsigned turn) {  // to every producer that writes into this block
    if (lane < cluster) ring.empty[Ring::slot(turn)].arrive_in_block(lane);
  };

  float sums[128] = {};
  unsigned turn = 0;
  for (int stack = schedule.first(); stack < schedule.count(); stack += schedule.stride()) {
    int step = 0;
    const auto multiply_until = [&](int end) {
#pragma unroll 1
      for (; step < end; ++step, ++turn) {
        ring.wait_until_full(turn);
        multiply_stage<operands>(sums, ring.stages[Ring::slot(turn)], consumer, step);
        wgmma_wait<1>();
        if (step > 0) release(turn - 1);
      }
    };
#pragma unroll
    for (int piece = 0; piece < pieces; ++piece) {
      multiply_until(min(steps, piece * steps / pieces + 1 + consumer));  // the two take turns
      finished.store(piece);
    }
    const int2 corner = schedule.corner(stack);
    finished.prepare_for(corner.x + 16 * warp, corner.y);
    multiply_until(steps);
    wgmma_wait<0>();
    pin_registers(sums);
    release(turn - 1);
    finished.take(sums, corner.x + 16 * warp, corner.y);
  }
#pragma unroll
  for (int piece = 0; piece < pieces; ++piece) finished.store(piece);
}
// [endregion]

constexpr int persistent_threads = (consumers + 1) * warpgroup_threads;

// [region kernel]
// The producer needs few registers, and leaves them to the consumers.
template <Operands operands, int cluster, class Source, class Consumer>
__device__ inline void share_roles(Ring& ring, const Source& factors, Schedule<cluster> schedule,
                                   const Consumer& consumer) {
  const int warp = warp_index();
  if (threadIdx.x == 0) ring.init(cluster * consumer_warps);
  meet_cluster();

  if (warp >= consumer_warps) {
    give_up_registers<24>();
    if (warp == consumer_warps && elect_one()) produce<operands>(ring, factors, schedule);
  } else {
    take_registers<240>();
    consumer(warp);
  }
  meet_cluster();  // a block may not end while another can still arrive at its barriers
}

template <class Epilogue, Operands operands, int cluster>
__global__ void __cluster_dims__(cluster) __launch_bounds__(persistent_threads, 1)
    matmul_persistent_kernel(const __grid_constant__ Destination to,
                             const __grid_constant__ Factors factors, Schedule<cluster> schedule) {
  PersistentShared& shared = aligned_shared<PersistentShared>();
  share_roles<operands>(shared.ring, factors, schedule, [&](int warp) {
    Bf16Writer writer{to.out};
    FinishedTile<Epilogue, Bf16Writer> finished(to, writer, shared.staging[warp]);
    consume<operands>(shared.ring, warp, factors.steps, schedule, finished);
  });
}
// [endregion]

// to.out = Epilogue{}(a · b, to.operand), for tensors that fits_hopper() accepts. `b_transposed`
// says that b is a transposed view, as the weight is in a backward pass.
template <class Epilogue, bool b_transposed, int cluster = 2>
void multiply(const Context& context, const Destination& to, Tensor a, Tensor b) {
  expect(b_transposed != rows_contiguous(b), "this kernel is for the other layout of b");
  const Schedule<cluster> schedule({a.size(0), b.size(1)});
  const int blocks = schedule.blocks(context);

  constexpr Operands operands = b_transposed ? Operands::b_transposed : Operands::plain;
  constexpr auto kernel = matmul_persistent_kernel<Epilogue, operands, cluster>;
  constexpr int shared_bytes = shared_bytes_for<PersistentShared>;
  allow_shared_bytes(kernel, shared_bytes);
  kernel<<<blocks, persistent_threads, shared_bytes>>>(to, describe_factors(a, b), schedule);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast::hopper
