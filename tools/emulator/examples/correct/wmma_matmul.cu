// A matmul on the tensor cores, with nvcuda::wmma. Each warp computes one tile of 16 × 16.
#include <mma.h>

#include "../arrays.cuh"

namespace wmma = nvcuda::wmma;

constexpr int side = 48;

__global__ void matmul(float* out, const half* a, const half* b) {
  const int top = blockIdx.x * 16, left = threadIdx.x / 32 * 16;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a_tile;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b_tile;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::fill_fragment(sums, 0);
  for (int k = 0; k < side; k += 16) {
    wmma::load_matrix_sync(a_tile, &a[top * side + k], side);
    wmma::load_matrix_sync(b_tile, &b[k * side + left], side);
    wmma::mma_sync(sums, a_tile, b_tile, sums);
  }
  for (float& sum : sums.x) sum *= 2;  // what is done to every element needs no layout
  wmma::store_matrix_sync(&out[top * side + left], sums, side, wmma::mem_row_major);
}

int main() {
  const auto a = numbers<float>(side * side), b = numbers<float>(side * side, 10, 2);
  std::vector<float> expected(side * side);
  for (int i = 0; i < side * side * side; ++i) {
    const int place = i / side, k = i % side;
    expected[place] += 2 * a[place / side * side + k] * b[k * side + place % side];
  }
  DeviceArray<half> x(std::vector<half>(a.begin(), a.end()));
  DeviceArray<half> y(std::vector<half>(b.begin(), b.end()));
  DeviceArray<float> out(expected.size());
  matmul<<<side / 16, side / 16 * 32>>>(out.data, x.data, y.data);
  return compare(out.to_host(), expected);
}
