// A tile belongs to a warp, but its place comes from the thread's number.
// advice: threadIdx.x / 32
#include <mma.h>

#include "../arrays.cuh"

namespace wmma = nvcuda::wmma;

__global__ void fill(float* out) {
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> ones;
  wmma::fill_fragment(ones, 1);
  float* tile = out + threadIdx.x * 256;
  wmma::store_matrix_sync(tile, ones, 16, wmma::mem_row_major);  // <- collective
}

int main() {
  fill<<<1, 32>>>(zeros_on_device<float>(8192));
  return cudaDeviceSynchronize() != cudaSuccess;
}
