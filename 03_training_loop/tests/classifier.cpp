// The head and its loss as one operation, on awkward sizes and values.
#include <algorithm>
#include <cmath>

#include "03_training_loop/loss.hpp"
#include "03_training_loop/model.hpp"
#include "03_training_loop/versions.hpp"
#include "common/support/testing/relative_error.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Floats = std::vector<float>;

// Its numbers are exact in bf16, so that every context starts from the same.
struct Problem {
  Problem(int64_t tokens, int64_t vocabulary, int64_t width, float scale = 1)
      : vocabulary(vocabulary),
        width(width),
        features(random_values(1, tokens * width, Type::bf16)),
        weight(random_values(2, vocabulary * width, Type::bf16, scale / std::sqrt(1.0f * width))),
        bias(random_values(3, vocabulary, Type::bf16)),
        targets(Random(4).integers(tokens, vocabulary)) {
    weight.resize(padded_vocabulary(vocabulary) * width, 0);
    bias.resize(padded_vocabulary(vocabulary), 0);
    if (tokens > 2) targets[1] = masked;
  }

  int64_t vocabulary, width;
  Floats features, weight, bias;
  std::vector<int> targets;
  float counted = 3;
  bool biased = true, frozen = false;
};

struct Outcome {
  Floats losses, d_features, d_weight, d_bias;
};

Outcome run(Context& context, const Problem& p, int64_t rows_at_once = 0,
            ClassifierLoss* code = classifier_loss) {
  const Type type = context.type();
  const int64_t tokens = p.targets.size(), rows = p.bias.size();
  const Buffer features = upload(context, p.features, {tokens, p.width}, type);
  const Buffer weight = upload(context, p.weight, {rows, p.width}, type);
  const Buffer bias = upload(context, p.bias, {rows}, type);
  const Buffer targets = upload(context, p.targets, {tokens});
  const Buffer counted = upload(context, Floats{p.counted}, {1});
  const Buffer losses = poisoned(context, {tokens});
  const Buffer d_features = poisoned(context, features.shape, type);
  const Buffer d_weight(context, "d_weight", weight.shape), d_bias(context, "d_bias", bias.shape);
  zero(d_weight), zero(d_bias);
  Head head = p.biased ? Head{p.vocabulary, weight, bias, d_weight, d_bias}
                       : Head{p.vocabulary, weight, {}, d_weight, {}};
  if (p.frozen) head.d_weight = head.d_bias = {};
  if (rows_at_once == 0) {
    code(context, losses, d_features, features, head, targets, counted);
  } else {
    fast::classifier_loss_by(rows_at_once, context, losses, d_features, features, head, targets,
                             counted);
  }
  return {download(losses), download(d_features), download(d_weight), download(d_bias)};
}

template <class Property>
bool all_are(const Outcome& outcome, Property property) {
  for (const Floats* x :
       {&outcome.losses, &outcome.d_features, &outcome.d_weight, &outcome.d_bias}) {
    if (!std::all_of(x->begin(), x->end(), property)) return false;
  }
  return true;
}

void check_extremes(Context& context, int64_t tokens, int64_t vocabulary, int64_t width,
                    bool biased = true) {
  Problem p(tokens, vocabulary, width, 1e4f);
  p.biased = biased;
  CHECK(all_are(run(context, p), [](float x) { return std::isfinite(x); }));
  p.targets.assign(tokens, masked);
  p.counted = 0;
  CHECK(all_are(run(context, p), [](float x) { return x == 0; }));
}

void check_nan_in_padding(Context& context, int64_t tokens, int64_t vocabulary, int64_t width,
                          bool biased = true) {
  Problem p(tokens, vocabulary, width);
  p.biased = biased;
  std::fill_n(&p.features[width], width, 0.0f);
  const Outcome expected = run(context, p);
  for (const float garbage : {NAN, -INFINITY}) {
    std::fill_n(&p.features[width], width, garbage);
    std::fill(p.weight.begin() + vocabulary * width, p.weight.end(), garbage);
    const Outcome actual = run(context, p);
    const double limit = tolerance(context.type(), p.features.size());
    CHECK_CLOSE(actual.losses, expected.losses, limit);
    CHECK_CLOSE(actual.d_features, expected.d_features, limit);
    CHECK_CLOSE(actual.d_weight, expected.d_weight, limit);
    CHECK_CLOSE(actual.d_bias, expected.d_bias, limit);
  }
  p.features[0] = NAN;  // of a real token
  CHECK(std::isnan(run(context, p).d_weight[0]));
}

