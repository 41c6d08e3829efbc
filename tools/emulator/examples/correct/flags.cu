// Sound uses of volatile, and of atomics and fences of block scope.
#include "../arrays.cuh"

__global__ void search(volatile int* found, const int* in) {  // any thread may end the search
  if (*found) return;
  if (in[blockIdx.x * blockDim.x + threadIdx.x] == 7) *found = 1;
}

__global__ void hand_over(int* out) {  // from the second warp to the first
  __shared__ volatile int ready;
  __shared__ int message;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) {
    message = 5;
    __threadfence_block();
    ready = 1;
  } else if (threadIdx.x == 0) {
    while (!ready) continue;
    __threadfence_block();
    *out = message;
  }
}

__global__ void count_in_block(int* counts) { atomicAdd_block(&counts[blockIdx.x], 1); }

int main() {
  DeviceArray<int> in(numbers<int>(128)), out(std::vector<int>(4));
  search<<<2, 64>>>(out.data, in.data);
  hand_over<<<1, 64>>>(out.data + 1);
  count_in_block<<<2, 40>>>(out.data + 2);
  return compare(out.to_host(), {1, 5, 40, 40});
}
