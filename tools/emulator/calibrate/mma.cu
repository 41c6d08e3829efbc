// The rate of the tensor cores through mma.sync, on operands that stay in registers.
#include "tools/emulator/calibrate/mma.cuh"

namespace pop::calibrate {
namespace {

template <Input input>
double tflops(const Gpu& gpu) {
  const int operations = 2 * multiply_adds(input, gpu.compiled_architecture);
  if (operations == 0) return 0;
  const int blocks = blocks_to_fill(gpu), warps = blocks * block_threads / 32;
  return mmas_per_second<input, 4>(gpu, blocks, block_threads) * warps * operations / 1e12;
}

}  // namespace

Figures mma_rates(const Gpu& gpu) {
  return {{"fp16", tflops<Input::fp16>(gpu)}, {"bf16", tflops<Input::bf16>(gpu)},
          {"tf32", tflops<Input::tf32>(gpu)}, {"fp8", tflops<Input::fp8>(gpu)},
          {"int8", tflops<Input::int8>(gpu)}, {"fp64", tflops<Input::fp64>(gpu)}};
}

}  // namespace pop::calibrate
