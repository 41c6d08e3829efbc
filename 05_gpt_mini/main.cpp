// Stage 05: the parts of all the earlier stages become GPT-2.
#include "03_training_loop/commands/commands.hpp"
#include "05_gpt_mini/bpe/tokenize.hpp"
#include "05_gpt_mini/lesson/parts.hpp"
#include "05_gpt_mini/parallel/family.hpp"
#include "05_gpt_mini/parallel/lessons/lessons.hpp"
#include "05_gpt_mini/shards/prepare.hpp"

using namespace pop;
using namespace pop::gpt_lesson;

static void teach(Lesson& lesson, const Preset& story) {
  lesson.refuse_if_kernels_only({"--steps", "--lr", "--layers", "--heads", "--width"});
  check_operations(lesson);  // what is new: the norm, the residual stream, the MLP
  check_whole_step(lesson);  // and all of it together
  time_the_norm(lesson);
  if (!lesson.kernels_only()) learn_the_story(lesson, story);
  lesson.next("docs/05_gpt_mini/README.md",
              "./course get gpt2 && ./course run 05 sample --model gpt2 --prompt \"Popcorn is\"");
}

static void bench(Lesson& lesson, const std::string& only) {
  const auto wanted = [&](const char* part) { return only == "all" || only == part; };
  if (!wanted("operations")) lesson.refuse_if_kernels_only({"--only"});
  if (wanted("operations")) {
    bench_norm(lesson);
    bench_mlp(lesson);
  }
  if (lesson.kernels_only()) return;
  if (wanted("sampling")) bench_sampling(lesson);
  if (wanted("mini")) bench_mini_step(lesson);
  if (wanted("fusions")) bench_fusions(lesson);
  if (wanted("gpt2")) bench_gpt2_step(lesson);
}

int main(int argc, char** argv) {
  Program program("05_gpt_mini", "GPT-2: train a small one, or load and fine-tune the real one",
                  Precision::bf16);
  Preset story = gpt_preset("story");
  program.lesson([&](Lesson& lesson) { teach(lesson, story); })
      .add("--steps", story.recipe.steps, "Steps of training", 1, 1e7)
      .add("--lr", story.recipe.lr, "The highest learning rate", 0, 10)
      .add("--layers", story.architecture.layers, "Blocks", 1, 64)
      .add("--heads", story.architecture.heads, "Heads of attention", 1, 64)
      .add("--width", story.architecture.width, "Width of the residual stream", 1, 4096);

  parallel::Job job(program, argv);
  parallel::DataParallelFamily family(job);
  add_model_commands(program, family);
  add_tokenize_command(program);
  add_prepare_command(program);

  Inspection inspection;
  const auto inspect = [&](const char* name, const char* help, auto* body) -> Flags& {
    Flags& flags =
        program.experiment(name, help, [&, body](Lesson& l) { body(l, family, inspection); });
    flags.add("--model", inspection.model, "A checkpoint's folder, or a name such as gpt2");
    family.add_flags(name, flags);
    return flags;
  };
  inspect("attention", "Show what a model's heads look at", show_attention)
      .add("--prompt", inspection.prompt, "The text to read");
  inspect("cache", "Compare a model's logits and speed with and without the KV cache",
          try_the_cache)
      .add("--tokens", inspection.tokens, "How many random tokens to read", 1, 4096)
      .add("--logits", inspection.logits_file,
           "A safetensors file to write both sets of logits to");

  PrecisionTrial trial;
  program
      .experiment("precisions", "Train GPT-2 124M in fp32, bf16 and fp8, and compare the losses",
                  [&](Lesson& lesson) { compare_precisions(lesson, family, trial); })
      .add("--data", trial.data, "A text file, shards, or the name of a download")
      .add("--steps", trial.preset.recipe.steps, "Steps of each run", 1, 1e7)
      .add("--batch", trial.preset.recipe.batch, "Sequences in each step", 1, 1 << 20)
      .add("--context", trial.preset.architecture.context, "Tokens in a sequence", 1, 1 << 16);

  std::string only = "all";
  program
      .experiment("bench", "Time the ladders, a training step and sampling",
                  [&](Lesson& lesson) { bench(lesson, only); })
      .choose("--only", only, "One part",
              {"all", "operations", "sampling", "mini", "fusions", "gpt2"});
  parallel::add_lessons(program, job, family);
  return job.finish(program.run(argc, argv));
}
