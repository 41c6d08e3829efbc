// What a run costs: worked out beforehand for `train --plan`, and measured for `train --profile`.
#pragma once

#include "common/support/cli/output.hpp"
#include "llm/parallel/data_parallel.hpp"

namespace pop {

struct Frozen {  // the weights that LoRA leaves as they are, which no trainer knows of
  int64_t count = 0, bytes = 0;
};

// Allocates nothing, so it can describe a model far too large for this machine.
void show_plan(Output& output, const Context& context, Model& model, const TrainingConfig& config,
               int64_t length, const TrainerOptions& options, const parallel::Ranks& ranks,
               const Frozen& frozen);

struct StepProfile {
  std::vector<Profile::Entry> entries;
  int64_t steps = 0;
};
void show_profile(Output& output, const StepProfile& profile);

// The peak of this process's memory, less what it held at construction. On a GPU that counts its
// buffers, and on the CPU all of its pages.
class PeakMemory {
 public:
  explicit PeakMemory(const Context& context);
  int64_t bytes() const;

  // The same without what a GPU's first step borrows, if it is free, to time cuBLASLt's kernels.
  int64_t steady_bytes() const;

 private:
  const Context& context_;
  int64_t held_ = 0;
};

}  // namespace pop
