// The arithmetic bound. Each kind of instruction has its pipe, and all share the slots in which an
// SM issues them. An instruction takes as long for one active lane as for 32: so divergence costs.
#include <algorithm>

#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {

double pipe_cycles(Pipe pipe, double instructions, const GpuFigures& gpu) {
  const auto& lanes = gpu.lanes_per_cycle;
  const double rates[pipe_count] = {
      lanes.fp32,    lanes.fp64,    lanes.fp16x2, lanes.integer, lanes.integer_multiply,
      lanes.special, lanes.convert, lanes.issue};
  return instructions * warpSize / rates[pipe];
}

namespace {

struct Busiest {
  double cycles;
  const char* pipe;
};

Busiest find_busiest(const Demand& demand, const GpuFigures& gpu) {
  const auto cycles = [&](Pipe pipe) { return pipe_cycles(pipe, demand.instructions[pipe], gpu); };
  const Busiest all[] = {{cycles(fp32), "fp32"},
                         {cycles(fp64), "fp64"},
                         {cycles(fp16), "16-bit"},
                         {std::max(cycles(integer), cycles(multiply)), "integer"},
                         {cycles(special) + cycles(convert), "special"},
                         {pipe_cycles(other, demand.all_instructions(), gpu), "issue"}};
  return *std::max_element(all, std::end(all),
                           [](auto& a, auto& b) { return a.cycles < b.cycles; });
}

}  // namespace

double arithmetic_cycles(const Demand& demand, const GpuFigures& gpu) {
  return find_busiest(demand, gpu).cycles;
}

// Where nearly all slots go to one pipe, that says more than "issue".
const char* busiest_pipe(const Demand& demand, const GpuFigures& gpu) {
  const Busiest busiest = find_busiest(demand, gpu);
  return pipe_cycles(fp32, demand.instructions[fp32], gpu) > 0.7 * busiest.cycles ? "fp32"
                                                                                  : busiest.pipe;
}

}  // namespace pop_emulator::profiler
