// A training step with the best kernels, and where its time goes.
#include <cmath>

#include "02_lstm_cell/versions.hpp"
#include "03_training_loop/versions.hpp"
#include "05_gpt_mini/lesson/timed_steps.hpp"

namespace pop::gpt_lesson {
namespace {

void bench_step(Lesson& lesson, Context& like, const StepJob& job) {
  const std::string key = job.preset, title = concat("Training step of ", key, ", ", job.shape());
  if (lesson.predicting()) return send_job({title});  // show just the book's time
  const double flops_limit = tensor_core_limit(&like);
  Context context(like.settings());  // of its own: all its scratch space counts as the step's
  const int64_t free_before = context.free_bytes();
  TimedSteps steps(context, job);
  int64_t bytes = steps.trainer.memory().plan.total();
  const auto time = [&](Context&, Clock& clock) {
    steps.time(clock, flops_limit);
    if (context.on_gpu()) bytes = free_before - context.free_bytes();
  };
  const double milliseconds =
      lesson.contest(title, {{context.describe(), &context, time}})[0].alone.milliseconds;
  const double tokens_per_second = 1e3 * job.tokens() / milliseconds;
  lesson.say("  ", with_commas(tokens_per_second), " tokens/s in ", in_bytes(bytes),
             steps.trainer.shape().micro_batch < job.batch ? ", with the batch split to fit" : "");
  lesson.record(key + "/ms", milliseconds);
  lesson.record(key + "/tokens_per_second", tokens_per_second);
  lesson.record(key + "/gibibytes", bytes / double{1 << 30});

  // Random ids cannot be predicted, and a young model should know as much.
  lesson.check_error("the loss is near that of a blind guess",
                     std::abs(steps.last_loss() / std::log(job.model.vocabulary) - 1), 0.05);
  show_profile(lesson, context, key, [&] { steps.trainer.step(); });
}

void bench_gpt2_step(Lesson& lesson) {
  if (real_gpu(lesson)) return bench_step(lesson, *real_gpu(lesson), gpt2_job(32, 1024, 10, 30));
  bench_step(lesson, *lesson.on(Path::cpu_fast), gpt2_job(4, 64, 1, 3));
}

void bench_mini_step(Lesson& lesson) {
  if (!real_gpu(lesson)) return lesson.say("\nThe step of preset mini is measured only on a GPU.");
  const GptConfig mini{65, 256, 6, 6, 384, 1536, {0.2f, 0.2f, 0.2f}};
  bench_step(lesson, *real_gpu(lesson), {"mini", mini, 64, 256, 10, 100});
}

void bench(Lesson& lesson, const std::string& only) {
  for (Context* context : {lesson.on(Path::cpu_fast), lesson.on(Path::gpu_fast)}) {
    if (!context) continue;
    make_gpt(*context, gpt2_124m);
    optimizer_for(*context, "adamw");
    fast::expect_all_tuned(*context);
  }
  const auto wanted = [&](const char* part) { return only == "all" || only == part; };
  if (!wanted("operations") && !wanted("sampling")) lesson.refuse_if_kernels_only({"--only"});
  if (wanted("operations")) {
    bench_norm(lesson);
    bench_mlp(lesson);
  }
  if (wanted("sampling")) bench_sampling(lesson);
  if (lesson.context().emulated()) return;
  if (wanted("mini")) bench_mini_step(lesson);
  if (wanted("fusions")) bench_fusions(lesson);
  if (wanted("gpt2")) bench_gpt2_step(lesson);
}

}  // namespace

void add_bench(Program& program) {
  const auto only = std::make_shared<std::string>("all");
  program
      .benchmark("bench", "Time the ladders, a training step and sampling",
                 [only](Lesson& lesson) { bench(lesson, *only); })
      .choose("--only", *only, "One part",
              {"all", "operations", "sampling", "mini", "fusions", "gpt2"});
}

}  // namespace pop::gpt_lesson
