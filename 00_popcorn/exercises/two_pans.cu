// 00-two-pans: One pan fills while the other cooks
//
// total[i] = batches[0, i] + batches[1, i] + ...
//
// The batches are on the host. One stream copies them into two pans in turn, and another adds them
// up. On a quiet GPU the total is sometimes right. There are two bugs.
//
// TODO: fix both. Keep the overlap: inside the loop, the host should not wait.
// Read: docs/00_popcorn/streams.md#what-must-wait-for-what
// Needs: sm_75, which the emulator imitates
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void add_pan_kernel(float* sums, const float* pan, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) sums[i] += pan[i];
}

// `total` [n] and `batches` [count, n] are in the host's memory.
void add_batches(float* total, const float* batches, int count, int n) {
  const size_t bytes = n * sizeof(float);
  float *pinned_batches, *pinned_total, *pans[2], *sums;
  CUDA_CHECK(cudaMallocHost(&pinned_batches, count * bytes));
  CUDA_CHECK(cudaMallocHost(&pinned_total, bytes));
  for (float** array : {&pans[0], &pans[1], &sums}) CUDA_CHECK(cudaMalloc(array, bytes));
  for (int i = 0; i < count * n; ++i) pinned_batches[i] = batches[i];

  cudaStream_t copying, adding;
  for (cudaStream_t* stream : {&copying, &adding}) CUDA_CHECK(cudaStreamCreate(stream));
  cudaEvent_t filled[2];
  for (cudaEvent_t& event : filled) CUDA_CHECK(cudaEventCreate(&event));

  CUDA_CHECK(cudaMemsetAsync(sums, 0, bytes, adding));
  for (int batch = 0; batch < count; ++batch) {
    const int pan = batch % 2;
    const float* from = pinned_batches + batch * n;
    CUDA_CHECK(cudaMemcpyAsync(pans[pan], from, bytes, cudaMemcpyHostToDevice, copying));
    CUDA_CHECK(cudaEventRecord(filled[pan], copying));

    CUDA_CHECK(cudaStreamWaitEvent(adding, filled[pan]));
    add_pan_kernel<<<blocks_for(n, 256), 256, 0, adding>>>(sums, pans[pan], n);
    CUDA_CHECK_LAUNCH();
  }
  CUDA_CHECK(cudaMemcpyAsync(pinned_total, sums, bytes, cudaMemcpyDeviceToHost, adding));
  for (int i = 0; i < n; ++i) total[i] = pinned_total[i];

  for (float* array : {pans[0], pans[1], sums}) CUDA_CHECK(cudaFree(array));
  for (float* array : {pinned_batches, pinned_total}) CUDA_CHECK(cudaFreeHost(array));
  for (cudaEvent_t event : filled) CUDA_CHECK(cudaEventDestroy(event));
  for (cudaStream_t stream : {copying, adding}) CUDA_CHECK(cudaStreamDestroy(stream));
}

}  // namespace pop::exercise