ClassifierLoss* loss_in_the_matmul() {
  ClassifierLoss* const code = classifier_loss_versions().rows.back().code;
  if (!code || !Context(settings(Kernels::fast)).hopper()) skip("needs Hopper");
  return code;
}

}  // namespace

DEVICE_TEST("the classifier takes odd shapes") {
  Context cpu;
  for (const Problem& p : {Problem(1, 1, 1), Problem(5, 19, 3), {35, 79, 19}, {129, 65, 33}}) {
    if (emulated() && p.targets.size() > 5) continue;
    INFO(p.targets.size(), " tokens");
    const Outcome expected = run(cpu, p);
    for_each_context(float_types, [&](Context& context) {
      const Outcome actual = run(context, p);
      const double limit = tolerance(context.type(), p.features.size());
      CHECK_CLOSE(actual.losses, expected.losses, limit);
      CHECK_CLOSE(actual.d_features, expected.d_features, limit);
      CHECK_CLOSE(actual.d_weight, expected.d_weight, limit);
      CHECK_CLOSE(actual.d_bias, expected.d_bias, limit);
    });
  }
}

DEVICE_TEST("logits of ±10,000 and a batch of padding put no NaN in the classifier's results") {
  for_each_context(float_types, [](Context& context) { check_extremes(context, 5, 19, 8); });
}

DEVICE_TEST("NaN in a masked token or in the head's padding changes none of the results") {
  for_each_context(float_types, [](Context& context) { check_nan_in_padding(context, 5, 19, 8); });
}

KERNEL_TEST("in fp8 the classifier keeps to its masks, and near to bf16") {
  if (Context(settings(Kernels::fast)).architecture() < 89) skip("fp8 needs sm_89");
  Context fine(settings(Kernels::fast, Precision::bf16));
  Context coarse(settings(Kernels::fast, Precision::fp8));
  const int64_t tokens = emulated() ? 16 : 2048, vocabulary = emulated() ? 131 : 1031;
  const int64_t width = emulated() ? 32 : 1024;  // enough to gain from fp8
  check_extremes(coarse, tokens, vocabulary, width);
  check_nan_in_padding(coarse, tokens, vocabulary, width);

  const Problem p(tokens, vocabulary, width);
  const Outcome expected = run(fine, p), actual = run(coarse, p);
  CHECK((actual.d_features != expected.d_features));
  CHECK(relative_error(actual.d_features, expected.d_features) < 0.1);
  CHECK(relative_error(actual.d_weight, expected.d_weight) < 0.1);
  CHECK(std::count(&actual.d_features[width], &actual.d_features[2 * width], 0.0f) == width);
  CHECK(std::all_of(actual.d_weight.begin() + vocabulary * width, actual.d_weight.end(),
                    [](float x) { return x == 0; }));
}

KERNEL_TEST("the loss in the head's matmul matches the reference, also for very unlikely targets") {
  ClassifierLoss* const code = loss_in_the_matmul();
  Context cpu, tuned(settings(Kernels::fast, Precision::bf16));

  // Small whole numbers, so that the logits are exact in bf16.
  Problem p = emulated() ? Problem(7, 259, 8) : Problem(777, 1283, 72);
  p.biased = false;
  for (float& value : p.features) value = std::round(value);
  for (float& value : p.weight) value = std::round(value * std::sqrt(1.0f * p.width));
  for (int k = 0; k < p.width; ++k) {
    p.features[k] *= 64;                 // its powers overflow
    p.features[p.width + k] = 0x1p127f;  // masked, with logits that overflow
  }
  Problem tame = p;
  std::fill_n(&tame.features[p.width], p.width, 0.0f);

  const Outcome expected = run(cpu, tame), actual = run(tuned, p, 0, code);
  REQUIRE(expected.losses[0] > 60);
  for (size_t row = 0; row < p.targets.size(); ++row) {
    CHECK(std::abs(actual.losses[row] - expected.losses[row]) < 0x1p-8);  // the powers are bf16
  }
  CHECK_CLOSE(actual.d_features, expected.d_features, tolerance(Type::bf16, p.vocabulary));
  CHECK_CLOSE(actual.d_weight, expected.d_weight, tolerance(Type::bf16, p.targets.size()));
  Problem frozen = p;
  frozen.frozen = true;
  CHECK(run(tuned, frozen, 0, code).d_features == actual.d_features);
  if (emulated()) return;

  Context coarse(settings(Kernels::fast, Precision::fp8));
  for (Context* each : {&tuned, &coarse}) {
    check_extremes(*each, 2048, 1031, 1024, false);
    check_nan_in_padding(*each, 2048, 1031, 1024, false);
  }
}

