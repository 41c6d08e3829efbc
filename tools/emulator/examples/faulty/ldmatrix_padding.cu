// One half of padding avoids bank conflicts, but leaves the rows misaligned.
// advice: multiple of 8 halves
#include "../arrays.cuh"
#include "../hopper.cuh"

#define LDMATRIX(to, row)                                             \
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" \
               : "=r"(to)                                             \
               : "r"(address_of(row)))

__global__ void load(float* data) {
  __shared__ __align__(16) uint16_t tile[8][8 + 1];
  for (int i = threadIdx.x; i < 64; i += 32) tile[i / 8][i % 8] = i;
  __syncwarp();
  unsigned pair;
  LDMATRIX(pair, tile[threadIdx.x % 8]);  // <- misaligned
  data[threadIdx.x] = pair;
}

int main() {
  load<<<1, 32>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
