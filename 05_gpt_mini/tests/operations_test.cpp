// Every version of the norm, GELU and the MLP against the reference, and that against differences.
#include <numeric>

#include "05_gpt_mini/fast/versions.hpp"
#include "05_gpt_mini/gelu.hpp"
#include "05_gpt_mini/residual.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Values = std::vector<float>;
using Results = std::vector<Values>;

Buffer random_tensor(const Context& context, uint64_t seed, Shape shape, Type type,
                     float scale = 1) {
  return upload(context, random_values(seed, shape.count(), Type::bf16, scale), shape, type);
}

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void check_all_close(const Results& actual, const Results& expected, double limit) {
  for (size_t i = 0; i < expected.size(); ++i) {
    INFO("result ", i);
    CHECK_CLOSE(actual.at(i), expected[i], limit);
  }
}

struct NormCase {
  Shape shape;
  float rate;
  bool first = false;  // in the model: with no stream and no bias
};

struct NormTensors {
  NormTensors(Context& c, const NormCase& test)
      : row{test.shape.sizes[2]},
        step(upload(c, std::vector<int>{3}, {1})),
        stream(test.first ? Buffer() : random_tensor(c, 1, test.shape, c.type())),
        branch(random_tensor(c, 2, test.shape, c.type())),
        d_normed(random_tensor(c, 3, test.shape, c.type())),
        d_stream(random_tensor(c, 4, test.shape, c.type())),
        own_d_branch(poisoned(c, test.shape, c.type())),
        sum(poisoned(c, test.shape, c.type())),
        normed(poisoned(c, test.shape, c.type())),
        statistics(poisoned(c, {test.shape.sizes[0], test.shape.sizes[1], 2})),
        parameters(random_tensor(c, 5, {3, row.count()}, Type::f32)),
        gradients(random_tensor(c, 6, {3, row.count()}, Type::f32)),
        d_branch(test.rate > 0 ? own_d_branch : d_stream),
        out{sum, normed, statistics},
        weights{test.first ? Tensor() : parameters[0], parameters[1], parameters[2]},
        d_weights{test.first ? Tensor() : gradients[0], gradients[1], gradients[2]},
        dropout{test.rate, 7, step.ints(), 2, 5} {}

  Results forward(Context& c, DropoutAddLayerNorm* code) {
    code(c, out, stream, branch, weights, dropout);
    return {download(sum), download(normed), download(statistics)};
  }
  Results backward(Context& c, DropoutAddLayerNormBackward* code) {
    dropout_add_layer_norm(c, out, stream, branch, weights, dropout);
    code(c, d_stream, d_branch, d_weights, d_normed, out, weights, dropout);
    return {download(d_stream), download(d_branch), download(gradients)};
  }

  Shape row;
  Buffer step, stream, branch, d_normed, d_stream, own_d_branch, sum, normed, statistics;
  Buffer parameters, gradients;
  Tensor d_branch;
  Normed out;
  NormWeights weights, d_weights;
  Dropout dropout;
};

std::vector<NormCase> norm_cases() {
  std::vector<NormCase> cases = {
      {{1, 1, 1}, 0}, {{3, 5, 19}, 0.3f}, {{2, 3, 72}, 0.2f, true}, {{2, 9, 40}, 0}};
  cases.insert(cases.end(),
               {{{3, 4, 40}, 0}, {{2, 8, 24}, 0.3f}, {{1, 4, 264}, 0.2f, true}});  // in fours
  cases.push_back({{1, 2, 1032}, 0.1f});  // a team of several warps
  if (emulated()) return cases;
  cases.insert(cases.end(), {{{3, 43, 768}, 0.1f}, {{2, 7, 1600}, 0}, {{1, 3, 6152}, 0}});
  if (device() == Device::cpu) return cases;
  cases.push_back({{5, 1021, 264}, 0.2f});  // many rows to a thread
  cases.push_back({{9, 1020, 264}, 0.2f});
  for (const int64_t length : {3, 4}) {  // the widest teams
    for (const int64_t width : {3072, 6144}) cases.push_back({{1, length, width}, 0});
  }
  return cases;
}

