#include <cmath>
#include <numeric>

#include "03_training_loop/loss.hpp"
#include "03_training_loop/trainer/batches.hpp"
#include "03_training_loop/versions.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Floats = std::vector<float>;

struct Rows {
  int64_t vocabulary, columns;
  Floats logits;
  std::vector<int> targets;
};

// Row 1 is masked. It and the padding columns hold NaN, which must not get out.
Rows random_rows(int64_t rows, int64_t vocabulary, int64_t columns, Type type, float scale) {
  Rows r = {vocabulary, columns, random_values(1, rows * columns, type, scale),
            Random(2).integers(rows, vocabulary)};
  r.targets.back() = vocabulary - 1;
  if (rows > 2) r.targets[1] = masked;
  for (int64_t i = 0; i < rows * columns; ++i) {
    if (i % columns >= vocabulary || r.targets[i / columns] == masked) r.logits[i] = NAN;
  }
  return r;
}

struct Outcome {
  Floats losses, logits;  // both empty if the version does not take the problem
};

Outcome run(Context& context, const Version<CrossEntropy>& version, const Rows& r, bool gradient,
            float unmasked = 3) {
  const int64_t rows = r.targets.size();
  const Buffer losses = poisoned(context, {rows}), targets = upload(context, r.targets, {rows});
  const Buffer logits = upload(context, r.logits, {rows, r.columns}, context.type());
  const Buffer count = upload(context, Floats{unmasked}, {1});
  const Tensor counted = gradient ? Tensor(count) : Tensor();
  if (!version.takes(context, losses, logits, targets, r.vocabulary, counted)) return {};
  version.code(context, losses, logits, targets, r.vocabulary, counted);
  return {download(losses), download(logits)};
}

const Version<CrossEntropy>& reference() { return cross_entropy_versions().rows[0]; }

}  // namespace

DEVICE_TEST("every cross-entropy agrees with the reference") {
  Context cpu;
  const int64_t shapes[][3] = {{1, 1, 1},       {11, 65, 128},   {5, 79, 79},
                               {3, 1031, 1033}, {3, 1041, 1152}, {4, 50257, 50304}};
  for_each_version(
      cross_entropy_versions(), float_types, [&](Context& context, const auto& version) {
        int taken = 0;
        for (const auto& shape : shapes) {
          const int64_t rows = shape[0], vocabulary = shape[1], columns = shape[2];
          if (emulated() && columns > 2000) continue;
          for (const float scale : {5.0f, 1e4f}) {
            INFO(concat(rows, " rows of ", vocabulary, " logits up to ", scale));
            const Rows r = random_rows(rows, vocabulary, columns, context.type(), scale);
            const Outcome actual = run(context, version, r, true);
            if (actual.losses.empty()) continue;
            ++taken;
            const Outcome expected = run(cpu, reference(), r, true);
            CHECK_CLOSE(actual.losses, expected.losses, tolerance(Type::f32, vocabulary));
            CHECK_CLOSE(actual.logits, expected.logits, tolerance(context.type(), vocabulary));

            const Outcome forward = run(context, version, r, false);
            if (forward.losses.empty()) continue;
            CHECK_CLOSE(forward.losses, expected.losses, tolerance(Type::f32, vocabulary));
            CHECK(forward.logits[0] == r.logits[0]);
          }
        }
        CHECK(taken > 0);
      });
}

DEVICE_TEST("a batch of nothing but padding has no loss and no gradient") {
  const auto test = [](Context& context, const auto& version) {
    int taken = 0;
    for (const int64_t columns : {79, 1032}) {
      const Rows r = {columns - 3, columns, Floats(2 * columns, NAN), {masked, masked}};
      const Outcome outcome = run(context, version, r, true, 0);
      if (outcome.losses.empty()) continue;
      ++taken;
      CHECK(outcome.losses == Floats(2, 0));
      CHECK(outcome.logits == Floats(2 * columns, 0));
    }
    CHECK(taken > 0);
  };
  for_each_version(cross_entropy_versions(), float_types, test);
}

TEST_CASE("a target outside the vocabulary is refused with its position") {
  Context cpu;
  const Floats logits(4 * 8), weight(8 * 2), features(4 * 2), losses(4);
  const Head head = {7, view(weight).reshaped({8, 2}), {}, {}, {}};
  for (const int bad : {7, -2}) {
    const std::vector<int> targets = {6, masked, 0, bad};
    const doctest::Contains message(concat("target ", bad, " at position 3").c_str());
    CHECK_THROWS_WITH_AS(
        cross_entropy(cpu, view(losses), view(logits).reshaped({4, 8}), view(targets), 7, {}),
        message, InputError);
    CHECK_THROWS_WITH_AS(classifier_loss(cpu, view(losses), {}, view(features).reshaped({4, 2}),
                                         head, view(targets)),
                         message, InputError);

    // All that a trainer sends to a GPU comes through here.
    CHECK_THROWS_WITH_AS(read_batch(*consecutive_windows({0, 1, 2, 3, 4, bad}, 3), 7, 0, 2),
                         doctest::Contains("at position 1 of sequence 1"), InputError);
  }
}

