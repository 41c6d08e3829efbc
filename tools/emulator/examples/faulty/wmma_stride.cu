// The rows of a matrix of 18 floats do not begin at multiples of 16 bytes.
// advice: multiple of 4
#include <mma.h>

#include "../arrays.cuh"

namespace wmma = nvcuda::wmma;

__global__ void fill(float* out) {
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> ones;
  wmma::fill_fragment(ones, 1);
  wmma::store_matrix_sync(out, ones, 18, wmma::mem_row_major);  // <- misaligned
}

int main() {
  fill<<<1, 32>>>(zeros_on_device<float>(324));
  return cudaDeviceSynchronize() != cudaSuccess;
}
