// Without ptxas, we count the values that a thread holds at once: each from the instruction that
// makes it to the last that uses it.
#include <algorithm>

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {
namespace {

constexpr int for_the_compiler = 12;   // addresses on their way, and loads that it starts early
constexpr int most_kept_indices = 24;  // any more, it would work out again
constexpr int most_registers = 255;

int most_at_once(const std::vector<Node>& nodes) {
  std::vector<NodeId> last_use(nodes.size());
  for (NodeId id = static_cast<NodeId>(nodes.size()) - 1; id > 0; --id) {
    if (!nodes[id].live) continue;
    const bool passes_on = nodes[id].role == Role::alias && !nodes[id].registers;
    for (const NodeId input : nodes[id].inputs) {
      last_use[input] = std::max({last_use[input], id, passes_on ? last_use[id] : 0});
    }
  }
  std::vector<int> changes[2] = {std::vector<int>(nodes.size()), std::vector<int>(nodes.size())};
  int indices = 0, data = 0, most = 0;
  for (NodeId id = 1; id < nodes.size(); ++id) {
    if (last_use[id]) {
      changes[nodes[id].is_data][id] += nodes[id].registers;
      changes[nodes[id].is_data][last_use[id]] -= nodes[id].registers;
    }
    indices += changes[false][id];
    data += changes[true][id];
    most = std::max(most, data + std::min(indices, most_kept_indices));
  }
  return most;
}

}  // namespace

int estimate_registers(const Sample& sample, int threads) {
  int values = 0;
  for (const Path& path : sample.paths) values = std::max(values, most_at_once(path.nodes));
  int wanted = (values + for_the_compiler + 4) / 8 * 8;
  if (wanted == 40) wanted = 32;  // ptxas tries hard for that many, with which an SM can be full

  const KernelTraits& kernel = sample.program.kernel;
  const int promised = kernel.most_threads < most_threads_per_block ? kernel.most_threads : threads;
  const int warps = ((std::max(promised, 1) - 1) / warpSize + 1) * std::max(kernel.least_blocks, 1);
  // Each scheduler has its own registers, so the one with the most warps sets the limit.
  const int on_busiest = (warps + schedulers - 1) / schedulers;
  const int allowed = 65536 / schedulers / (on_busiest * warpSize) / 8 * 8;
  return std::clamp(std::min(wanted, allowed), 16, most_registers);
}

}  // namespace pop_emulator::profiler
