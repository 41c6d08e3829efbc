// This stage's kernels against the reference, one by one and then as whole steps, and their times.
#include "01_embedding/story.hpp"
#include "03_training_loop/lesson/parts.hpp"
#include "03_training_loop/lesson/problems.hpp"
#include "03_training_loop/sampler/draw_token.hpp"

namespace pop::training {
namespace {

using Floats = std::vector<float>;

Floats drawn_tokens(Context& context) {
  const Buffer logits = random_buffer(context, 6, {101}, 3);
  const Buffer token(context, "a token", {1}, Type::i32);
  Floats tokens;
  for (const Sampling& sampling :
       {Sampling{0}, Sampling{1}, Sampling{2, 5}, Sampling{2, 0, 0.3f}}) {
    draw_token(context, token, logits, sampling, Random(context.seed()).stream(tokens.size()));
    tokens.push_back(download_ints(token)[0]);
  }
  return tokens;
}

// The loss of a step depends on the update before it, so the last checks them all.
Floats losses_and_norms(Context& context, const char* optimizer) {
  const auto source = random_windows(story_ids(1, 100), 3, context.seed());
  TrainingConfig config = {2, 2, optimizer};
  config.lr = config.optimizer == "sgd" ? 1 : 0.05;
  LstmModel model({story_vocabulary_size, 8, 8});
  Trainer trainer(context, model, config, *source);
  while (trainer.steps() < config.steps) trainer.step();
  Floats values;
  for (const StepRecord& record : trainer.collect()) {
    values.insert(values.end(), {record.loss, record.gradient_norm});
  }
  return values;
}

}  // namespace

void check_kernels(Lesson& lesson) {
  lesson.heading("Checks");
  const int64_t vocabulary = lesson.emulated() ? 301 : 5003;
  lesson.check("softmax, loss and gradient", vocabulary, [&](Context& context) {
    const SoftmaxProblem p(context, 5, vocabulary, vocabulary + 5, context.type());
    cross_entropy(context, p.losses, p.logits, p.targets, vocabulary, p.counted);
    return p.result();
  });
  lesson.check("gradient norm and AdamW", 1000, [](Context& context) {
    const UpdateProblem p(context, 1004, context.type());
    adamw(context, p.update);
    return p.result();
  });
  lesson.check("whole steps with SGD", 1000, [](Context& c) { return losses_and_norms(c, "sgd"); });
  lesson.check("whole steps with AdamW", 1000,
               [](Context& c) { return losses_and_norms(c, "adamw"); });
  lesson.check("drawing tokens", 1, drawn_tokens);
}

void time_kernels(Lesson& lesson) {
  const bool small = lesson.context().emulated();
  const int64_t rows = small ? 4 : 256, vocabulary = small ? 2000 : 50257;
  const std::string name =
      concat("Softmax, loss and gradient: ", rows, " rows of ", with_commas(vocabulary), " logits");
  lesson.time(name, [&](Context& context, Clock& clock) {
    if (context.emulated() && !lesson.kernels_only()) return;
    const SoftmaxProblem p(context, rows, vocabulary, padded_vocabulary(vocabulary),
                           context.type());
    clock.time(
        p.work(),
        [&] { cross_entropy(context, p.losses, p.logits, p.targets, vocabulary, p.counted); },
        {p.logits}, {p.logits});
  });
}

}  // namespace pop::training
