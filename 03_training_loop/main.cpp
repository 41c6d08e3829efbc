// Stage 03: a language model learns. It starts with the smallest loop that can train one.
#include "03_training_loop/commands/commands.hpp"
#include "03_training_loop/commands/lstm_family.hpp"
#include "03_training_loop/lesson/parts.hpp"

using namespace pop;
using namespace pop::training;

// [region loop]
// One sentence at a time: forward, loss, backward, update, print.
static Attempt smallest_loop(Lesson& lesson, const Sentences& sentences, const Recipe& recipe) {
  Context& context = lesson.context();
  const BatchSource& source = *sentences.data.training;
  LstmModel model(sentences.model);
  Arena arena(context);
  const StepMemory m = lay_out_step(context, arena, model, {1, 1, source.length(), false});
  model.parameters.initialise(context);

  Attempt attempt("one sentence a step, SGD", recipe);
  for (int64_t step = 0; step < recipe.steps; ++step) {
    const Batch sentence = read_batch(source, sentences.model.vocabulary, step, 1);
    copy(m.inputs, view(step_inputs(sentence, recipe, step)));  // ids, targets and the rate

    const Pass pass = {m.ids, true, m.step};
    const Tensor features = model.forward(context, pass);
    classifier_loss(context, m.losses, m.d_features, features, model.head(), m.targets, m.counted);
    model.backward(context, pass, m.d_features);
    sgd(context, m.update);

    sum(context, m.total_loss, m.losses, Terms::values);
    print_loss(lesson, attempt, download(m.total_loss)[0] / sentence.counted);
  }
  attempt.finish(evaluate(context, model, *sentences.data.validation));
  return attempt;
}
// [endregion]

static void teach(Lesson& lesson, const Recipe& minimal) {
  lesson.refuse_if_kernels_only({"--steps", "--lr"});
  if (!lesson.kernels_only()) {
    const Sentences sentences = story_by_sentence(lesson);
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
  Recipe minimal = LstmFamily::minimal().recipe;
  LstmFamily family;
  Program program("03_training_loop",
                  "A language model learns: loss, optimisers, checkpoints, sampling");
  program.lesson([&](Lesson& lesson) { teach(lesson, minimal); })
      .add("--steps", minimal.steps, "Sentences that each recipe reads", 16, 1e6)
      .add("--lr", minimal.lr, "The learning rate of the smallest loop", 0, 1e3);
  add_model_commands(program, family);
  program.command("overfit", "Watch a model learn a short text by heart", overfit,
                  Program::Uses::kernels_and_pictures);
  program.experiment("bench", "Time every rung of the ladders", bench);
  return program.run(argc, argv);
}
