// The ladder of the whole step: GPT-2 124M trains with more and more of the tuned kernels.
#include <algorithm>

#include "02_lstm_cell/versions.hpp"
#include "04_attention/attention.hpp"
#include "05_gpt_mini/lesson/timed_steps.hpp"
#include "common/compare.hpp"

namespace pop::gpt_lesson {
namespace {

using Rows = std::vector<const void*>;

// The tuned GPU version whose name begins with `first`, and all better ones.
template <class Code>
Rows from(const Versions<Code>& versions, const std::string& first, Rows rows = {}) {
  auto row = std::find_if(versions.rows.begin(), versions.rows.end(), [&](const auto& version) {
    return version.path == Path::gpu_fast && std::string(version.name).rfind(first, 0) == 0;
  });
  expect(row != versions.rows.end(), versions.operation, " has no version ", first);
  for (; row != versions.rows.end(); ++row) rows.push_back(&*row);
  return rows;
}

struct Rung {
  const char* name;
  Rows adds;
  bool needs_hopper = false;
};

std::vector<Rung> rungs_of_the_step() {
  return {
      {"the simplest tuned kernels", {}},
      {"+ the norm's rows in registers",
       from(dropout_add_layer_norm_versions(), "2",
            from(dropout_add_layer_norm_backward_versions(), "2"))},
      {"+ four rows at once", from(dropout_add_layer_norm_versions(), "3")},
      {"+ the bias's gradient in GELU's", from(mlp_backward_versions(), "2")},
      {"+ GELU in the matmuls", from(mlp_versions(), "3", from(mlp_backward_versions(), "3")),
       true},
      {"+ the loss in one pass", from(cross_entropy_versions(), "3")},
      {"+ the loss in the head's matmul", from(classifier_loss_versions(), "1"), true},
      {"+ attention for Hopper",
       from(attention_versions(), "Hopper", from(attention_backward_versions(), "Hopper")), true},
      {"+ fused AdamW", from(adamw_versions(), "1")},
      {"+ a CUDA graph", from(step_runner_versions(), "2")},
  };
}

// All the contestants start from one seed, so they must end at one loss.
class StepContest {
 public:
  StepContest(Lesson& lesson, const StepJob& job)
      : lesson_(lesson), job_(job), flops_limit_(tensor_core_limit(real_gpu(lesson))) {}

  void add(const std::string& name, Context& context, const Rows& left_out = {}) {
    contestants_.push_back({name, &context, [this, left_out](Context& its, Clock& clock) {
                              its.left_out = left_out;
                              TimedSteps steps(its, job_);
                              steps.time(clock, flops_limit_);
                              losses_.push_back(steps.last_loss());
                              its.left_out.clear();
                            }});
  }

  void run(const std::string& name) {
    const std::string title = concat(name, ", ", job_.shape());
    if (lesson_.predicting()) return send_job({title});  // show just the book's times
    lesson_.contest(title, contestants_);
    const std::vector<float> first(losses_.size(), losses_[0]);
    lesson_.check_error(name + ": all losses agree", compare(losses_, first).error, 1e-3);
  }

 private:
  Lesson& lesson_;
  StepJob job_;
  double flops_limit_;
  std::vector<Lesson::Contestant> contestants_;
  std::vector<float> losses_;
};

// On a small batch, since the plain kernels store attention's scores.
void time_precisions(Lesson& lesson, Context& best) {
  Settings settings = best.settings();
  settings.precision = Precision::fp32;
  Context tuned(settings);
  StepContest contest(lesson, gpt2_job(2, 1024, 2, 3));
  contest.add("plain kernels, fp32", *lesson.gpu());
  contest.add("tuned kernels, fp32", tuned);
  if (best.type() != Type::f32) {
    contest.add("tuned kernels, " + to_string(best.settings().precision), best);
  }
  contest.run("From plain to tuned");
}

}  // namespace

void bench_fusions(Lesson& lesson) {
  const std::vector<Rung> rungs = rungs_of_the_step();
  if (!real_gpu(lesson))
    return lesson.say("\nThe step, fusion by fusion, is measured only on a GPU.");
  Context context(real_gpu(lesson)->settings());
  time_precisions(lesson, context);

  StepContest contest(lesson, gpt2_job(32, 1024, 4, 7));
  for (size_t i = 0; i < rungs.size(); ++i) {
    if (rungs[i].needs_hopper && !context.hopper()) continue;
    Rows later;
    for (size_t j = i + 1; j < rungs.size(); ++j) {
      later.insert(later.end(), rungs[j].adds.begin(), rungs[j].adds.end());
    }
    contest.add(rungs[i].name, context, later);
  }
  contest.run("The step, fusion by fusion");
}

}  // namespace pop::gpt_lesson
