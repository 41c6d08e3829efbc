// A fragment is 16 rows of a matrix in the registers of one warp, laid out as the tensor cores want
// it. Both mma.sync and Hopper's wgmma use this layout, so all that happens between two matmuls
// is written once, in this folder.
//
// A fragment is cut into blocks of 8 columns. In each half of a block, a lane has a pair:
//
//   columns    0 1   2 3   4 5   6 7
//   row 0    lane 0     1     2     3      half 0
//   row 1         4     5     6     7
//   ...
//   row 8         0     1     2     3      half 1
//
// So a lane holds parts of only two rows, and a row lies in four neighbouring lanes: a quad.
#pragma once

#include "common/gpu/ptx.cuh"
#include "common/gpu/warp.cuh"

namespace pop::fast::flash {

constexpr int fragment_rows = 16;

template <int Columns>
struct Fragment {  // in fp32: the result of a matmul
  float2 pair[Columns / 8][2];
};

template <int Columns, class Element = bf16>
struct Operand {  // in 16 bits: the left factor of a matmul
  uint32_t pair[Columns / 8][2];
};

__device__ inline int lane() { return threadIdx.x % 32; }
__device__ inline int row_of(int half) { return 8 * half + lane() / 4; }
__device__ inline int column_of(int block) { return 8 * block + 2 * (lane() % 4); }

// Calls visit(block, half) for each of a lane's pairs. Unrolled, so that they stay in registers.
template <int Columns, class Visit>
__device__ __forceinline__ void each_pair(Visit visit) {
#pragma unroll
  for (int block = 0; block < Columns / 8; ++block) {
    visit(block, 0);
    visit(block, 1);
  }
}

__device__ inline float quad_sum(float x) {
  x += __shfl_xor_sync(all_lanes, x, 1);
  return x + __shfl_xor_sync(all_lanes, x, 2);
}

__device__ inline float quad_max(float x) {
  x = fmaxf(x, __shfl_xor_sync(all_lanes, x, 1));
  return fmaxf(x, __shfl_xor_sync(all_lanes, x, 2));
}

// One matmul's result becomes the next one's operand without leaving its lane.
template <class Element = bf16, int Columns>
__device__ inline Operand<Columns, Element> rounded(const Fragment<Columns>& fragment,
                                                    float2 row_scale = {1, 1}) {
  Operand<Columns, Element> operand;
  each_pair<Columns>([&](int block, int half) {
    const float scale = half ? row_scale.y : row_scale.x;
    const float2 x = fragment.pair[block][half];
    operand.pair[block][half] = pack_pair<Element>(x.x * scale, x.y * scale);
  });
  return operand;
}

// One head of one sequence in global memory.
template <class Element>
struct Rows {
  Element* data;
  int64_t stride;
  int count, columns;  // `columns` is a multiple of 8
};

// Shared memory that one warp writes its results through. The 8 extra columns shift each row by
// four banks.
template <int Columns>
struct alignas(16) Staging {
  uint16_t at[fragment_rows][Columns + 8];
};

// Stored from where they lie, a quad's pairs would fill only half of a 32-byte sector. So the
// warp regroups them in shared memory, and then each lane stores 16 bytes.
template <int Columns, class Element>
__device__ inline void store_fragment(const Rows<Element>& to, int first_row,
                                      const Operand<Columns, Element>& fragment,
                                      Staging<Columns>& staging) {
  __syncwarp();  // the fragment before this one has left
  each_pair<Columns>([&](int block, int half) {
    reinterpret_cast<uint32_t&>(staging.at[row_of(half)][column_of(block)]) =
        fragment.pair[block][half];
  });
  __syncwarp();
  constexpr int lanes_per_row = Columns / 8;
  const int row = lane() / lanes_per_row, column = lane() % lanes_per_row * 8;
  const int rows_left = column < to.columns ? to.count - first_row - row : 0;
  Element* target = to.data + (first_row + row) * to.stride + column;
#pragma unroll
  for (int down = 0; down < fragment_rows; down += 32 / lanes_per_row) {
    const uint4 chunk = reinterpret_cast<const uint4&>(staging.at[row + down][column]);
    if (down < rows_left) *reinterpret_cast<uint4*>(target) = chunk;
    target += 32 / lanes_per_row * to.stride;
  }
}

}  // namespace pop::fast::flash
