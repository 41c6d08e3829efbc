// Rung 3: the same copies, from other memory. The system may move ordinary memory at any time, so
// the driver first copies it to a pinned buffer of its own. Pinned memory saves that copy.
#include "00_popcorn/round_trip.hpp"
#include "00_popcorn/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {

// [region allocate]
std::shared_ptr<float> allocate_pinned(int64_t count) {
  float* memory = nullptr;
  CUDA_CHECK(cudaMallocHost(&memory, count * sizeof(float)));
  return {memory, [](float* pinned) { cudaFreeHost(pinned); }};
}
// [endregion]

}  // namespace pop::fast
