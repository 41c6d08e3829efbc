// A team is the few warps that cover one row with one pack per thread: threadIdx.x says which pack,
// and threadIdx.y which of the block's teams. A thread keeps its columns for the whole kernel, so
// their parameters, and the sums for their gradients, stay in its registers.
#pragma once

#include <algorithm>

#include "05_gpt_mini/fast/norm_arguments.hpp"
#include "05_gpt_mini/fast/versions.hpp"
#include "common/gpu/packed.cuh"
#include "common/gpu/warp.cuh"

namespace pop::fast {

// Up to `threads` in all, unless one team alone needs more.
inline dim3 block_of_teams(Tensor rows, int threads) {
  const int packs = rows.size(-1) * size_of(rows.type) / 16;
  const int team = (packs + 31) / 32 * 32;
  return dim3(team, std::clamp(threads / team, 1, 15));
}

// As many blocks as run at once, but no more than have rows to work on.
template <class Kernel>
int blocks_of(const Context& context, Kernel kernel, dim3 block, Tensor rows) {
  return std::min<int>(resident_blocks(context.properties().sm_count, kernel, block.x * block.y),
                       blocks_for(rows.matrix().size(0), block.y));
}

// [region team]
class Team {
 public:
  // Teams start at the last rows, which the kernel before has most recently written: those are
  // still in the L2 cache. And they end at the first rows, where the next kernel will start.
  __device__ static int first_row(int rows) {
    return rows - 1 - static_cast<int>(blockIdx.x * blockDim.y + threadIdx.y);
  }
  __device__ static int row_step() { return gridDim.x * blockDim.y; }

  // Every thread of the team brings `Count` values, and gets their sums. Calls take turns with two
  // sets of slots, so that one barrier per call is enough.
  template <int Count>
  __device__ void sum(float (&values)[Count]) {
    __shared__ float slots[2][most_team_threads / 32][Count];
    const int warps = blockDim.x / 32;
    float(*ours)[Count] = slots[turn_ ^= 1] + threadIdx.y * warps;
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      values[i] = warp_sum(values[i]);
      if (threadIdx.x % 32 == 0) ours[threadIdx.x / 32][i] = values[i];
      values[i] = 0;
    }
    sync();
#pragma unroll 1
    for (int warp = 0; warp < warps; ++warp) {
#pragma unroll
      for (int i = 0; i < Count; ++i) values[i] += ours[warp][i];
    }
  }

  // The largest of the threads' values. At most once in a kernel.
  __device__ float largest(float value) {
    __shared__ float slots[most_team_threads / 32];
    const int warps = blockDim.x / 32, lane = threadIdx.x % 32;
    value = warp_max(value);
    if (lane == 0) slots[threadIdx.y * warps + threadIdx.x / 32] = value;
    sync();
    return warp_max(slots[threadIdx.y * warps + lane % warps]);
  }

 private:
  // A block has 16 barriers, of which __syncthreads() is the first. Each team takes another.
  __device__ static void sync() {
    asm volatile("bar.sync %0, %1;" ::"r"(threadIdx.y + 1), "r"(blockDim.x) : "memory");
  }

  int turn_ = 0;
};
// [endregion]

// Dropout as one row sees it.
struct RowMask {
  DropoutMask mask;
  uint32_t first_element = 0;

  // For neighbouring values, of which the first is in an even column.
  template <int Size>
  __device__ void drop(float (&values)[Size], int column) const {
    const uint32_t first_pair = (first_element + column) / 2;
#pragma unroll
    for (int i = 0; i < Size; i += 2) {
      const uint32_t bits = mask.bits(first_pair + i / 2);
      values[i] *= mask.keeps_even(bits) ? mask.scale : 0;
      values[i + 1] *= mask.keeps_odd(bits) ? mask.scale : 0;
    }
  }
};

// [region masks]
// A row's mask takes several 64-bit hashes to make, and is the same in every lane. So each lane
// makes the mask for one of the team's next 32 rows, and they hand them round.
class RowMasks {
 public:
  __device__ RowMask next(const NormRows& n, int row) {
    const int turn = turns_++ % 32, lane = threadIdx.x % 32;
    if (turn == 0) {
      const int own_row = max(row - lane * Team::row_step(), 0);
      own_ = {n.mask(own_row), n.first_element(own_row)};
    }
    RowMask result = own_;
    result.mask.key = __shfl_sync(all_lanes, own_.mask.key, turn);
    result.first_element = __shfl_sync(all_lanes, own_.first_element, turn);
    return result;
  }

 private:
  RowMask own_;
  unsigned turns_ = 0;
};
// [endregion]

}  // namespace pop::fast
