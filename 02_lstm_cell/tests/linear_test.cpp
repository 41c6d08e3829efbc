#include "02_lstm_cell/fast/linear.hpp"

#include <algorithm>
#include <numeric>

#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/tests/in_fp8.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

// A layer on [2, tokens, inputs] with random numbers.
struct Layer {
  int64_t tokens, inputs, outputs;
  Type type = Type::f32;
  bool tied = false;  // the weight is the transposed view of a table
  std::vector<float> in = random_values(1, 2 * tokens * inputs, type);
  std::vector<float> weight = random_values(2, inputs* outputs, type);
  std::vector<float> bias = random_values(3, outputs, type);
  std::vector<float> d_out = random_values(4, 2 * tokens * outputs, type);
  float gradients_start_at = 1;

  struct Results {
    std::vector<float> out, d_in, d_weight, d_bias;
  };

  Results run(Context& context) const {
    const Type own = context.type();
    const Shape stored = tied ? Shape{outputs, inputs} : Shape{inputs, outputs};
    const auto as_weight = [&](Tensor tensor) { return tied ? tensor.transposed() : tensor; };
    const Buffer x = upload(context, in, {2, tokens, inputs}, own);
    const Buffer w = upload(context, weight, stored, own);
    const Buffer out = poisoned(context, {2, tokens, outputs}, own);
    const Buffer d_in = poisoned(context, x.shape, own);
    const Buffer d_weight =
        upload(context, std::vector<float>(weight.size(), gradients_start_at), stored);
    const Buffer d_bias =
        upload(context, std::vector<float>(outputs, gradients_start_at), {outputs});

    fast::tuned_linear(context, out, x, as_weight(w), upload(context, bias, {outputs}, own));
    fast::tuned_linear_backward(context, d_in, as_weight(d_weight), d_bias,
                                upload(context, d_out, out.shape, own), x, as_weight(w));
    return {download(out), download(d_in), download(d_weight), download(d_bias)};
  }
};

std::vector<float> plus_one(std::vector<float> values) {
  for (float& value : values) value += 1;
  return values;
}

}  // namespace

TEST_CASE("a linear layer's gradients match finite differences, and those of parameters add up") {
  for (const bool tied : {false, true}) {
    Context context;
    Layer layer{3, 5, 4, Type::f32, tied};
    const auto loss = [&] {
      const std::vector<float> out = layer.run(context).out;
      return std::inner_product(out.begin(), out.end(), layer.d_out.begin(), 0.0);
    };
    const Layer::Results results = layer.run(context);
    CHECK_CLOSE(results.d_in, finite_differences(layer.in, loss), 1e-3);
    CHECK_CLOSE(results.d_weight, plus_one(finite_differences(layer.weight, loss)), 1e-3);
    CHECK_CLOSE(results.d_bias, plus_one(finite_differences(layer.bias, loss)), 1e-3);
  }
}

DEVICE_TEST("a linear layer gives the reference's results on every path") {
  for_each_context(float_types, [](Context& context) {
    const Type type = context.type();
    for (const bool tied : {false, true}) {
      const Layer layer =
          tied ? Layer{3, 17, 9, type, tied} : Layer{emulated() ? 4 : 68, 40, 72, type};
      Context host;
      const Layer::Results actual = layer.run(context), expected = layer.run(host);
      CHECK_CLOSE(actual.out, expected.out, tolerance(type, layer.inputs));
      CHECK_CLOSE(actual.d_in, expected.d_in, tolerance(type, layer.outputs));
      CHECK_CLOSE(actual.d_weight, expected.d_weight, tolerance(Type::f32, 2 * layer.tokens));
      CHECK_CLOSE(actual.d_bias, expected.d_bias, tolerance(Type::f32, 2 * layer.tokens));
    }
  });
}

DEVICE_TEST("every version of the column sums adds to what was there") {
  struct Size {
    int64_t rows, columns, margin;
  };
  std::vector<Size> sizes = {{1, 1, 0}, {35, 79, 1}, {1030, 8, 8}};
  if (!emulated()) sizes.insert(sizes.end(), {{2051, 72, 8}, {1500, 19, 0}});

  const auto test = [&](Context& context, const Version<AddColumnSums>& version) {
    for (const auto [rows, columns, margin] : sizes) {
      const Shape shape = {rows, margin + columns};
      const std::vector<float> values = random_values(1, shape.count(), context.type());
      std::vector<float> expected = random_values(2, columns);
      const Buffer whole = upload(context, values, shape, context.type());
      const Buffer sums = upload(context, expected, {columns});
      version.code(context, sums, whole.slice(1, margin, columns));

      for (int64_t i = 0; i < rows * columns; ++i) {
        expected[i % columns] += values[i / columns * (margin + columns) + margin + i % columns];
      }
      CHECK_CLOSE(download(sums), expected, tolerance(Type::f32, rows));
    }
  };
  for_each_version(add_column_sums_versions(), float_types, test);
}

KERNEL_TEST("a linear layer in fp8 is as near to one in bf16 as eight bits allow") {
  Layer layer = emulated() ? Layer{520, 32, 48, Type::bf16} : Layer{1032, 1040, 1072, Type::bf16};
  for (float& value : layer.d_out) value *= 0x1p-20f;  // would all be 0 in fp8, if not scaled
  layer.gradients_start_at = 0x1p-16f;

  SUBCASE("with an ordinary weight") {}
  SUBCASE("with a tied one") { layer.tied = true; }
  SUBCASE("where the scale is guessed from a sample that misses the largest numbers") {
    for (int64_t i = 0; i < layer.inputs; ++i) layer.in[layer.inputs + i] *= 1024;
    std::fill(layer.d_out.begin(), layer.d_out.begin() + layer.outputs, 0.0f);
    std::fill(layer.d_out.begin() + 3 * layer.outputs, layer.d_out.end(), 0.0f);
  }
  check_in_fp8({0.04, 0.06, 0.06, 0}, [&](Context& context) {
    const Layer::Results results = layer.run(context);
    return Results{results.out, results.d_in, results.d_weight, results.d_bias};
  });
}
