// Stage 03: a language model learns. It starts with the smallest loop that can train one.
#include "03_training_loop/lesson/parts.hpp"
#include "common/support/cli/program.hpp"

using namespace pop;
using namespace pop::training;

// [region loop]
// One sentence at a time: forward, loss, backward, update, print.
static Attempt smallest_loop(Lesson& lesson, const Sentences& sentences,
                             const TrainingConfig& config) {
  Context& context = lesson.context();
  const BatchSource& source = *sentences.training;
  LstmModel model(sentences.model);
  Arena arena(context);
  const StepShape one_sentence{1, /*micro_batch=*/1, source.length(), &optimizer_named("sgd")};
  const StepMemory m = lay_out_step(context, arena, model, one_sentence);
  model.parameters.initialise(context.seed());

  Attempt attempt("one sentence a step, SGD", config);
  for (int64_t step = 0; step < config.steps; ++step) {
    const Batch sentence = read_batch(source, sentences.model.vocabulary, step, 1);
    copy(m.inputs, view(step_inputs(sentence, config, step)));  // ids, targets, learning rate

    const Pass pass{context, m.ids, /*training=*/true, m.step};
    const Tensor features = model.forward(pass);
    classifier_loss(context, m.losses, m.d_features, features, model.head(), m.targets, m.counted);
    model.backward(pass, m.d_features);
    sgd(context, m.group.as_update());

    sum(context, m.total_loss, m.losses, Terms::values);
    print_loss(lesson, attempt, download(m.total_loss)[0] / sentence.counted);
  }
  attempt.finish(evaluate(context, model, *sentences.validation));
  return attempt;
}
// [endregion]

static void teach(Lesson& lesson, const TrainingConfig& minimal) {
  lesson.refuse_if_kernels_only({"--steps", "--lr"});
  if (!lesson.kernels_only()) {
    const Sentences sentences = story_by_sentence(lesson.context());
    introduce(lesson, sentences, minimal);
    const Attempt first = smallest_loop(lesson, sentences, minimal);

    LstmModel model(sentences.model);
    const std::unique_ptr<Trainer> trained = improve(lesson, sentences, first, model);
    forced_and_free(lesson, sentences, model);
  }
  check_kernels(lesson);
  time_kernels(lesson);
  lesson.next("docs/03_training_loop/README.md", "./course run 03 train, then ./course run 04");
}

int main(int argc, char** argv) {
  TrainingConfig minimal;
  minimal.steps = 3000;
  minimal.batch = 1;
  minimal.optimizer = "sgd";
  minimal.lr = 0.01;
  minimal.clip = 0;

  Program program("03_training_loop",
                  "A language model learns: loss, optimisers, checkpoints, sampling");
  program.lesson([&](Lesson& lesson) { teach(lesson, minimal); })
      .add("--steps", minimal.steps, "Sentences that each config reads", 16, 1e6)
      .add("--lr", minimal.lr, "The learning rate of the smallest loop", 0, 1e3);
  add_model_commands(program);
  program.command("overfit", "Watch a model learn a short text by heart", overfit,
                  Program::Uses::kernels_and_pictures);
  program.benchmark("bench", "Time every rung of the ladders", bench);
  return program.run(argc, argv);
}
