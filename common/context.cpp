#include "common/context.hpp"

#include <algorithm>

#include "common/fast/instructions.hpp"
#include "common/host/memory.hpp"

namespace pop {

Context::Context(const Settings& settings) : settings_(settings) {
  if (on_gpu()) card_ = runtime::open_card(settings.card);
  if (const char* missing = fast() && !on_gpu() ? fast::missing_instructions() : nullptr) {
    throw std::runtime_error(concat("this program was built for a CPU with ", missing,
                                    ", which this one lacks: build it here, ",
                                    "or with POP_CMAKE_OPTIONS=-DPOP_CPU_FLAGS= for any CPU"));
  }
  if (settings.precision == Precision::fp32) return;

  if (!on_gpu() || !fast() || emulated()) {
    throw InputError("--precision ", settings.precision, " needs a GPU and --kernels fast");
  }
  const int needed = settings.precision == Precision::bf16 ? 80 : 89;
  if (architecture() < needed) {
    throw InputError("--precision ", settings.precision, " needs sm_", needed,
                     " or newer, and the ", card_.name, " runs code for sm_", architecture(),
                     ": use --precision fp32");
  }
}

int Context::architecture() const {
  return std::min({card_.architecture, card_.compiled_architecture, settings_.max_architecture});
}

std::string Context::device_name() const {
  return emulated() ? "emulated" : on_gpu() ? "gpu" : "cpu";
}

std::string Context::describe() const {
  const int threads = fast() ? cpu_threads() : 1;
  const std::string cpu = concat("CPU, ", threads, threads == 1 ? " thread" : " threads");
  return concat(emulated() ? "emulated GPU"
                : on_gpu() ? card_.name
                           : cpu,
                fast() ? ", fast kernels, " : ", plain kernels, ", settings_.precision);
}

int64_t Context::free_bytes() const { return on_gpu() ? runtime::free_bytes() : free_host_bytes(); }

void Context::synchronize() const {
  if (on_gpu()) runtime::synchronize();
}

std::string to_string(Precision precision) {
  const char* names[] = {"fp32", "bf16", "fp8"};
  return names[static_cast<int>(precision)];
}

}  // namespace pop
