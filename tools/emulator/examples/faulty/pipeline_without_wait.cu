// The stage is committed, and used without consumer_wait().
#include <cooperative_groups.h>

#include <cuda/pipeline>

__global__ void mirror(int* out, const int* in) {
  const auto block = cooperative_groups::this_thread_block();
  __shared__ int staged[64];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 1> state;
  auto pipeline = cuda::make_pipeline(block, &state);
  pipeline.producer_acquire();
  cuda::memcpy_async(block, staged, in, sizeof staged, pipeline);  // <- missing-wait
  pipeline.producer_commit();
  block.sync();
  out[threadIdx.x] = staged[63 - threadIdx.x];  // <- missing-wait
}

int main() {
  int* data;
  cudaMalloc(&data, 128 * sizeof(int));
  cudaMemset(data, 0, 128 * sizeof(int));
  mirror<<<1, 64>>>(data + 64, data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: consumer_wait()
