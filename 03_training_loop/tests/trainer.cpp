#include "03_training_loop/trainer/trainer.hpp"

#include "03_training_loop/lstm_model.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Floats = std::vector<float>;

// The model, the data and the configs of reference.py.
struct Reference {
  const Golden golden{"03_training_loop", "ten_steps"};
  LstmModel model{{11, 8, 8, 2}};
  std::unique_ptr<BatchSource> source;

  Reference() {
    const std::vector<int> text = golden.ints("text");
    std::vector<Example> examples;
    for (const int size : golden.ints("sizes")) {
      const auto first = text.begin() + 6 * examples.size();
      examples.push_back({{first, first + size}});
    }
    source = padded_examples(examples, 5);
  }

  static TrainingConfig training_config(const std::string& optimizer) {
    return {10, 4, optimizer, 0.35, optimizer == "sgd" ? 1 : 0.03, 2, 0.1};
  }

  void load() {
    for (const Parameter& p : model.parameters.table()) {
      copy(p.stored(model.parameters.masters), view(golden.floats(p.name)));
    }
    model.parameters.publish();
  }

  struct Outcome {
    Floats losses, norms, embedding;
    double evaluation;
  };
  Outcome train(Context& context, const std::string& optimizer, TrainerOptions options = {},
                size_t steps = 10) {
    Trainer trainer(context, model, training_config(optimizer), *source, options);
    load();
    for (size_t step = 0; step < steps; ++step) trainer.step();
    Outcome outcome;
    for (const StepRecord& record : trainer.collect()) {
      outcome.losses.push_back(record.loss);
      outcome.norms.push_back(record.gradient_norm);
    }
    outcome.embedding = download(model.parameters.table()[0].master);
    outcome.evaluation = trainer.evaluate(*source, {7}).loss;
    return outcome;
  }
};

}  // namespace

DEVICE_TEST("the model's gradients are PyTorch's") {
  Reference reference;
  for_each_context(float_types, [&](Context& context) {
    Arena arena(context);
    const StepMemory m =
        lay_out_step(context, arena, reference.model, {4, 4, 5, &optimizer_named("sgd")});
    reference.load();
    const Batch batch = read_batch(*reference.source, 11, 0, 4);
    copy(m.ids, view(batch.ids));
    copy(m.targets, view(batch.targets));
    copy(m.counted, view(Floats{static_cast<float>(batch.counted)}));
    const Pass pass{context, m.ids, true, m.step, 0};
    classifier_loss(context, m.losses, m.d_features, reference.model.forward(pass),
                    reference.model.head(), m.targets, m.counted);
    reference.model.backward(pass, m.d_features);
    for (const Parameter& p : reference.model.parameters.table()) {
      INFO(p.name);
      CHECK_CLOSE(download(p.stored(reference.model.parameters.gradients)),
                  reference.golden.floats("d_" + p.name), tolerance(context.type(), 640));
    }
  });
}

DEVICE_TEST("ten optimiser steps give PyTorch's losses, norms and weights") {
  Reference reference;
  for_each_context(float_types, [&](Context& context) {
    for (const std::string optimizer : {"sgd", "adamw"}) {
      INFO(optimizer);
      const size_t steps = emulated() ? 2 : 10;
      const auto first = [&](const char* name) {
        const Floats& all = reference.golden.floats(optimizer + name);
        return Floats(all.begin(), all.begin() + steps);
      };
      const Reference::Outcome outcome = reference.train(context, optimizer, {}, steps);
      const double limit = tolerance(context.type(), 640);
      CHECK_CLOSE(outcome.losses, first(".losses"), limit);
      CHECK_CLOSE(outcome.norms, first(".norms"), limit);
      if (steps == 10)
        CHECK_CLOSE(outcome.embedding, reference.golden.floats(optimizer + ".embedding"), limit);
    }
  });
}

KERNEL_TEST("every way to run a step gives the same bits") {
  Reference reference;
  Context context(settings(Kernels::fast));
  const size_t steps = emulated() ? 4 : 10;  // more than the queue holds
  const Reference::Outcome best = reference.train(context, "adamw", {}, steps);
  for (const auto& version : step_runner_versions().rows) {
    INFO(std::string(version.name));
    TrainerOptions options;
    options.runner = version.code;
    const Reference::Outcome outcome = reference.train(context, "adamw", options, steps);
    CHECK(outcome.losses == best.losses);
    CHECK(outcome.embedding == best.embedding);
  }
}

TEST_CASE("a batch gives the same losses in micro-batches") {
  Context context;
  const Reference::Outcome whole = Reference().train(context, "adamw");
  const auto check_same = [&](const Reference::Outcome& outcome) {
    CHECK_CLOSE(outcome.losses, whole.losses, 1e-5);
    CHECK_CLOSE(outcome.embedding, whole.embedding, 1e-4);
    CHECK(outcome.evaluation == doctest::Approx(whole.evaluation));
  };
  for (const int64_t micro_batch : {1, 3})
    check_same(Reference().train(context, "adamw", {micro_batch}));
}

TEST_CASE("the plan is what a trainer takes, and a batch is split until it fits") {
  Context context;
  Reference reference;
  const TrainingConfig config = Reference::training_config("adamw");
  const MemoryPlan half = plan_step(context, reference.model, {4, 2, 5, &optimizer_named("adamw")});
  TrainerOptions options;
  options.memory_limit = half.total();
  const Trainer trainer(context, reference.model, config, *reference.source, options);
  CHECK(trainer.shape().micro_batch == 2);
  CHECK(trainer.memory().plan.total() == half.total());

  options.memory_limit = 1000;
  CHECK_THROWS_WITH_AS(Trainer(context, reference.model, config, *reference.source, options),
                       doctest::Contains("--width"), InputError);
}

TEST_CASE("entries are aligned, those that decay come first, and padding stays zero") {
  Context context;
  Reference reference;
  Trainer trainer(context, reference.model, Reference::training_config("adamw"), *reference.source);
  for (int step = 0; step < 3; ++step) trainer.step();
  const Parameters& parameters = reference.model.parameters;
  for (const Parameter& p : parameters.table()) {
    CHECK(p.offset % 128 == 0);
    CHECK((p.offset < parameters.decaying) == (p.decay == Decay::yes));
  }
  CHECK(parameters.count() == 11 * 8 + 2 * (2 * 8 * 32 + 32) + 11 * 8 + 11);
  CHECK(download(reference.model.head().weight.slice(0, 11, 117)) == Floats(117 * 8, 0));
}
