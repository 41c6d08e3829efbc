// Stage 05: the parts of all the earlier stages become GPT-2.
#include "01_embedding/story.hpp"
#include "03_training_loop/trainer/memory.hpp"
#include "05_gpt_mini/fast/fused_gpt.hpp"
#include "05_gpt_mini/lesson/parts.hpp"
#include "common/support/cli/program.hpp"

using namespace pop;
using namespace pop::gpt_lesson;

// [region loop]
static void train(Lesson& lesson, const GptConfig& sizes, const TrainingConfig& config) {
  Context& context = lesson.context();
  const std::unique_ptr<Gpt> model = make_gpt(context, sizes);  // with --kernels plain: gpt.cpp
  const StepShape shape{config.batch, /*micro_batch=*/config.batch, sizes.positions,
                        &optimizer_for(context, "adamw")};
  Arena arena(context);
  const StepMemory m = lay_out_step(context, arena, *model, shape);
  model->parameters.initialise(context.seed());

  Stories stories(lesson, *model, config.batch, config.steps);
  for (int64_t step = 0; step < config.steps; ++step) {
    const Batch batch = stories.batch(step);
    copy(m.inputs, view(step_inputs(batch, config, step)));  // ids, targets, learning rate

    const Pass pass{context, m.ids, /*training=*/true, m.step};
    const Tensor features = model->forward(pass);
    classifier_loss(context, m.losses, m.d_features, features, model->head(), m.targets, m.counted);
    model->backward(pass, m.d_features);
    sum(context, m.group.squared_norm, m.group.gradients, Terms::squares);  // for clipping
    adamw(context, m.group.as_update());

    sum(context, m.total_loss, m.losses, Terms::values);
    stories.note(step + 1, download(m.total_loss)[0] / batch.counted);
  }
  stories.conclude();
}
// [endregion]

int main(int argc, char** argv) {
  GptConfig sizes{story_vocabulary_size, /*positions=*/96, /*layers=*/2, /*heads=*/4, /*width=*/64};
  TrainingConfig config;
  config.steps = 1600;
  config.batch = 8;
  config.lr = 4e-3;
  config.warmup_steps = 40;
  config.final_lr_share = 0.1;
  config.beta2 = 0.95;

  Program program("05_gpt_mini", "GPT-2: train a small one, or load and fine-tune the real one",
                  Precision::bf16);
  program.lesson()
      .add("--steps", config.steps, "Steps of training", 1, 1e7)
      .add("--lr", config.lr, "The highest learning rate", 0, 10)
      .add("--layers", sizes.layers, "Blocks", 1, 64)
      .add("--heads", sizes.heads, "Heads of attention", 1, 64)
      .add("--width", sizes.width, "Width of the residual stream", 1, 4096);
  add_model_commands(program);
  add_loss_scaling(program);
  add_bench(program);

  try {
    if (Lesson* lesson = program.start(argc, argv)) {
      lesson->refuse_if_kernels_only({"--steps", "--lr", "--layers", "--heads", "--width"});
      sizes.inner = 4 * sizes.width;
      check_kernels(*lesson);
      time_the_norm(*lesson);
      if (!lesson->kernels_only()) train(*lesson, sizes, config);
      lesson->next(
          "docs/05_gpt_mini/README.md",
          "./course get gpt2 && ./course run 05 sample --model gpt2 --prompt \"Popcorn is\"");
    }
    return program.finish();
  } catch (const std::exception& error) {
    return program.fail(error);
  }
}