bool must_take(const NormCase& test, const char* version) {  // fp8_test.cpp has rung 4
  if (test.shape.sizes[2] != 40 || version[0] == '4') return false;
  return version[0] != '3' || test.shape.sizes[1] % 4 == 0;
}

struct MlpTensors {
  MlpTensors(Context& c, int64_t rows, int64_t width, int64_t inner)
      : in(random_tensor(c, 1, {rows, width}, c.type())),
        d_out(random_tensor(c, 2, {rows, width}, c.type())),
        up(random_tensor(c, 3, {width, inner}, c.type(), 4 / std::sqrt(1.0f * width))),
        up_bias(random_tensor(c, 4, {inner}, c.type())),
        down(random_tensor(c, 5, {inner, width}, c.type())),
        d_up(random_tensor(c, 6, up.shape, Type::f32)),
        d_up_bias(random_tensor(c, 7, {inner}, Type::f32)),
        d_down(random_tensor(c, 8, down.shape, Type::f32)),
        out(poisoned(c, in.shape, c.type())),
        d_in(poisoned(c, in.shape, c.type())),
        hidden(poisoned(c, {rows, inner}, c.type())),
        activated(poisoned(c, {rows, inner}, c.type())),
        weights{up, up_bias, down},
        d_weights{d_up, d_up_bias, d_down},
        saved{hidden, activated} {}

  Results forward(Context& c, Mlp* code) {
    code(c, out, saved, in, weights);
    return {download(out), download(hidden), download(activated)};
  }
  Results backward(Context& c, MlpBackward* code) {
    mlp(c, out, saved, in, weights);
    code(c, d_in, d_weights, d_out, saved, in, weights);
    return {download(d_in), download(d_up), download(d_up_bias), download(d_down)};
  }

  Buffer in, d_out, up, up_bias, down, d_up, d_up_bias, d_down, out, d_in, hidden, activated;
  MlpWeights weights, d_weights;
  MlpSaved saved;
};

std::vector<Shape> mlp_cases() {  // rows, width, inner
  if (emulated()) return {{1, 1, 1}, {5, 7, 19}, {3, 8, 160}};
  if (device() == Device::cpu) return {{1, 1, 1}, {35, 19, 79}, {129, 40, 160}};
  return {{1, 1, 1}, {35, 19, 79}, {129, 40, 160}, {1, 64, 256}, {1301, 72, 328}};
}

}  // namespace

TEST_CASE("layer norm gives the book's worked example, forward and backward") {
  Context context;
  const auto row = [](const Values& values) { return view(values).reshaped({1, 4}); };
  const Values in = {1, 1, 5, 5}, weight = {2, 1, 1, 1}, bias = {0, 0, 0, 1}, d_out = {1, 0, 0, 0};
  Values out(4), d_in(4), d_weight(4), d_bias(4);
  const Buffer statistics(context, "statistics", {1, 2});
  layer_norm(context, row(out), statistics, row(in), view(weight), view(bias));
  CHECK_CLOSE(download(statistics), (Values{3, 0.5f}), 1e-5);
  CHECK_CLOSE(out, (Values{-2, -1, 1, 2}), 1e-5);
  layer_norm_backward(context, row(d_in), view(d_weight), view(d_bias), row(d_out), statistics,
                      row(in), view(weight));
  CHECK_CLOSE(d_in, (Values{0.5f, -0.5f, 0, 0}), 1e-5);
}

TEST_CASE("the norm's backward pass matches finite differences, with dropout") {
  Context context;
  NormTensors t(context, {{2, 3, 10}, 0.3f});
  const Values d_sum = download(t.d_stream), d_normed = download(t.d_normed);
  const auto gradient_of = [&](Tensor input) {
    Values values = download(input);
    const Values gradient = finite_differences(values, [&] {
      copy(input, view(values));
      const Results out = t.forward(context, dropout_add_layer_norm);
      return dot(out[0], d_sum) + dot(out[1], d_normed);
    });
    copy(input, view(values));
    return gradient;
  };
  zero(t.gradients);
  check_all_close(t.backward(context, dropout_add_layer_norm_backward),
                  {gradient_of(t.stream), gradient_of(t.branch), gradient_of(t.parameters)}, 2e-3);
}

