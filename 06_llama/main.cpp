// Stage 06: four changes turn GPT-2 into Llama. We make them one at a time, and train after each.
#include "06_llama/fast/halfway.hpp"
#include "06_llama/fast/lean_llama.hpp"
#include "06_llama/lesson/parts.hpp"

using namespace pop;
using namespace pop::llama_lesson;

// [region changes]
static void make_the_changes(Lesson& lesson, LlamaConfig sizes, const TrainingConfig& config) {
  Context& context = lesson.context();
  Comparison comparison(lesson, config, sizes.positions);
  const int64_t fewer = sizes.kv_heads;

  sizes.kv_heads = sizes.heads;
  comparison.train("GPT-2's block", *make_halfway(context, sizes, Halfway::gpt2));
  comparison.train("RMSNorm, no biases", *make_halfway(context, sizes, Halfway::with_rms_norm));
  comparison.train("RoPE", *make_halfway(context, sizes, Halfway::with_rope));
  comparison.train("SwiGLU", *make_llama(context, sizes));  // with --kernels plain: llama.cpp

  sizes.kv_heads = fewer;
  comparison.train("grouped-query attention", *make_llama(context, sizes));
  comparison.conclude();
}
// [endregion]

int main(int argc, char** argv) {
  LlamaConfig sizes{characters, /*positions=*/96, /*layers=*/2, /*heads=*/4,
                    /*kv_heads=*/1};
  sizes.width = 64;
  TrainingConfig config;
  config.steps = 300;
  config.batch = 8;
  config.lr = 4e-3;
  config.warmup_steps = 40;
  config.final_lr_share = 0.1;
  config.beta2 = 0.95;

  Program program("06_llama", "Today's transformer: what changed after GPT-2, and real models",
                  Precision::bf16);
  program.lesson()
      .add("--steps", config.steps, "Steps of training for each model", 1, 1e7)
      .add("--lr", config.lr, "The highest learning rate", 0, 10)
      .add("--layers", sizes.layers, "Blocks", 1, 64)
      .add("--heads", sizes.heads, "Heads of attention", 1, 64)
      .add("--kv-heads", sizes.kv_heads, "Key-value heads of the last model", 1, 64)
      .add("--width", sizes.width, "Width of the residual stream", 1, 4096);
  add_model_commands(program);
  add_bench(program);

  try {
    if (Lesson* lesson = program.start(argc, argv)) {
      lesson->refuse_if_kernels_only(flags_of_the_learning);
      fill_in_and_check(sizes);
      check_kernels(*lesson);
      time_the_operations(*lesson);
      if (!lesson->kernels_only()) make_the_changes(*lesson, sizes, config);
      lesson->next("docs/06_llama/README.md",
                   "./course get smollm2 && ./course run 06 chat --model smollm2");
    }
    return program.finish();
  } catch (const std::exception& error) {
    return program.fail(error);
  }
}
