// The usual test of bounds lets only half of the warp through.
// hangs a GPU
// advice: all 32 threads
#include <mma.h>

#include "../arrays.cuh"

namespace wmma = nvcuda::wmma;

__global__ void fill(float* out) {
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> ones;
  wmma::fill_fragment(ones, 1);
  if (threadIdx.x >= 16) return;
  wmma::store_matrix_sync(out, ones, 16, wmma::mem_row_major);  // <- collective
}

int main() {
  fill<<<1, 32>>>(zeros_on_device<float>(256));
  return cudaDeviceSynchronize() != cudaSuccess;
}
