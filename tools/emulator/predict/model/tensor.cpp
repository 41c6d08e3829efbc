// The bound of the tensor cores: flops over their rate, which depends on the type of the factors.
// On Hopper only wgmma reaches the full rate.
#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {

double tensor_tflops(Factors type, bool by_wgmma, const GpuFigures& gpu) {
  const GpuFigures::Tflops& of = by_wgmma ? gpu.wgmma_tflops : gpu.mma_tflops;
  const double rates[] = {of.fp16, of.bf16, of.tf32, of.fp8, of.int8, of.fp64, 0};
  if (const double rate = rates[static_cast<int>(type)]) return rate;
  if (by_wgmma) return tensor_tflops(type, false, gpu);

  const double lanes = type == Factors::fp64 ? gpu.lanes_per_cycle.fp64 : gpu.lanes_per_cycle.fp32;
  return 2 * lanes * gpu.sms * gpu.clock_ghz / 1e3;  // no tensor core takes it
}

double tensor_cycles(const Demand& demand, const GpuFigures& gpu) {
  double picoseconds = 0;
  for (int n = 0; n < 6; ++n) {
    const auto type = static_cast<Factors>(n);
    picoseconds += demand.mma_flops[n] / tensor_tflops(type, false, gpu);
    picoseconds += demand.wgmma_flops[n] / tensor_tflops(type, true, gpu);
  }
  return picoseconds / 1e3 * gpu.clock_ghz * gpu.sms;
}

}  // namespace pop_emulator::profiler
