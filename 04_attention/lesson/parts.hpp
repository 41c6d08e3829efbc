// The parts of stage 04's lesson, and its experiments.
#pragma once

#include <optional>

#include "04_attention/attention_model.hpp"
#include "04_attention/recall/recall.hpp"
#include "common/support/cli/lesson.hpp"

namespace pop::attending {

struct Options {
  int letters = 24;
  int64_t steps = 800;
  int64_t batch = 32;
  std::optional<double> lr;  // if not given, each model has its best learning rate
  int64_t width = 48;
  int heads = 3;
  int layers = 1;
  std::string positions = "learned";
};

// Random inputs of attention, with room for all results.
class Problem {
 public:
  Problem(Context& context, const AttentionSizes& n, Type type, const AttentionOptions& options);

  void forward() const;
  void backward() const;
  Work work() const;  // of both

  Buffer q, k, v, d_out, out, saved, d_q, d_k, d_v;

 private:
  Context& context_;
  AttentionOptions options_;
};

// What one model achieved on the recall task.
struct Score {
  std::string name;
  int64_t parameters = 0;
  double seconds = 0;
  std::vector<double> losses;  // of each step
  std::vector<double> recall;  // of each answer
  std::string recited;
};

// Returns the worst recall of the attention model at any distance.
double compare_recall(Lesson& lesson, const Options& options);
void check_kernels(Lesson& lesson);
void time_kernels(Lesson& lesson);
void sweep_lengths(Lesson& lesson, bool thorough);
void bench(Lesson& lesson);

void draw_scores(Lesson& lesson, const std::vector<Score>& scores);
void draw_maps(Lesson& lesson, const AttentionModel& model, const AttentionConfig& config);
void draw_sinusoidal_positions(Lesson& lesson);

}  // namespace pop::attending
