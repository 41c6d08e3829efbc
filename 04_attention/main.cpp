// Stage 04: instead of remembering the past, look it up.
#include "04_attention/lesson/parts.hpp"
#include "common/support/cli/program.hpp"

using namespace pop;
using namespace pop::attending;

static void teach(Lesson& lesson) {
  // First what attention is for. It and the LSTM learn to recall a list, side by side.
  if (!lesson.kernels_only()) {
    const double worst_recall = compare_recall(lesson, {});
    lesson.check_error("attention's misses at its worst distance", 1 - worst_recall, 0.05);
  }
  if (lesson.wants_pictures()) draw_sinusoidal_positions(lesson);

  // Then what it costs. The plain kernels store a score for every pair of tokens, and the fast
  // ones are flash attention, which does not.
  check_kernels(lesson);
  time_kernels(lesson);
  if (!lesson.kernels_only()) sweep_lengths(lesson, false);
  lesson.next("docs/04_attention/README.md", "./course run 05");
}

int main(int argc, char** argv) {
  Options options;
  Program program("04_attention", "Positions, attention and flash attention", Precision::bf16);
  program.lesson(teach);
  program
      .experiment("recall", "Compare attention with the LSTM, with settings of your own",
                  [&](Lesson& lesson) { compare_recall(lesson, options); })
      .add("--n", options.letters, "Letters in a list", 1, 512)
      .add("--steps", options.steps, "Steps of practice for each model", 1, 1e7)
      .choose("--positions", options.positions, "How attention is told the order of the tokens",
              {"learned", "sinusoidal", "none"})
      .add("--width", options.width, "Of the attention model; the LSTM grows to match", 1, 1024)
      .add("--heads", options.heads, "Heads in a layer; they share the width", 1, 64)
      .add("--layers", options.layers, "Layers of attention", 1, 16)
      .add("--batch", options.batch, "Lists in a step", 1, 1024)
      .add("--lr", options.lr, "Learning rate of both models, instead of each one's best", 0, 10);
  program.experiment("lengths", "Measure time and memory against length",
                     [](Lesson& lesson) { sweep_lengths(lesson, true); });
  program.benchmark("bench", "Time every rung of the ladder", bench);
  return program.run(argc, argv);
}