DEVICE_TEST("every version of dropout_add_layer_norm matches the reference") {
  Context cpu;
  for (const NormCase& test : norm_cases()) {
    INFO(to_string(test.shape));
    const Results expected = NormTensors(cpu, test).forward(cpu, dropout_add_layer_norm);
    for_each_version(
        dropout_add_layer_norm_versions(), float_types, [&](Context& c, auto& version) {
          NormTensors t(c, test);
          const bool taken = version.takes(c, t.out, t.stream, t.branch, t.weights, t.dropout);
          if (must_take(test, version.name)) REQUIRE(taken);
          if (!taken) return;
          check_all_close(t.forward(c, version.code), expected, tolerance(c.type(), t.row.count()));
        });
  }
}

DEVICE_TEST("every version of the norm's backward pass matches the reference") {
  Context cpu;
  for (const NormCase& test : norm_cases()) {
    INFO(to_string(test.shape));
    const Results expected = NormTensors(cpu, test).backward(cpu, dropout_add_layer_norm_backward);
    const auto check = [&](Context& c, auto& version) {
      NormTensors t(c, test);
      const bool taken = version.takes(c, t.d_stream, t.d_branch, t.d_weights, t.d_normed, t.out,
                                       t.weights, t.dropout);
      if (must_take(test, version.name)) REQUIRE(taken);
      if (!taken) return;
      const Results actual = t.backward(c, version.code);
      const int64_t terms = std::max(t.row.count(), t.sum.matrix().size(0));
      check_all_close(actual, expected, tolerance(c.type(), terms));
      if (c.fast()) CHECK(NormTensors(c, test).backward(c, version.code) == actual);
    };
    for_each_version(dropout_add_layer_norm_backward_versions(), float_types, check);
  }
}

DEVICE_TEST("the norm may write the stream in place, and a large mean costs it no precision") {
  for_each_context({Type::f32}, [](Context& context) {
    const Shape shape{1, 3, 40};
    Values stream = random_values(1, shape.count(), Type::bf16);
    NormTensors t(context, {shape, 0});
    const Values expected = t.forward(context, dropout_add_layer_norm)[1];
    for (float& value : stream) value += 1024;
    copy(t.sum, view(stream));
    dropout_add_layer_norm(context, t.out, t.sum, t.branch, t.weights, {});
    CHECK_CLOSE(download(t.normed), expected, 1e-3);
  });
}

TEST_CASE("GELU's slope matches finite differences") {
  for (const float x : {-4.0f, -0.75f, 0.0f, 0.3f, 2.0f}) {
    CHECK(std::abs(gelu_slope(x) - (gelu_of(x + 0.01f) - gelu_of(x - 0.01f)) / 0.02f) < 1e-4);
  }
  CHECK(gelu_of(1) == doctest::Approx(0.841192));
}

