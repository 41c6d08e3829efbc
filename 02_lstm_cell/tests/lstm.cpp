// The whole layer: every version against the reference, and the reference against the definition
// of a gradient and against PyTorch.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "02_lstm_cell/layer/lstm_layer.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Floats = std::vector<float>;

struct States {
  Floats hidden, cell, d_hidden, d_cell;  // the initial state, and the gradient of the final one
};

struct Results {
  Floats output, d_input, d_weights;
  States states;  // the final state, and the gradient of the initial one
};

States random_states(const LstmShape& shape) {
  const auto some = [&](int seed) {
    return random_values(seed, shape.batch * shape.width, Type::bf16);
  };
  return {some(1), some(2), some(3), some(4)};
}

Results run(Context& context, const LstmValues& values, const States& states,
            const Recurrence* version = nullptr) {
  const Shape shape{values.shape.batch, values.shape.width};
  const Buffer hidden = upload(context, states.hidden, shape, context.type());
  const Buffer cell = upload(context, states.cell, shape);
  const Buffer d_hidden = upload(context, states.d_hidden, shape);
  const Buffer d_cell = upload(context, states.d_cell, shape);
  LstmLayer layer(context, values, version);
  layer.forward({hidden, cell});
  layer.backward({d_hidden, d_cell});
  return {download(layer.output),
          download(layer.d_input),
          download(layer.d_weights),
          {download(hidden), download(cell), download(d_hidden), download(d_cell)}};
}

// The gradients of Wx, Wh and b differ widely in size, so each is held to its own scale.
void check_results(const Results& actual, const Results& expected, const LstmShape& shape,
                   double limit) {
  int64_t first = 0;
  for (const int64_t rows : {shape.inputs, shape.width, int64_t{1}}) {
    const int64_t count = rows * 4 * shape.width;
    const auto part = [&](const Floats& all) { return download(view(all).slice(0, first, count)); };
    CHECK_CLOSE(part(actual.d_weights), part(expected.d_weights), limit);
    first += count;
  }
  CHECK_CLOSE(actual.output, expected.output, limit);
  CHECK_CLOSE(actual.d_input, expected.d_input, limit);
  CHECK_CLOSE(actual.states.hidden, expected.states.hidden, limit);
  CHECK_CLOSE(actual.states.cell, expected.states.cell, limit);
  CHECK_CLOSE(actual.states.d_hidden, expected.states.d_hidden, limit);
  CHECK_CLOSE(actual.states.d_cell, expected.states.d_cell, limit);
}

bool gpu_suits(const Context& context, const std::string& version) {
  if (version == "4 tensor cores") return context.type() == Type::bf16;
  return version != "5 clusters" || context.hopper();
}

// Runs each version that takes a shape twice. Every version must take at least one of them.
void check_versions(const std::vector<LstmShape>& shapes, Context& reference) {
  std::vector<const Recurrence*> offered, taken;
  for (const LstmShape& shape : shapes) {
    INFO(concat("batch ", shape.batch, ", steps ", shape.steps, ", width ", shape.width));
    const LstmValues values = random_lstm_values(shape, 7);
    const States states = random_states(shape);
    const Results expected = run(reference, values, states);
    for_each_version(
        recurrence_versions(), float_types, [&](Context& context, const auto& version) {
          if (gpu_suits(context, version.name)) offered.push_back(version.code);
          if (!version.takes(context, shape)) return;
          taken.push_back(version.code);
          const Results actual = run(context, values, states, version.code);
          check_results(actual, expected, shape, tolerance(context.type(), lstm_terms(shape)));
          if (emulated() || !context.fast()) return;
          check_results(run(context, values, states, version.code), actual, shape, 0);
        });
  }
  for (const Recurrence* code : offered) CHECK(std::count(taken.begin(), taken.end(), code) > 0);
}

