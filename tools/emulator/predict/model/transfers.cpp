#include "tools/emulator/predict/model/transfers.hpp"

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {

// The GPU can only fetch pinned memory. The driver first copies pageable memory there, in pieces.
double copy_ms(double bytes, bool to_gpu, bool pageable, const GpuFigures& gpu) {
  const auto& copy = gpu.copy;
  const double gb_s = to_gpu ? (pageable ? copy.pageable_to_gpu_gb_s : copy.pinned_to_gpu_gb_s)
                             : (pageable ? copy.pageable_to_host_gb_s : copy.pinned_to_host_gb_s);
  return ms_to_move(bytes, gb_s);
}

double streaming_ms(double read_bytes, double written_bytes, const GpuFigures& gpu) {
  if (read_bytes + written_bytes <= gpu.l2.resident_bytes) {
    return ms_to_move(read_bytes, gpu.l2.read_gb_s) + ms_to_move(written_bytes, gpu.l2.write_gb_s);
  }
  return ms_to_move(read_bytes + written_bytes,
                    read_bytes > 0 ? gpu.dram.copy_gb_s : gpu.dram.write_gb_s);
}

double library_matmul_ms(Factors type, double flops, const GpuFigures& gpu) {
  constexpr double share_of_peak = 0.78;  // that cuBLAS reaches on a large matmul
  return flops / (share_of_peak * tensor_tflops(type, true, gpu)) * 1e-9;
}

}  // namespace pop_emulator::profiler
