// The rate of Hopper's tensor cores through wgmma, on operands that stay in shared memory.
#include "02_lstm_cell/fast/hopper_wgmma.cuh"
#include "tools/emulator/calibrate/mma.cuh"

namespace pop::calibrate {
namespace {

constexpr int rows = 64, columns = 256, row_words = 32,
              steps = 4;  // a step takes 32 bytes of a row
constexpr int warpgroups = 2;

struct Tiles {
  uint32_t a[rows * row_words], b[columns * row_words];
};

template <fast::Operands operands>
__global__ void wgmma_kernel(int rounds, void* sink) {
  Tiles& tiles = fast::aligned_shared<Tiles>();
  for (int i = threadIdx.x; i < columns * row_words; i += blockDim.x) {
    tiles.b[i] = small_numbers(i);
    if (i < rows * row_words) tiles.a[i] = small_numbers(~i);
  }
  fast::fence_shared_for_async();
  __syncthreads();

  float sums[128] = {};
  for (int round = 0; round < rounds; ++round) {
    fast::wgmma_begin();
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      fast::wgmma_64x256<operands>(sums, fast::describe_operand(&tiles.a[step * 8]),
                                   fast::describe_operand(&tiles.b[step * 8]), true);
    }
    fast::wgmma_commit();
    fast::wgmma_wait<0>();  // meanwhile the other warpgroup has the tensor cores
    fast::pin_registers(sums);
  }
#pragma unroll
  for (const float sum : sums) keep(bits_of(sum), sink);
}

template <fast::Operands operands>
double tflops(const Gpu& gpu, int k) {
  constexpr int threads = warpgroups * fast::warpgroup_threads;
  constexpr int shared_bytes = fast::shared_bytes_for<Tiles>;
  const double rate = rounds_per_second([&](int rounds) {
    wgmma_kernel<operands><<<gpu.sm_count, threads, shared_bytes>>>(rounds, gpu.other_array);
  });
  return rate * gpu.sm_count * warpgroups * steps * 2 * rows * columns * k / 1e12;
}

}  // namespace

// An instruction takes 32 bytes of k whatever their type, so two types give the rates of all.
Figures wgmma_rates(const Gpu& gpu) {
  const double of_16_bits = tflops<fast::Operands::b_transposed>(gpu, 16);
  const double of_8_bits = tflops<fast::Operands::e4m3>(gpu, 32);
  return {{"fp16", of_16_bits},
          {"bf16", of_16_bits},
          {"tf32", of_16_bits / 2},
          {"fp8", of_8_bits},
          {"int8", of_8_bits}};
}

}  // namespace pop::calibrate
