// The flag is raised with a relaxed store, which does not publish the message before it.
#include <cuda/atomic>

__global__ void hand_over(int* flag, int* message) {
  cuda::atomic_ref<int, cuda::thread_scope_block> ready(*flag);
  if (threadIdx.x == 0) {
    message[0] = 42;  // <- race
    ready.store(1, cuda::memory_order_relaxed);
  } else if (threadIdx.x == 32) {
    while (ready.load(cuda::memory_order_acquire) == 0) continue;
    message[1] = message[0];  // <- race
  }
}

int main() {
  int* data;
  cudaMalloc(&data, 3 * sizeof(int));
  cudaMemset(data, 0, 3 * sizeof(int));
  hand_over<<<1, 64>>>(data, data + 1);
  return cudaDeviceSynchronize() != cudaSuccess;
}
// advice: memory_order_release
