// A matmul as Hopper wants it. One thread has TMA fill a ring of two stages, and a warpgroup
// multiplies what has arrived. Two mbarriers for each stage say that it is full, and empty again.
#include <cuda_fp16.h>

#include "../arrays.cuh"
#include "../hopper.cuh"

constexpr int rows = 64, columns = 8, depth = 296, steps = (depth + 63) / 64;  // TMA pads with 0

struct alignas(1024) Stage {
  half a[rows][64], b[columns][64];
};

// out = a · bᵀ
__global__ void matmul(float* out, const __grid_constant__ CUtensorMap a,
                       const __grid_constant__ CUtensorMap b) {
  __shared__ Stage stages[2];
  __shared__ uint64_t full[2], empty[2];
  if (threadIdx.x < 2) {
    MBARRIER_INIT(full[threadIdx.x], 1);
    MBARRIER_INIT(empty[threadIdx.x], 128);
  }
  __syncthreads();

  if (threadIdx.x == 128) {
    for (int step = 0; step < steps; ++step) {
      const int slot = step % 2;
      MBARRIER_WAIT(empty[slot], 1 - step / 2 % 2);  // passes at once in the first round
      MBARRIER_EXPECT(full[slot], sizeof(Stage));
      LOAD_BOX(stages[slot].a, a, 0, step * 64, full[slot]);
      LOAD_BOX(stages[slot].b, b, 0, step * 64, full[slot]);
    }
  }
  if (threadIdx.x >= 128) return;

  float sums[4] = {};
  for (int step = 0; step < steps; ++step) {
    const Stage& stage = stages[step % 2];
    MBARRIER_WAIT(full[step % 2], step / 2 % 2);
    WGMMA_FENCE();
    for (int k = 0; k < 64; k += 16) {  // a descriptor counts in units of 16 bytes
      WGMMA(sums, descriptor_of(stage.a) + k / 8, descriptor_of(stage.b) + k / 8);
    }
    WGMMA_COMMIT();
    WGMMA_WAIT(0);
    MBARRIER_ARRIVE(empty[step % 2]);
  }
  const int lane = threadIdx.x % 32, row = threadIdx.x / 32 * 16 + lane / 4;
  for (int i = 0; i < 4; ++i) {
    asm volatile("" : "+f"(sums[i])::"memory");  // keeps the compiler from reading it too soon
    out[(row + i / 2 * 8) * columns + lane % 4 * 2 + i % 2] = sums[i];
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
  matmul<<<1, 160>>>(out.data, map_of(x.data, rows, depth, rows),
                     map_of(y.data, columns, depth, columns));
  return compare(out.to_host(), expected);
}
