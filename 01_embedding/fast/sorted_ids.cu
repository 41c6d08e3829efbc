// Sorting is not this stage's lesson, so it is left to CUB, which comes with the CUDA Toolkit.
#include <cub/device/device_radix_sort.cuh>

#include "01_embedding/fast/sorted_ids.hpp"
#include "01_embedding/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

__global__ void number_kernel(unsigned* numbers, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) numbers[i] = i;
}

}  // namespace

SortedIds::SortedIds(Context& context, Tensor unsorted, int64_t vocabulary)
    : ids(context, unsorted.shape, Type::i32), tokens(context, unsorted.shape, Type::i32) {
  expect(unsorted.count() <= INT32_MAX, unsorted.count(), " ids are too many to sort at once");
  const auto count = static_cast<int>(unsorted.count());
  const Scratch numbers(context, {count}, Type::i32);
  number_kernel<<<blocks_for(count, 256), 256>>>(numbers.as<unsigned>(), count);
  CUDA_CHECK_LAUNCH();

  // A radix sort makes one pass for every 8 bits of the keys, so tell it how few they have.
  int bits = 1;
  while (bits < 31 && int64_t{1} << bits < vocabulary) ++bits;
  size_t bytes = 0;
  const auto sort = [&](void* workspace) {
    CUDA_CHECK(cub::DeviceRadixSort::SortPairs(
        workspace, bytes, unsorted.as<unsigned>(), ids.as<unsigned>(), numbers.as<unsigned>(),
        tokens.as<unsigned>(), count, 0, bits, cudaStreamPerThread));
  };
  sort(nullptr);  // only sets `bytes`
  const Scratch workspace(context, {static_cast<int64_t>(bytes)}, Type::byte);
  sort(workspace.data);
}

}  // namespace pop::fast
