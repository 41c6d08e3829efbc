// The answers of emulation.hpp in a program that was not built against the emulator.
#include <stdexcept>

#include "common/flavour.hpp"
#include "common/support/emulation.hpp"

#if POP_BUILT_NVCC || !POP_BUILT_GPU
namespace pop::emulation {

void imitate(int) {}

int findings() { return 0; }

std::vector<const void*> checked_kernels() { return {}; }

std::vector<KernelCounts> count(const std::function<void()>& job) {
  job();
  return {};
}

std::vector<std::string> provoke(const std::function<void()>& job) {
  job();
  return {};
}

void unchecked(const std::function<void()>& job) { job(); }

PredictedGpu predict_for(const std::string&) { throw std::logic_error("there is no emulator"); }
Prediction predict(const std::function<void()>&) { throw std::logic_error("there is no emulator"); }

}  // namespace pop::emulation
#endif
