#include "common/context.hpp"

#include <algorithm>

#include "common/fast/instructions.hpp"
#include "common/support/host/limits.hpp"

namespace pop {

Context::Context(const Settings& settings) : settings_(settings) {
  if (on_gpu()) properties_ = runtime::open_gpu(settings.gpu_index);
  if (architecture() == 75) {  // a newer GPU that acts as a T4 keeps to its shared memory too
    properties_.shared_bytes_per_block =
        std::min<int64_t>(properties_.shared_bytes_per_block, 64 << 10);
  }
  if (const char* missing = fast() && !on_gpu() ? fast::missing_instructions() : nullptr) {
    throw std::runtime_error(concat("this program was built for a CPU with ", missing,
                                    ", which this one lacks: build it here, ",
                                    "or with POP_CMAKE_OPTIONS=-DPOP_CPU_FLAGS= for any CPU"));
  }
  if (settings.precision == Precision::fp32) return;

  if (!on_gpu() || !fast()) {
    throw InputError("--precision ", settings.precision, " needs a GPU and --kernels fast");
  }
  const int needed = architecture_for(settings.precision);
  if (architecture() < needed) {
    throw InputError("--precision ", settings.precision, " needs sm_", needed,
                     " or newer, and the ", properties_.name, " runs code for sm_", architecture(),
                     ": leave the flag out");
  }
}

Type Context::type() const {
  if (settings_.precision == Precision::fp32) return Type::f32;
  return settings_.precision == Precision::fp16 ? Type::f16 : Type::bf16;
}

int Context::architecture() const {
  return std::min(
      {properties_.architecture, properties_.compiled_architecture, settings_.max_architecture});
}

bool Context::tuned(std::string_view operation) const {
  return fast() && std::count(stepped_aside.begin(), stepped_aside.end(), operation) == 0;
}

bool Context::allows(const char* operation, Path path, const void* row) const {
  if (device_of(path) != device()) return false;
  if (kernels_of(path) == Kernels::plain) return true;
  return tuned(operation) && std::count(left_out.begin(), left_out.end(), row) == 0;
}

std::string Context::device_name() const {
  return emulated() ? "emulated" : on_gpu() ? "gpu" : "cpu";
}

std::string Context::describe() const {
  const int threads = fast() ? cpu_threads() : 1;
  const std::string cpu = concat("CPU, ", threads, threads == 1 ? " thread" : " threads");
  return concat(emulated() ? "emulated GPU"
                : on_gpu() ? properties_.name
                           : cpu,
                fast() ? ", fast kernels, " : ", plain kernels, ", settings_.precision);
}

int64_t Context::free_bytes() const { return on_gpu() ? runtime::free_bytes() : free_host_bytes(); }

void Context::synchronize() const {
  if (on_gpu()) runtime::synchronize();
}

std::string to_string(Precision precision) {
  const char* names[] = {"fp32", "bf16", "fp8", "fp16"};
  return names[static_cast<int>(precision)];
}

int architecture_for(Precision precision) {
  return precision == Precision::fp8 ? 89 : precision == Precision::bf16 ? 80 : 75;
}

}  // namespace pop
