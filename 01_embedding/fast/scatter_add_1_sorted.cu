// Rung 1: a sum that repeats bit for bit. Atomic additions arrive in any order, and floats round
// differently in each. After sorting the ids, one thread can add up all the terms of an element,
// always in the same order, and no atomics are left.
#include "01_embedding/fast/sorted_ids.hpp"
#include "01_embedding/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

// [region kernel]
// One thread for each place in the sorted list and each column. Only those at the start of a run
// have work, and it is the whole run: the commonest word's threads finish long after the others.
__global__ void add_runs_kernel(float* table, const float* rows, const int* ids, const int* tokens,
                                int64_t count, int64_t width, float scale) {
  const int64_t thread = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const int64_t first = thread / width, column = thread % width;
  if (first >= count || (first > 0 && ids[first - 1] == ids[first])) return;

  float sum = 0;
  for (int64_t place = first; place < count && ids[place] == ids[first]; ++place) {
    sum += rows[tokens[place] * width + column];
  }
  table[ids[first] * width + column] += scale * sum;
}
// [endregion]

}  // namespace

void scatter_add_sorted(Context& context, Tensor table, Tensor rows, Tensor ids, float scale) {
  if (rows.count() == 0) return;
  const SortedIds sorted(context, ids, table.size(0));
  add_runs_kernel<<<blocks_for(rows.count(), 256), 256>>>(table.floats(), rows.floats(),
                                                          sorted.ids.ints(), sorted.tokens.ints(),
                                                          rows.size(0), rows.size(1), scale);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
