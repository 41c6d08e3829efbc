// What every .cu file of the course includes.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "common/error.hpp"

// Every CUDA call returns an error code, and an ignored one comes back later as a wrong number.
#define CUDA_CHECK(call) ::pop::check_cuda((call), #call, __FILE__, __LINE__)

// A launch returns nothing, so we ask afterwards whether the GPU accepted it.
#define CUDA_CHECK_LAUNCH() ::pop::check_cuda(cudaGetLastError(), "a launch", __FILE__, __LINE__)

namespace pop {

void check_cuda(cudaError_t status, const char* call, const char* file, int line);

constexpr unsigned all_lanes = 0xffffffff;  // the mask for a shuffle among a whole warp

// How many blocks cover `items`, when each takes `per_block` of them. At least one: a launch of
// no blocks is an error.
inline unsigned blocks_for(int64_t items, int64_t per_block) {
  const int64_t blocks = (items + per_block - 1) / per_block;
  expect(blocks <= INT32_MAX, items, " items are too many for one launch");
  return static_cast<unsigned>(blocks > 0 ? blocks : 1);
}

// A kernel gets more than 48 KiB of shared memory only if it asks.
template <class Kernel>
void allow_shared_bytes(Kernel kernel, int bytes) {
  CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
}

// How many blocks of a kernel the GPU runs at once.
template <class Kernel>
int resident_blocks(int sm_count, Kernel kernel, int threads, int shared_bytes = 0) {
  int each = 0;
  CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, threads, shared_bytes));
  return each * sm_count;
}

}  // namespace pop
