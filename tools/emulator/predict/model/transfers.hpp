// The times of work that is no kernel of the program: copies, fills and the libraries' calls.
#pragma once

#include "tools/emulator/predict/gpu_spec.hpp"
#include "tools/emulator/runtime/tracer.hpp"

namespace pop_emulator::profiler {

double copy_ms(double bytes, bool to_gpu, bool pageable, const GpuFigures& gpu);
double streaming_ms(double read_bytes, double written_bytes, const GpuFigures& gpu);
double library_matmul_ms(Factors type, double flops, const GpuFigures& gpu);

}  // namespace pop_emulator::profiler
