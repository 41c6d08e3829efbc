// Stage 02: a network with a memory, and matrix multiplication (matmul), where it spends its time.
#include "02_lstm_cell/layer/lstm_layer.hpp"
#include "02_lstm_cell/lesson/parts.hpp"
#include "common/support/cli/program.hpp"

using namespace pop;
using namespace pop::lstm_cell;

// Odd sizes show a wrong index or a missing bound that round ones would hide.
static void check_lstm(Lesson& lesson) {
  const LstmShape shape = lesson.emulated() ? LstmShape{3, 4, 5, 7} : LstmShape{7, 19, 35, 40};
  const LstmValues values = random_lstm_values(shape, lesson.context().seed());
  lesson.check("LSTM forward", lstm_terms(shape), [&](Context& context) {
    LstmLayer layer(context, values);
    layer.forward();
    return download(layer.output);
  });
  lesson.check("LSTM backward through time", lstm_terms(shape), [&](Context& context) {
    LstmLayer layer(context, values);
    layer.forward();
    layer.backward();
    return download(layer.d_weights);  // every gradient of every step goes into these
  });
}

static void time_lstm(Lesson& lesson, LstmShape shape) {
  if (lesson.context().emulated()) shape = {4, 4, 16, 16};
  const LstmValues values = random_lstm_values(shape, lesson.context().seed());
  const std::string name = concat("LSTM forward and backward: batch ", shape.batch, ", ",
                                  shape.steps, " steps, width ", shape.width);
  lesson.time(name, [&](Context& context, Clock& clock) {
    if (context.emulated() && !lesson.kernels_only()) return;
    LstmLayer layer(context, values);
    const auto pass = [&] {
      layer.forward();
      layer.backward();
    };
    clock.time(layer.work(), pass, {layer.input, layer.d_output}, {layer.output, layer.d_input});
  });
}

static void teach(Lesson& lesson, const Options& options) {
  lesson.refuse_if_kernels_only(
      {"--text", "--steps", "--lr", "--forget-bias", "--batch", "--context", "--width"});
  if (!lesson.kernels_only()) learn_to_remember(lesson, options);
  lesson.heading("The kernels, against the reference");
  check_lstm(lesson);
  check_matmul(lesson);
  time_lstm(lesson, options.shape);
  if (!lesson.kernels_only()) {
    const bool real_gpu = lesson.context().on_gpu();
    show_profile(lesson, {real_gpu ? Path::gpu_plain : Path::cpu_plain}, options.shape);
  }
  time_matmul(lesson, options.n);
  lesson.next("docs/02_lstm_cell/README.md", "./course run 03");
}

int main(int argc, char** argv) {
  Options options;
  std::string only;
  const auto training_flags = [&](Flags& flags) -> Flags& {
    return flags.add("--text", options.text, "Letters a to h and A to H for the trained LSTM")
        .add("--steps", options.config.steps, "Steps of training", 0, 1e6)
        .add("--lr", options.config.lr, "Learning rate", 0, 1e3)
        .add("--forget-bias", options.config.forget_bias, "The forget gates' bias before training",
             -20, 20);
  };
  const auto shape_flags = [&](Flags& flags) -> Flags& {
    return flags.add("--batch", options.shape.batch, "Sequences in the timed LSTM", 1, 1024)
        .add("--context", options.shape.steps, "Steps in each of them", 1, 1024)
        .add("--width", options.shape.width, "Its units", 1, 2048);
  };

  Program program("02_lstm_cell",
                  "An LSTM, forward and backward through time; matrix multiplication");
  shape_flags(training_flags(program.lesson([&](Lesson& lesson) {
    teach(lesson, options);
  }))).add("--n", options.n, "Rows and columns of the timed matmul", 1, 8192);
  training_flags(program.experiment("steps", "Follow one unit's gates and cell, letter by letter",
                                    [&](Lesson& lesson) { show_steps(lesson, options); }))
      .add("--unit", options.unit, "The unit; by default that of the first letter", 0, 15);
  program.experiment("gradients", "Watch gradients vanish and explode", compare_gradients);
  shape_flags(program.experiment("profile", "See where the time goes", [&](Lesson& lesson) {
    show_profile(lesson, {Path::cpu_plain, Path::cpu_fast, Path::gpu_plain, Path::gpu_fast},
                 options.shape);
  }));
  program
      .benchmark("bench", "Time every rung of the two ladders",
                 [&](Lesson& lesson) {
                   if (only != "lstm") bench_matmul(lesson);
                   if (only != "matmul") bench_lstm(lesson);
                 })
      .choose("--only", only, "Climb just one of them", {"matmul", "lstm"});
  return program.run(argc, argv);
}
