// Block 1 leaves the kernel, while block 0 still wants to read its shared memory.
// advice: before any block leaves
#include "../arrays.cuh"

#define CLUSTER_SYNC() asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory")

__global__ void __cluster_dims__(2) fetch(float* out) {
  __shared__ float value;
  value = blockIdx.x;
  CLUSTER_SYNC();
  if (blockIdx.x == 1) return;
  CLUSTER_SYNC();
  const float* theirs;
  asm("mapa.u64 %0, %1, 1;" : "=l"(theirs) : "l"(&value));
  *out = *theirs;  // <- use-after-free
}

int main() {
  fetch<<<2, 1>>>(zeros_on_device<float>(1));
  return cudaDeviceSynchronize() != cudaSuccess;
}
