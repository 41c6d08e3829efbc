#include "tools/emulator/predict/trace/trace.hpp"

namespace pop_emulator::profiler {

std::vector<float> Lane::weights() const {
  std::vector<float> all(events.size(), 1);
  for (const Gap& gap : gaps) {
    const auto factor = static_cast<float>(1 + gap.dropped / static_cast<double>(gap.kept));
    for (size_t n = gap.end - gap.kept; n < gap.end; ++n) all[n] *= factor;
  }
  return all;
}

std::vector<const void*> Program::call_stack(const void* pc, uint32_t context) const {
  std::vector<const void*> stack = {pc};
  for (; context; context = contexts[context].parent) stack.push_back(contexts[context].called_at);
  return stack;
}

}  // namespace pop_emulator::profiler