DEVICE_TEST("a NaN among the logits makes the loss NaN") {
  for_each_version(cross_entropy_versions(), {Type::f32},
                   [](Context& context, const auto& version) {
                     for (const int64_t vocabulary : {40, 1032}) {
                       Rows r = random_rows(1, vocabulary, vocabulary, Type::f32, 1);
                       r.logits[7] = NAN;
                       for (const float loss : run(context, version, r, true).losses)
                         CHECK(std::isnan(loss));
                     }
                   });
}

TEST_CASE("the reference's gradient is the slope of its mean loss") {
  Context cpu;
  Rows r = {7, 7, random_values(3, 28, Type::f32, 2), {2, masked, 6, 0}};
  const Floats slopes = finite_differences(r.logits, [&] {
    const Floats losses = run(cpu, reference(), r, false).losses;
    return std::accumulate(losses.begin(), losses.end(), 0.0) / 3;
  });
  CHECK_CLOSE(run(cpu, reference(), r, true).logits, slopes, 2e-3);
}

DEVICE_TEST("the classifier gives PyTorch's losses and gradients, in any number of parts") {
  const Golden golden("03_training_loop", "classifier");
  const int64_t vocabulary = golden.shape("weight").sizes[0],
                width = golden.shape("weight").sizes[1];
  const int64_t tokens = golden.shape("targets").count(), rows = 128;
  const auto padded = [&](const char* name, int64_t row_length) {
    Floats values = golden.floats(name);
    values.resize(rows * row_length, 0);
    return values;
  };
  for_each_context(float_types, [&](Context& context) {
    const Type type = context.type();
    const Buffer weight = upload(context, padded("weight", width), {rows, width}, type);
    const Buffer bias = upload(context, padded("bias", 1), {rows}, type);
    const Buffer features = golden.upload(context, "features", type);
    const Buffer targets = upload(context, golden.ints("targets"), {tokens});
    const Buffer counted = golden.upload(context, "counted");
    for (const int64_t rows_at_once : {0, 4}) {
      const Buffer losses = poisoned(context, {tokens}),
                   d_features = poisoned(context, features.shape, type);
      const Buffer d_weight(context, "d_weight", weight.shape),
          d_bias(context, "d_bias", bias.shape);
      zero(d_weight), zero(d_bias);
      const Head head{vocabulary, weight, bias, d_weight, d_bias};
      if (rows_at_once == 0) {
        classifier_loss(context, losses, d_features, features, head, targets, counted);
      } else {
        fast::classifier_loss_by(rows_at_once, context, losses, d_features, features, head, targets,
                                 counted);
      }
      const double limit = tolerance(type, tokens * width);
      CHECK_CLOSE(download(losses), golden.floats("losses"), limit);
      CHECK_CLOSE(download(d_features), golden.floats("d_features"), limit);
      CHECK_CLOSE(download(d_weight), padded("d_weight", width), limit);
      CHECK_CLOSE(download(d_bias), padded("d_bias", 1), limit);
    }
  });
}

GPU_TEST("more than 2^31 logits") {
  need_gpu_gib(11);
  const int64_t rows = 42 * 1024, vocabulary = 50257, columns = 50304;
  for_each_version(
      cross_entropy_versions(), float_types, [&](Context& context, const auto& version) {
        const Type type = context.type();
        const Rows last = random_rows(1, vocabulary, columns, type, 5);
        const Buffer logits(context, "logits", {rows, columns}, type),
            losses = poisoned(context, {rows});
        const Buffer targets = upload(context, std::vector<int>(rows, last.targets[0]), {rows});
        const Buffer counted = upload(context, Floats{3}, {1});
        if (!version.takes(context, losses, logits, targets, vocabulary, counted)) return;
        zero(logits);
        copy(logits[rows - 1], upload(context, last.logits, {columns}, type));
        version.code(context, losses, logits, targets, vocabulary, counted);

        Context cpu;
        const Outcome expected = run(cpu, reference(), last, true);
        CHECK_CLOSE(download(losses[rows - 1]), expected.losses, tolerance(Type::f32, vocabulary));
        CHECK_CLOSE(download(logits[rows - 1]), expected.logits, tolerance(type, vocabulary));
        CHECK(download(losses[rows - 2])[0] == doctest::Approx(std::log(vocabulary)));
      });
}

DEVICE_TEST("every sum is right, and gives the same bits twice") {
  for_each_version(sum_versions(), {Type::f32}, [](Context& context, const auto& version) {
    for (const int64_t count : {1, 3, 1026, emulated() ? 9001 : 1'200'007}) {
      Floats values = random_values(4, count);
      for (float& value : values) value += 2;
      const Buffer on_device = upload(context, values, {count});
      for (const Terms terms : {Terms::values, Terms::squares}) {
        double expected = 0;
        for (const double value : values)
          expected += terms == Terms::squares ? value * value : value;
        const Buffer totals = poisoned(context, {1}), again = poisoned(context, {1});
        REQUIRE(version.takes(context, totals, on_device, terms));
        version.code(context, totals, on_device, terms);
        version.code(context, again, on_device, terms);
        CHECK(download(totals)[0] == doctest::Approx(expected).epsilon(1e-6));
        CHECK(download(totals) == download(again));
      }
    }
  });
}
