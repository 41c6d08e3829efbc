#include "llm/parallel/lessons/lessons.hpp"

#include <algorithm>

#include "common/random.hpp"
#include "common/support/cli/device_choice.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"

namespace pop::parallel {
namespace {

void choose_defaults(const std::string& command, DeviceFlags& device) {
  // Without a GPU, other lessons turn to the emulator. These have no kernel of their own to check.
  for (const char* lesson : {"recompute", "tensor-parallel", "scaling", "scaling-law"}) {
    if (command == lesson && device.device == "auto" && visible_gpus() == 0) device.device = "cpu";
  }
  // This one is a check, which 16 bits would blunt.
  if (command == "tensor-parallel" && device.precision.empty()) device.precision = "fp32";
}

}  // namespace

void TrialFlags::add_to(Flags& flags, const Architecture& gpt, const std::string& batch_help) {
  flags.choose("--preset", preset, "The model [gpt2 on a GPU, else nano]", gpt.preset_names())
      .add("--batch", batch, batch_help, 1, 4096)
      .add("--layers", layers, "Blocks", 1, most_layers)
      .add("--width", width, "Width of the residual stream", 1, largest_width)
      .add("--context", context, "Tokens in a sequence", 1, longest_context)
      .add("--steps", steps, "Steps to time", 1, 1e4);
}

Subject TrialFlags::subject(const Architecture& gpt, const Context& on) const {
  if (on.emulated()) throw InputError("the emulator cannot time: use --device cpu or gpu");
  const Preset chosen = gpt.preset(!preset.empty() ? preset : on.on_gpu() ? "gpt2" : "nano");
  ModelSizes sizes = chosen.sizes;
  sizes.layers = layers.value_or(sizes.layers);
  sizes.width = width.value_or(sizes.width);
  sizes.context = context.value_or(sizes.context);
  return {gpt, sizes, chosen.tokenizer == "gpt2" ? gpt2_vocabulary_size : 100};
}

std::string Subject::describe() const {
  Context plain;
  return concat("a GPT of ", with_commas(make(plain)->parameters.count()), " parameters, ",
                sizes.layers, " blocks, context ", with_commas(sizes.context));
}

Trial run_trial(const Settings& settings, const Subject& subject, int64_t batch, int64_t steps,
                const TrainerOptions& options, const Ranks& ranks, const PeakMemory* peak) {
  constexpr int64_t warm_up = 2;
  Context context(settings);  // of its own, so that no scratch space is left from another trial
  const int64_t length = subject.sizes.context;
  const auto source = random_windows(
      Random(context.seed()).integers(16 * length, subject.vocabulary), length, context.seed());
  TrainingConfig config;
  config.steps = warm_up + steps;
  config.batch = batch;
  config.lr = 1e-4;
  const std::unique_ptr<Model> model = subject.make(context);
  ParallelTrainer trainer(context, *model, config, *source, options, ranks);

  std::vector<double> times;
  std::vector<float> losses;
  while (trainer.steps() < config.steps) {
    const double start = seconds_now();
    trainer.step();
    losses.push_back(trainer.collect().back().loss);
    if (trainer.steps() > warm_up) times.push_back(1e3 * (seconds_now() - start));
  }
  std::sort(times.begin(), times.end());
  return {times[times.size() / 2],         losses,
          trainer.memory().plan,           peak ? peak->bytes() : 0,
          peak ? peak->steady_bytes() : 0, model->parameters.gradients.bytes(),
          trainer.shape().micro_batch};
}

void add_lessons(Program& program, Job& job, const Toolkit& kit) {
  add_recompute_lesson(program, kit.architecture);
  add_tensor_parallel_lesson(program, job);
  add_scaling_lesson(program, job, kit.architecture);
  add_scaling_law_lesson(program, kit);
  program.after_parsing = [next = program.after_parsing](const auto& command, const auto& given,
                                                         DeviceFlags& device, auto& output) {
    choose_defaults(command, device);
    next(command, given, device, output);
  };
}

}  // namespace pop::parallel
