// A matmul on the tensor cores, in PTX. One warp computes a tile of 16 × 8. cp.async brings the
// next 16 of k to shared memory while ldmatrix and mma work on the last.
#include <cuda_fp16.h>

#include "../arrays.cuh"

constexpr int rows = 32, columns = 16, depth = 64;

__device__ unsigned offset_of(const void* shared) { return __cvta_generic_to_shared(shared); }

__device__ void copy_16_bytes(half* shared, const half* global) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(offset_of(shared)), "l"(global));
}

// out = a · bᵀ, so that k runs along the rows of both.
__global__ void matmul(float* out, const half* a, const half* b) {
  __shared__ __align__(16) half a_tiles[2][16][16], b_tiles[2][8][16];
  const int lane = threadIdx.x, top = blockIdx.y * 16, left = blockIdx.x * 8;
  const auto fetch = [&](int step) {
    const int row = lane / 2, column = lane % 2 * 8, k = step * 16 + column;
    copy_16_bytes(&a_tiles[step % 2][row][column], &a[(top + row) * depth + k]);
    if (row < 8) copy_16_bytes(&b_tiles[step % 2][row][column], &b[(left + row) * depth + k]);
  };

  float sums[4] = {};
  fetch(0);
  asm volatile("cp.async.commit_group;");
  for (int step = 0; step < depth / 16; ++step) {
    if (step + 1 < depth / 16) fetch(step + 1);
    asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
    __syncwarp();

    unsigned x[4], y[2];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                 : "r"(offset_of(&a_tiles[step % 2][lane % 16][lane / 16 * 8])));
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(y[0]), "=r"(y[1])
                 : "r"(offset_of(&b_tiles[step % 2][lane % 8][lane / 8 % 2 * 8])));
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
    __syncwarp();
  }
  for (int i = 0; i < 4; ++i) {
    out[(top + lane / 4 + i / 2 * 8) * columns + left + lane % 4 * 2 + i % 2] = sums[i];
  }
}

int main() {
  const auto a = numbers<float>(rows * depth), b = numbers<float>(columns * depth, 10, 2);
  std::vector<float> expected(rows * columns);
  for (int i = 0; i < rows * columns * depth; ++i) {
    const int place = i / depth, k = i % depth;
    expected[place] += a[place / columns * depth + k] * b[place % columns * depth + k];
  }
  DeviceArray<half> x(std::vector<half>(a.begin(), a.end()));
  DeviceArray<half> y(std::vector<half>(b.begin(), b.end()));
  DeviceArray<float> out(expected.size());
  matmul<<<dim3(columns / 8, rows / 16), 32>>>(out.data, x.data, y.data);
  return compare(out.to_host(), expected);
}
