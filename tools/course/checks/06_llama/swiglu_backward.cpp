#include "06_llama/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto going_back = [](int64_t count, const std::string& in_place) {
    return [=](Trial& trial) {
      trial.sums_of(8);
      if (!in_place.empty()) trial.advise("Load d_out[i] before you store either result.");
      const Tensor d_out =
          in_place.empty() ? trial.input("d_out", {count}) : trial.updated(in_place, {count});
      const Tensor d_gate = in_place == "d_gate" ? d_out : trial.output("d_gate", {count});
      const Tensor d_up = in_place == "d_up" ? d_out : trial.output("d_up", {count});
      const Tensor gate = trial.input("gate", {count}, -6, 6), up = trial.input("up", {count});
      trial.run(cpu::swiglu_backward, gpu::swiglu_backward, d_gate, d_up, d_out, gate, up);
    };
  };
  const int count = check.odd(600, 760);
  check.trial(concat(count, " numbers"), going_back(count, ""));
  check.trial("d_up in the place of d_out", going_back(33, "d_up"));
  check.trial("d_gate in the place of d_out", going_back(33, "d_gate"));
  check.timed("25 million numbers", going_back(int64_t{16384} * 1536, ""));
}
