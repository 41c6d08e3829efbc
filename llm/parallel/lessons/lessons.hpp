// The experiments of the chapter on scaling out.
#pragma once

#include "llm/commands/costs.hpp"
#include "llm/parallel/job.hpp"

namespace pop::parallel {

void add_recompute_lesson(Program& program, const Architecture& gpt);
void add_tensor_parallel_lesson(Program& program, Job& job);
void add_scaling_lesson(Program& program, Job& job, const Architecture& gpt);
void add_scaling_law_lesson(Program& program, const Toolkit& kit);

void add_lessons(Program& program, Job& job, const Toolkit& kit);  // all four

// A model to take a few steps of training with, on random tokens, to see what a step costs.
struct Subject {
  const Architecture& architecture;
  ModelSizes sizes;
  int64_t vocabulary;
  std::string recompute = "none";

  std::unique_ptr<Model> make(Context& context) const {
    return architecture.make_model(context, architecture.new_config(sizes, vocabulary), recompute);
  }
  std::string describe() const;
};

// What to try. Whatever no flag sets suits the device: GPT-2 on a GPU, a small model elsewhere.
struct TrialFlags {
  std::string preset;
  std::optional<int64_t> batch, layers, width, context;
  int64_t steps = 5;

  void add_to(Flags& flags, const Architecture& gpt, const std::string& batch_help);
  Subject subject(const Architecture& gpt, const Context& context) const;
};

struct Trial {
  double milliseconds;  // the median step, after two to warm up
  std::vector<float> losses;
  MemoryPlan plan;
  int64_t peak_bytes, steady_bytes;  // if asked for
  int64_t gradient_bytes;
  int64_t micro_batch;
};

// `batch` counts over all ranks, and `steps` are those that are timed.
Trial run_trial(const Settings& settings, const Subject& subject, int64_t batch, int64_t steps,
                const TrainerOptions& options, const Ranks& ranks,
                const PeakMemory* peak = nullptr);

// The time of a data-parallel step on a cluster that we do not have, from the time of one rank and
// the speed of a network link. It takes the links to be a ring that nothing else uses, and all
// ranks equal.
struct Projection {            // times are in milliseconds
  double fixed, per_sequence;  // measured: a step of b sequences takes fixed + b * per_sequence
  double micro_batch;          // the most sequences in one pass
  double gradient_bytes;
  double late_share;             // of those bytes: the embeddings, which backward finishes last
  double bytes_per_ms, latency;  // of the link

  // [region model]
  double all_reduce(double ranks) const {
    return 2 * (ranks - 1) * (latency + gradient_bytes / ranks / bytes_per_ms);
  }

  // The exchange hides behind the last backward pass, which is two thirds of that pass's time.
  double step(double ranks, double sequences_each) const {
    const double backward = 2.0 / 3 * per_sequence * std::min(sequences_each, micro_batch);
    const double hidden = std::min(backward, (1 - late_share) * all_reduce(ranks));
    return fixed + sequences_each * per_sequence + all_reduce(ranks) - hidden;
  }
  // [endregion]
};

// loss = floor + scale * x^-exponent: above its floor, a straight line on two logarithmic axes.
struct PowerLaw {
  double floor = 0, scale = 0, exponent = 0;
  double operator()(double x) const;
};

// By least squares. It needs two different x, or three if the floor is to be fitted as well.
PowerLaw fit_power_law(const std::vector<double>& x, const std::vector<double>& losses,
                       std::optional<double> floor);

}  // namespace pop::parallel
