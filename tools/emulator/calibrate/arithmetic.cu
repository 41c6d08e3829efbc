// How many instructions of each kind an SM finishes in a cycle, counted for each lane.
#include "tools/emulator/calibrate/instructions.cuh"

namespace pop::calibrate {
namespace {

template <class Instruction>
double lanes_per_cycle(const Gpu& gpu) {
  const int blocks = blocks_to_fill(gpu);
  const double rate = steps_per_second<Instruction, 8>(gpu, blocks, block_threads);
  return gpu.per_cycle(rate * blocks * block_threads);
}

}  // namespace

Figures arithmetic_rates(const Gpu& gpu) {
  const double fp32 = lanes_per_cycle<MultiplyAdd<float>>(gpu);
  return {{"issue", std::max(fp32, 2 * lanes_per_cycle<MultiplyAddAndShift>(gpu))},
          {"fp32", fp32},
          {"fp16x2", lanes_per_cycle<PairOfHalves>(gpu)},
          {"fp64", lanes_per_cycle<MultiplyAdd<double>>(gpu)},
          {"integer", lanes_per_cycle<Shift>(gpu)},
          {"integer_multiply", lanes_per_cycle<MultiplyAdd<uint32_t>>(gpu)},
          {"special", lanes_per_cycle<Exponential>(gpu)},
          {"convert", lanes_per_cycle<Convert>(gpu)},
          {"shuffle", lanes_per_cycle<Shuffle>(gpu)}};
}

}  // namespace pop::calibrate