DEVICE_TEST("every version of GELU matches the formula, and huge inputs give no NaN") {
  for (const int64_t count : {1, 1003, emulated() ? 5 : 70'001}) {
    Values x = random_values(1, count, Type::bf16, 6), y, d_x;
    const Values d_y = random_values(2, count, Type::bf16);
    if (count == 1003) x[0] = -8192, x[1] = 8192;
    for (int64_t i = 0; i < count; ++i) {
      y.push_back(gelu_of(x[i]));
      d_x.push_back(d_y[i] * gelu_slope(x[i]));
    }
    for_each_version(gelu_versions(), float_types, [&](Context& c, auto& version) {
      const Buffer in = upload(c, x, {count}, c.type()), out = poisoned(c, {count}, c.type());
      version.code(c, out, in);
      CHECK_CLOSE(download(out), y, tolerance(c.type(), 16));
    });
    for_each_version(gelu_backward_versions(), float_types, [&](Context& c, auto& version) {
      const Buffer in = upload(c, x, {count}, c.type()), d = upload(c, d_y, {count}, c.type());
      version.code(c, d, d, in);
      CHECK_CLOSE(download(d), d_x, tolerance(c.type(), 16));
    });
  }
}

DEVICE_TEST("GELU and the norm take views that start between two packs") {
  constexpr int64_t count = 48;
  const Shape shape{1, 2, count / 2};
  const auto results = [&](Context& c) {
    NormTensors t(c, {shape, 0});
    const Buffer inputs = random_tensor(c, 7, {count + 2}, c.type(), 3);
    const Buffer outputs = poisoned(c, inputs.shape, c.type());
    const Tensor in = inputs.slice(0, 1, count).reshaped(shape);
    const Tensor out = outputs.slice(0, 1, count).reshaped(shape);

    dropout_add_layer_norm(c, t.out, t.stream, in, t.weights, {});
    dropout_add_layer_norm_backward(c, t.d_stream, t.d_branch, t.d_weights, in, t.out, t.weights,
                                    {});
    Results all = {download(t.normed), download(t.d_stream)};
    gelu(c, out, in);
    all.push_back(download(out));
    gelu_backward(c, out, out, in);
    all.push_back(download(out));
    CHECK((std::isnan(download(outputs).front()) && std::isnan(download(outputs).back())));
    return all;
  };
  Context cpu;
  const Results expected = results(cpu);
  for_each_context(float_types, [&](Context& c) {
    check_all_close(results(c), expected, tolerance(c.type(), count));
  });
}

DEVICE_TEST("a NaN in one token's row stays in that row, and shows there") {
  for_each_context(float_types, [](Context& c) {
    NormTensors norm(c, {{1, 3, 40}, 0});
    MlpTensors t(c, 3, 40, 16);
    poison(norm.branch[0][1]);
    poison(t.in[1]);
    for (const Values& out : {norm.forward(c, dropout_add_layer_norm)[1], t.forward(c, mlp)[0]}) {
      for (size_t i = 0; i < out.size(); ++i) CHECK(std::isnan(out[i]) == (i / 40 == 1));
    }
  });
}

DEVICE_TEST("every version of the MLP matches the reference, forward and backward") {
  Context cpu;
  for (const Shape& sizes : mlp_cases()) {
    INFO(to_string(sizes));
    const int64_t rows = sizes.sizes[0], width = sizes.sizes[1], inner = sizes.sizes[2];
    const Results out = MlpTensors(cpu, rows, width, inner).forward(cpu, mlp);
    const Results gradients = MlpTensors(cpu, rows, width, inner).backward(cpu, mlp_backward);
    const auto must_take = [&](const Context& c, const auto& version) {  // fp8_test.cpp has rung 4
      if (inner != 160 || version.name[0] == '4') return false;
      return version.name[0] != '3' || (c.hopper() && c.type() == Type::bf16);
    };
    for_each_version(mlp_versions(), float_types, [&](Context& c, auto& version) {
      MlpTensors t(c, rows, width, inner);
      const bool taken = version.takes(c, t.out, t.saved, t.in, t.weights);
      if (must_take(c, version)) REQUIRE(taken);
      if (!taken) return;
      check_all_close(t.forward(c, version.code), out, tolerance(c.type(), width + inner));
    });
    for_each_version(mlp_backward_versions(), float_types, [&](Context& c, auto& version) {
      MlpTensors t(c, rows, width, inner);
      const bool taken = version.takes(c, t.d_in, t.d_weights, t.d_out, t.saved, t.in, t.weights);
      if (must_take(c, version)) REQUIRE(taken);
      if (!taken) return;
      check_all_close(t.backward(c, version.code), gradients, tolerance(c.type(), rows + inner));
    });
  }
}
