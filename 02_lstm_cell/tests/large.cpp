// Tensors of more than 2^31 elements. They hold zeros but for their far end, where an offset of
// 32 bits cannot reach, and that end is held against the reference on a small problem.
#include <algorithm>

#include "02_lstm_cell/gates.hpp"
#include "02_lstm_cell/layer/lstm_layer.hpp"
#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/recurrence.hpp"
#include "common/support/testing/relative_error.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Floats = std::vector<float>;

constexpr int64_t rows = 43'008, columns = 50'304;  // GPT-2's logits for 42 x 1,024 tokens

Tensor end_of(Tensor tensor, int64_t count) {
  return tensor.flat().slice(0, tensor.count() - count, count);
}

Buffer ending_in(const Context& context, const Floats& end, Shape shape, Type type = Type::f32) {
  Buffer buffer(context, "a large tensor", shape, type);
  const auto count = static_cast<int64_t>(end.size());
  zero(buffer);
  copy(end_of(buffer, count), upload(context, end, {count}, type));
  return buffer;
}

// Of [m, k] and [k, n], by the reference.
Floats multiplied(const Floats& a, const Floats& b, int64_t m, int64_t k, int64_t n) {
  Context host;
  const Buffer out(host, "a matmul", {m, n});
  matmul(host, out, view(a).reshaped({m, k}), view(b).reshaped({k, n}));
  return download(out);
}

}  // namespace

GPU_TEST("a matmul can have more than 2^31 elements") {
  need_gpu_gib(10);
  const int64_t k = 8;
  for_each_version(matmul_versions(), float_types, [&](Context& context, auto version) {
    const Type type = context.type();
    const Floats last = random_values(1, k, type), weights = random_values(2, k * columns, type);
    const Buffer a = ending_in(context, last, {rows, k}, type);
    const Buffer b = upload(context, weights, {k, columns}, type);
    const Buffer out = poisoned(context, {rows, columns}, type);
    if (!version.takes(context, out, a, b, Tensor{})) return;
    version.code(context, out, a, b, {});
    CHECK_CLOSE(download(out[rows - 1]), multiplied(last, weights, 1, k, columns),
                tolerance(type, k));
  });
}

GPU_TEST("a factor can have more than 2^31 elements, as it lies or transposed") {
  need_gpu_gib(10);
  const int64_t n = 8;
  for_each_version(matmul_versions(), float_types, [&](Context& context, auto version) {
    const Type type = context.type();
    const Floats last = random_values(1, columns, type);
    const Buffer a = ending_in(context, last, {rows, columns}, type);

    const Floats weights = random_values(2, columns * n, type);
    const Buffer b = upload(context, weights, {columns, n}, type);
    const Buffer out = poisoned(context, {rows, n}, type);
    if (version.takes(context, out, a, b, Tensor{})) {
      version.code(context, out, a, b, {});
      CHECK_CLOSE(download(out[rows - 1]), multiplied(last, weights, 1, columns, n),
                  tolerance(type, columns));
    }

    const Floats token = random_values(3, n, type);
    const Buffer tokens = ending_in(context, token, {rows, n}, type);
    const Buffer gradient = poisoned(context, {columns, n});
    if (version.takes(context, gradient, a.transposed(), tokens, Tensor{})) {
      version.code(context, gradient, a.transposed(), tokens, {});
      CHECK_CLOSE(download(gradient), multiplied(last, token, columns, 1, n),
                  tolerance(Type::f32, 1));
    }
  });
}

GPU_TEST("column sums can be of more than 2^31 elements") {
  need_gpu_gib(10);
  const auto test = [](Context& context, const Version<AddColumnSums>& version) {
    const Floats last = random_values(1, columns, context.type());
    const Buffer sums = upload(context, Floats(columns), {columns});
    const Buffer matrix = ending_in(context, last, {rows, columns}, context.type());
    version.code(context, sums, matrix);
    CHECK_CLOSE(download(sums), last, 0);
  };
  for_each_version(add_column_sums_versions(), float_types, test);
}

GPU_TEST("swap_axes can move more than 2^31 elements") {
  need_gpu_gib(10);
  Context context(settings(Kernels::plain));
  const Floats last = random_values(1, 3, Type::bf16);  // so short a row is moved one by one
  const Buffer in = ending_in(context, last, {rows, columns / 3, 3}, Type::bf16);
  const Buffer out = poisoned(context, {columns / 3, rows, 3}, Type::bf16);
  swap_axes(context, out, in);
  CHECK_CLOSE(download(end_of(out, 3)), last, 0);
}

GPU_TEST("a step can have more than 2^31 sums") {
  need_gpu_gib(30);
  const int64_t width = columns / 4;
  const auto last_sequence = [&](Context& context, int64_t batch) {
    const Type type = context.type();
    const auto some = [&](int seed, int64_t length, Type its_type) {
      return ending_in(context, random_values(seed, length, Type::bf16), {batch, length}, its_type);
    };
    const Buffer sums = some(1, columns, Type::f32), before = some(2, width, Type::f32);
    const Buffer hidden = poisoned(context, before.shape, type);
    const Buffer cell = poisoned(context, before.shape);
    const Buffer d_sums = poisoned(context, sums.shape, type), d_output = some(3, width, type);
    gates(context, {hidden, cell}, sums, before);
    gates_backward(context, d_sums, {before, cell}, d_output, sums, before);  // any numbers will do
    return std::pair{download(hidden[batch - 1]), download(d_sums[batch - 1])};
  };
  Context host;
  const auto expected = last_sequence(host, 1);
  for_each_context(float_types, [&](Context& context) {
    const auto actual = last_sequence(context, rows);
    CHECK_CLOSE(actual.first, expected.first, tolerance(context.type(), 4));
    CHECK_CLOSE(actual.second, expected.second, tolerance(context.type(), 64));
  });
}

// Without a bias, a state of zeros stays zero for as long as the input does.
GPU_TEST("an LSTM can save more than 2^31 sums") {
  need_gpu_gib(32);
  const LstmShape large{512, 8200, 8, 128}, small{1, 4, large.inputs, large.width};
  LstmValues values = random_lstm_values(small, 1);
  std::fill(values.weights.end() - 4 * small.width, values.weights.end(), 0.0f);
  Context host;
  LstmLayer expected(host, values);
  expected.forward();
  expected.backward();

  for_each_context(float_types, [&](Context& context) {
    const Type type = context.type();
    const Shape in{large.batch, large.steps, large.inputs},
        out{large.batch, large.steps, large.width};
    const LstmLayer layer(context, values);  // for its weights and their gradients
    const LstmWeights weights = layer.split(layer.weights),
                      d_weights = layer.split(layer.d_weights);
    const Buffer input = ending_in(context, values.input, in, type);
    const Buffer d_output = ending_in(context, values.d_output, out, type);
    const Buffer output = poisoned(context, out, type), d_input = poisoned(context, in, type);
    const Buffer saved = poisoned(context, {lstm_saved_bytes(large, type)}, Type::byte);
    lstm(context, output, saved, input, weights);
    lstm_backward(context, d_input, d_weights, d_output, saved, input, weights);

    const auto check = [&](Tensor actual, Tensor wanted) {
      CHECK(relative_error(download(end_of(actual, wanted.count())), download(wanted)) <
            tolerance(type, lstm_terms(small)));
    };
    check(output, expected.output);
    check(d_input, expected.d_input);
    check(d_weights.input, expected.split(expected.d_weights).input);
    check(d_weights.hidden, expected.split(expected.d_weights).hidden);
  });
}