double dot(const Floats& a, const Floats& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

DEVICE_TEST("every version of the LSTM matches the reference, and repeats bit for bit") {
  Context reference;
  if (emulated()) return check_versions({{1, 1, 1, 1}, {5, 3, 3, 7}, {3, 3, 5, 40}}, reference);
  check_versions(
      {{1, 1, 1, 1}, {5, 3, 3, 7}, {35, 9, 79, 19}, {3, 70, 5, 40}, {2, 1, 9, 8}, {129, 2, 65, 33}},
      reference);
}

// Teams of one block and of many, last blocks and last teams that are not full, each number of
// units to a block, and batches that take several launches.
KERNEL_TEST("the persistent kernels are right however the work is divided") {
  Context host;
  if (emulated()) return check_versions({{67, 2, 1, 8}, {1, 6, 1, 72}}, host);
  Context reference(settings(Kernels::plain));
  check_versions({{1, 200, 16, 128},
                  {27, 7, 5, 248},
                  {67, 11, 24, 264},
                  {150, 5, 8, 512},
                  {9, 6, 8, 776},
                  {20, 3, 8, 1024},
                  {1100, 4, 3, 24},
                  {64, 40, 64, 256}},
                 reference);
}

GPU_TEST("a shape or a GPU that does not suit a rung gets a lower one") {
  const auto picked = [](const LstmShape& shape, int max_architecture = 1000) {
    Settings chosen = settings(Kernels::fast);
    chosen.max_architecture = max_architecture;
    return std::string(recurrence_versions().pick(Context(chosen), shape).name);
  };
  CHECK(picked({1, 9, 8, 128}, 75) == "3 persistent");
  CHECK(picked({128, 9, 8, 128}) == "3 persistent");
  CHECK(picked({1, 9, 8, 264}) == "3 persistent");
  CHECK(picked({1, 9, 8, 129}) == "2 fused gates");
  CHECK(picked({64, 9, 8, 2048}) == "1 one input matmul");
  CHECK(picked({100'000, 9, 8, 128}) == "1 one input matmul");
}

// A context plans by its device properties, so this one can stand in for a slice of itself (MIG),
// for sm_75, and for sm_86, sm_89 and sm_120. A launch that took more shared memory would be
// refused.
GPU_TEST("the LSTM is right with few SMs, and with little shared memory") {
  Context reference(settings(Kernels::plain));
  for (const LstmShape& shape : {LstmShape{27, 7, 5, 248}, {150, 5, 8, 512}, {7, 3, 8, 1024}}) {
    const LstmValues values = random_lstm_values(shape, 7);
    const States states = random_states(shape);
    const Results expected = run(reference, values, states);
    for (const auto& limits : {std::pair{14, 227}, {40, 64}, {132, 64}, {132, 99}}) {
      INFO(concat("width ", shape.width, ", ", limits.first, " x ", limits.second, " KiB"));
      for_each_context(float_types, [&](Context& context) {
        if (!context.fast() || (context.type() == Type::bf16 && shape.width > 512)) return;
        DeviceProperties& gpu = const_cast<DeviceProperties&>(context.properties());
        gpu.sm_count = std::min(gpu.sm_count, limits.first);
        gpu.shared_bytes_per_block =
            std::min<int64_t>(gpu.shared_bytes_per_block, 1024 * limits.second);
        check_results(run(context, values, states), expected, shape,
                      tolerance(context.type(), lstm_terms(shape)));
      });
    }
  }
}

KERNEL_TEST("a persistent rung that is given a width which it cannot take says so") {
  for_each_version(recurrence_versions(), {Type::f32}, [](Context& context, const auto& version) {
    if (std::string(version.name) != "3 persistent") return;
    for (const int width : {19, 1032}) {
      LstmLayer layer(context, random_lstm_values({2, 2, 3, width}, 1), version.code);
      CHECK_THROWS_WITH(layer.forward(), doctest::Contains("cannot take a width"));
    }
  });
}

DEVICE_TEST("the LSTM takes tensors that start at no multiple of 16 bytes") {
  const LstmShape shape = emulated() ? LstmShape{2, 2, 4, 8} : LstmShape{3, 9, 8, 40};
  for_each_context(float_types, [&](Context& context) {
    LstmLayer layer(context, random_lstm_values(shape, 1));
    Arena arena(context);
    const auto shifted = [&](Tensor from) {
      const Tensor memory = arena.allocate("a shifted copy", {from.count() + 1}, from.type);
      const Tensor to = memory.slice(0, 1, from.count()).reshaped(from.shape);
      copy(to, from);
      return to;
    };
    const Tensor input = shifted(layer.input), d_input = shifted(layer.d_input);
    const Tensor output = shifted(layer.output), d_weights = shifted(layer.d_weights);
    const LstmWeights weights = layer.split(shifted(layer.weights));
    lstm(context, output, layer.saved, input, weights);
    lstm_backward(context, d_input, layer.split(d_weights), shifted(layer.d_output), layer.saved,
                  input, weights);

    layer.forward();
    layer.backward();
    const double limit = tolerance(context.type(), lstm_terms(shape));
    CHECK_CLOSE(download(output), download(layer.output), limit);
    CHECK_CLOSE(download(d_input), download(layer.d_input), limit);
    CHECK_CLOSE(download(d_weights), download(layer.d_weights), limit);
  });
}

TEST_CASE("the LSTM's backward pass agrees with finite differences") {
  Context context;
  LstmValues values = random_lstm_values({2, 6, 3, 4}, 1);
  States states = random_states(values.shape);
  const auto loss = [&] {
    const Results results = run(context, values, states);
    return dot(results.output, values.d_output) + dot(results.states.hidden, states.d_hidden) +
           dot(results.states.cell, states.d_cell);
  };
  const Results results = run(context, values, states);
  CHECK_CLOSE(results.d_input, finite_differences(values.input, loss), 1e-3);
  CHECK_CLOSE(results.d_weights, finite_differences(values.weights, loss), 1e-3);
  CHECK_CLOSE(results.states.d_hidden, finite_differences(states.hidden, loss), 1e-3);
  CHECK_CLOSE(results.states.d_cell, finite_differences(states.cell, loss), 1e-3);
}

DEVICE_TEST("the LSTM matches PyTorch") {
  const Golden golden("02_lstm_cell", "lstm");
  const auto get = [&](const char* name) { return golden.floats(name); };
  const Shape in = golden.shape("input");
  const LstmShape shape{in.sizes[0], in.sizes[1], in.sizes[2], golden.shape("output").sizes[2]};
  const LstmValues values{shape, get("weights"), get("input"), get("d_output")};
  const States states{get("hidden"), get("cell"), get("d_final_hidden"), get("d_final_cell")};
  const Results expected{get("output"),
                         get("d_input"),
                         get("d_weights"),
                         {get("final_hidden"), get("final_cell"), get("d_hidden"), get("d_cell")}};
  for_each_context({Type::f32}, [&](Context& context) {
    check_results(run(context, values, states), expected, shape,
                  tolerance(Type::f32, lstm_terms(shape)));
  });
}

DEVICE_TEST("a sequence fed one step at a time gives the same output as all at once") {
  for_each_context(float_types, [](Context& context) {
    LstmLayer layer(context, random_lstm_values({1, 5, 3, 8}, 1));
    layer.forward();

    const Buffer hidden(context, "hidden", {1, 8}, context.type()), cell(context, "cell", {1, 8});
    const Buffer output = poisoned(context, layer.output.shape, context.type());
    zero(hidden);
    zero(cell);
    for (int t = 0; t < 5; ++t) {
      lstm(context, output.slice(1, t, 1), {}, layer.input.slice(1, t, 1),
           layer.split(layer.weights), {hidden, cell});
    }
    CHECK_CLOSE(download(output), download(layer.output), tolerance(context.type(), 11));
  });
}

DEVICE_TEST("the LSTM adds to the gradients of its weights") {
  for_each_context(float_types, [](Context& context) {
    LstmLayer layer(context, random_lstm_values({2, 3, 3, 8}, 1));
    layer.forward();
    layer.backward();
    Floats twice = download(layer.d_weights);
    for (float& value : twice) value *= 2;
    lstm_backward(context, layer.d_input, layer.split(layer.d_weights), layer.d_output, layer.saved,
                  layer.input, layer.split(layer.weights));
    CHECK_CLOSE(download(layer.d_weights), twice, tolerance(Type::f32, 6));
  });
}

// poison() writes the very bits by which the persistent kernels know what has not been sent yet.
DEVICE_TEST("NaN in an LSTM's state comes out as NaN, and makes no kernel wait") {
  for_each_context(float_types, [](Context& context) {
    LstmLayer layer(context, random_lstm_values({3, emulated() ? 2 : 4, 3, 40}, 1));
    const Buffer hidden = poisoned(context, {3, 40}, context.type());
    const Buffer cell = poisoned(context, {3, 40});
    layer.forward({hidden, cell});
    layer.backward();
    for (const Floats& values : {download(layer.output), download(layer.d_weights)}) {
      CHECK(std::all_of(values.begin(), values.end(), [](float x) { return std::isnan(x); }));
    }
  });
}

TEST_CASE("the LSTM refuses tensors that do not fit together") {
  Context context;
  const LstmLayer layer(context, random_lstm_values({2, 3, 5, 4}, 1));
  const LstmWeights weights = layer.split(layer.weights);
  const auto refusal = [&](Tensor saved, Tensor input, const LstmWeights& its_weights,
                           const LstmState& state) -> std::string {
    try {
      lstm(context, layer.output, saved, input, its_weights, state);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "";
  };
  const auto says = [](const std::string& text, const char* part) {
    CHECK_MESSAGE(text.find(part) != std::string::npos, text);
  };
  const LstmWeights swapped{weights.hidden, weights.input, weights.bias};
  const Buffer hidden = poisoned(context, {2, 4});
  CHECK(refusal(layer.saved, layer.input, weights, {}).empty());
  says(refusal(layer.saved.slice(0, 0, 100), layer.input, weights, {}), "was given 100");
  says(refusal(layer.saved, layer.input[0], weights, {}), "[batch, steps, inputs]");
  says(refusal(layer.saved, layer.input, swapped, {}), "Wx should have the shape [5, 16]");
  says(refusal(layer.saved, layer.input, weights, {hidden, {}}), "cell should have the shape");
}