KERNEL_TEST("in fp8 the loss in the head's matmul keeps to its masks, and near to bf16") {
  ClassifierLoss* const code = loss_in_the_matmul();
  Context fine(settings(Kernels::fast, Precision::bf16));
  Context coarse(settings(Kernels::fast, Precision::fp8));
  if (!emulated()) need_gpu_gib(5);
  Problem p = emulated() ? Problem(16, 100, 32) : Problem(18 * 1024 + 48, 50257, 528);  // in parts
  p.biased = false;

  const Outcome expected = run(fine, p, 1024), actual = run(coarse, p, 0, code);
  CHECK(relative_error(actual.losses, expected.losses) < 0.01);
  CHECK(relative_error(actual.d_features, expected.d_features) > 0.01);
  CHECK(relative_error(actual.d_features, expected.d_features) < 0.1);
  CHECK(relative_error(actual.d_weight, expected.d_weight) < 0.1);
  CHECK(std::count(&actual.d_features[p.width], &actual.d_features[2 * p.width], 0.0f) == p.width);
}

GPU_TEST("the classifier takes more than 2^31 logits at once") {
  need_gpu_gib(11);
  constexpr int64_t tokens = 42 * 1024, vocabulary = 50257, width = 16, last = 8;
  Problem all(tokens, vocabulary, width);
  const auto tail = [](const auto& values, int64_t count) {
    return std::vector(values.end() - count, values.end());
  };
  Problem end = all;
  end.features = tail(all.features, last * width);
  end.targets = tail(all.targets, last);
  Context cpu;
  const Outcome expected = run(cpu, end);

  for_each_context(float_types, [&](Context& context) {
    const Outcome actual = run(context, all, tokens);
    const double limit = tolerance(context.type(), vocabulary);
    CHECK_CLOSE(tail(actual.losses, last), expected.losses, limit);
    CHECK_CLOSE(tail(actual.d_features, last * width), expected.d_features, limit);
  });

  if (!has_type(Type::bf16)) return;
  INFO("with no bias, and in the parts that the best version chooses");
  all.biased = end.biased = false;
  Context tuned(settings(Kernels::fast, Precision::bf16));
  const Outcome wanted = run(cpu, end), in_parts = run(tuned, all);
  const double limit = tolerance(Type::bf16, vocabulary);
  CHECK_CLOSE(tail(in_parts.losses, last), wanted.losses, limit);
  CHECK_CLOSE(tail(in_parts.d_features, last * width), wanted.d_features, limit);
  CHECK(relative_error(in_parts.d_weight, run(tuned, all, tokens).d_weight) < 0.01);
}

TEST_CASE("a large head that skips the masked rows gives what the reference gives") {
  Context plain, fast(Settings{Device::cpu, Kernels::fast});
  Problem p(12, 8200, 4);
  for (const int t : {0, 2, 3, 7, 11}) p.targets[t] = masked;
  const Outcome actual = run(fast, p), expected = run(plain, p);
  CHECK_CLOSE(actual.losses, expected.losses, 1e-5);
  CHECK_CLOSE(actual.d_features, expected.d_features, 1e-5);
  CHECK_CLOSE(actual.d_weight, expected.d_weight, 1e-5);
  CHECK_CLOSE(actual.d_bias, expected.d_bias, 1e-5);
  check_extremes(fast, 12, 8200, 4);
}
