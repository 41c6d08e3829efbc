// Holds the vector code in 8 bits to the reference, on the instruction set that run.sh built it
// for.
#include <cstdio>

#include "common/compare.hpp"
#include "llm/tests/int8_problem.hpp"

using namespace pop;

int main(int, char** arguments) {
  const bool fused = std::string(arguments[1]) == "fma";  // then all bits must be the reference's
  Context cpu;
  int cases = 0, wrong = 0;
  for (const int64_t tokens : {1, 2, 7, 19}) {
    for (const auto& [inputs, outputs] : {std::pair{5, 3}, {64, 16}, {200, 37}, {576, 130}}) {
      testing::Int8Problem problem{tokens, inputs, outputs}, whole = problem;
      whole.make_whole();
      const std::vector<float> expected = problem.solve(cpu, cpu::int8_linear);
      for (Int8Linear* rung : {fast::int8_linear_vectors, fast::int8_linear_register_tiles,
                               fast::int8_linear_streams}) {
        const std::vector<float> actual = problem.solve(cpu, rung, fast::quantize_vectors);
        wrong += fused ? actual != expected : !(compare(actual, expected).error <= 1e-6);
        wrong += whole.solve(cpu, rung, fast::quantize_vectors) != whole.in_floats();
        cases += 2;
      }
    }
  }
  std::printf("%d of %d cases agree\n", cases - wrong, cases);
  return wrong > 0;
}
