// The tile skips a border of one column.
// advice: multiple of 32 bytes
#include <mma.h>

#include "../arrays.cuh"

namespace wmma = nvcuda::wmma;

__global__ void fill(float* out) {
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> ones;
  wmma::fill_fragment(ones, 1);
  wmma::store_matrix_sync(out + 1, ones, 32, wmma::mem_row_major);  // <- misaligned
}

int main() {
  fill<<<1, 32>>>(zeros_on_device<float>(512));
  return cudaDeviceSynchronize() != cudaSuccess;
}
