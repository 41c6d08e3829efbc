// Whole training steps on random ids, timed as tools/peers times PyTorch's, and `bench` itself.
#include "02_lstm_cell/versions.hpp"
#include "03_training_loop/trainer/trainer.hpp"
#include "03_training_loop/versions.hpp"
#include "06_llama/fast/fused_llama.hpp"
#include "06_llama/fast/lean_llama.hpp"
#include "06_llama/lesson/parts.hpp"
#include "06_llama/muon/muon.hpp"
#include "common/support/cli/steps.hpp"

namespace pop::llama_lesson {
namespace {

struct StepJob {
  std::string name;
  LlamaConfig model;
  int64_t batch, length;
  int warm_steps, timed_steps;
  bool muon = false;
};

struct Rung {
  const char* name;
  bool fused;
  std::vector<const void*> left_out;
};

std::vector<Rung> rungs_on(const Context& context, const LlamaConfig& config) {
  const Rung lean{"layer by layer", false, {}};
  if (!context.on_gpu()) return {lean};
  if (!context.hopper() || context.type() != Type::bf16) return {lean, {"fused", true, {}}};
  const void* forward = &linear_swiglu_versions().rows.back();
  const void* backward = &linear_swiglu_backward_versions().rows.back();
  std::vector<Rung> rungs = {
      lean, {"fused", true, {forward, backward}}, {"+ SwiGLU in the matmul", true, {backward}}};
  if (config.width > fast::narrow_width) rungs.push_back({"+ its gradient too", true, {}});
  return rungs;
}

Role role_in_a_llama(const Parameter& parameter) {
  const bool matrix = starts_with(parameter.name, "model.layers.") && parameter.shape.rank == 2;
  return {matrix ? Role::Kind::matrix : Role::Kind::other};
}

std::unique_ptr<Llama> model_of(const Rung& rung, const LlamaConfig& config) {
  if (rung.fused) return std::make_unique<FusedLlama>(config);
  return std::make_unique<LeanLlama>(config);
}

// All rungs start from one seed, so they must end at one loss. The last one is also profiled.
void bench_step(Lesson& lesson, const Context& like, const StepJob& job) {
  Context context(like.settings());
  make_llama(context, job.model);
  TrainingConfig config;  // as at the start of a real run: the learning rate is still low
  config.batch = job.batch;
  config.lr = 6e-4;
  config.warmup_steps = 715;
  config.beta2 = 0.95;
  const Optimizer optimizer =
      job.muon ? make_muon(context, config, {}, role_in_a_llama) : optimizer_for(context, "adamw");
  fast::expect_all_tuned(context);
  TrainerOptions options;
  options.optimizer = &optimizer;
  const std::unique_ptr<BatchSource> source = random_windows(
      Random(context.seed()).integers(1 << 20, job.model.vocabulary), job.length, context.seed());
  const double tokens = job.batch * job.length, flops_limit = tensor_core_limit(&context);

  std::unique_ptr<Llama> model;
  std::unique_ptr<Trainer> trainer;
  const auto step = [&] { trainer->step(); };
  std::vector<float> losses;
  std::vector<Lesson::Contestant> contestants;
  for (const Rung& rung : rungs_on(context, job.model)) {
    contestants.push_back(
        {rung.name, &context, [&, rung](Context&, Clock& clock) {
           context.left_out = rung.left_out;
           trainer.reset();
           model = model_of(rung, job.model);
           trainer = std::make_unique<Trainer>(context, *model, config, *source, options);
           clock.alone = time_steps(context, job.warm_steps, job.timed_steps, step);
           clock.used = true;
           clock.work = {0, 3 * model->flops_per_token(job.length) * tokens, flops_limit};
           losses.push_back(trainer->collect().back().loss);
         }});
  }
  const std::string title =
      concat("Training step of ", job.name, ", batch ", job.batch, " × ", with_commas(job.length));
  const double milliseconds = lesson.contest(title, contestants).back().alone.milliseconds;
  lesson.say("  ", with_commas(1e3 * tokens / milliseconds), " tokens/s in ",
             in_bytes(trainer->memory().plan.total()),
             trainer->shape().micro_batch < job.batch ? ", with the batch split to fit" : "");
  lesson.record(job.name + "/ms", milliseconds);
  lesson.record(job.name + "/tokens_per_second", 1e3 * tokens / milliseconds);

  lesson.check_error(job.name + ": the loss is near that of a blind guess",
                     std::abs(losses.back() / std::log(job.model.vocabulary) - 1), 0.05);
  if (losses.size() > 1) {
    lesson.check_error(job.name + ": all losses agree",
                       compare(losses, std::vector(losses.size(), losses[0])).error, 1e-3);
  }
  show_profile(lesson, context, job.name, step);
}

void bench_smollm2(Lesson& lesson) {
  if (real_gpu(lesson)) {
    return bench_step(lesson, *real_gpu(lesson), {"smollm2", smollm2_135m, 32, 1024, 6, 15});
  }
  bench_step(lesson, *lesson.on(Path::cpu_fast), {"smollm2", smollm2_135m, 1, 64, 1, 3});
}

void bench_speedrun(Lesson& lesson) {
  LlamaConfig sizes{66, 256, 4, 2, 2, 64, 128, usual_inner_width(128)};
  sizes.tied = false;
  sizes.qk_norm = true;
  sizes.dropout = 0.03f;
  if (real_gpu(lesson)) {
    return bench_step(lesson, *real_gpu(lesson), {"speedrun", sizes, 64, 256, 20, 200, true});
  }
  bench_step(lesson, *lesson.on(Path::cpu_fast), {"speedrun", sizes, 8, 256, 1, 3, true});
}

// Without a GPU, all but the first part run only if they are asked for.
void bench(Lesson& lesson, const std::string& only) {
  const auto wanted = [&](const char* part) {
    return only == part || (only == "all" && real_gpu(lesson));
  };
  if (only == "all" || only == "operations") bench_parts(lesson);
  if (wanted("fusions")) bench_fusions(lesson);
  if (only != "all" && only != "operations" && only != "fusions") {
    lesson.refuse_if_kernels_only({"--only"});
  }
  if (lesson.kernels_only()) return;
  if (wanted("speedrun")) bench_speedrun(lesson);
  if (wanted("smollm2")) bench_smollm2(lesson);
  if (wanted("sampling")) bench_sampling(lesson);
}

}  // namespace

void add_bench(Program& program) {
  const auto only = std::make_shared<std::string>("all");
  program
      .benchmark("bench", "Time the ladders, a training step and sampling",
                 [only](Lesson& lesson) { bench(lesson, *only); })
      .choose("--only", *only, "One part",
              {"all", "operations", "fusions", "speedrun", "smollm2", "sampling"});
}

}  // namespace pop::llama_lesson
