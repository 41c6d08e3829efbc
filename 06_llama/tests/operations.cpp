// Every version of RMSNorm, RoPE and SwiGLU: against PyTorch, and against the reference.
#include "05_gpt_mini/residual.hpp"
#include "06_llama/tests/rig.hpp"
#include "06_llama/versions.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

// Runs the job with every version, and with the reference. A tuned one must repeat bit for bit.
template <class Code, class Job>
void check_versions(const Versions<Code>& versions, int64_t terms, const Job& job) {
  for_each_version(versions, float_types, [&](Context& context, const auto& version) {
    Context cpu;
    const Inputs inputs{context, context.type()};
    const Results expected = job(cpu, versions.rows[0].code, Inputs{cpu, context.type()});
    const Results actual = job(context, version.code, inputs);
    for (size_t i = 0; i < expected.size(); ++i) {
      INFO("result ", i);
      CHECK_CLOSE(actual[i], expected[i], tolerance(context.type(), terms));
    }
    if (context.fast()) CHECK(job(context, version.code, inputs) == actual);
  });
}

// Rows that are ragged, shorter than a warp's loads, longer than those, and many.
std::vector<Shape> matrices() {
  if (emulated()) return {{3, 7}, {67, 16}, {2, 264}};
  return {{3, 7}, {67, 16}, {2, 264}, {131, 577}, {131, 576}};
}

}  // namespace

DEVICE_TEST("RMSNorm, RoPE and SwiGLU match PyTorch's, forward and backward") {
  const Golden golden("06_llama", "operations");
  for_each_context(float_types, [&](Context& context) {
    const Type type = context.type();
    const auto given = [&](const char* name) { return golden.upload(context, name, type); };
    const auto check = [&](const std::string& name, Tensor actual) {
      INFO(name);
      CHECK_CLOSE(download(actual), golden.floats(name), tolerance(type, 16));
    };
    const Buffer in = given("in"), weight = golden.upload(context, "weight");
    const Buffer out = poisoned(context, in.shape, type), rrms = poisoned(context, {5});
    const Buffer d_in(context, "d_in", in.shape, type), d_weight(context, "d_weight", {12});
    zero(d_in);
    zero(d_weight);
    rms_norm(context, out, rrms, in, weight, 1e-3f);
    rms_norm_backward(context, d_in, d_weight, given("d_normed"), rrms, in, weight);
    check("normed", out);
    check("d_in", d_in);
    check("d_weight", d_weight);

    const Buffer gate = given("gate"), up = given("up"), d_up = given("d_gated");
    swiglu(context, out, gate, up);
    swiglu_backward(context, d_in, d_up, d_up, gate, up);
    check("gated", out);
    check("d_gate", d_in);
    check("d_up", d_up);

    const Buffer x = given("x"), d_x = given("d_rotated"), table = poisoned(context, {3, 8});
    const Buffer more = upload(context, std::vector{15}, {1});
    rope_table(context, table, {50, 8, 24, 1, 3}, {25, more.ints()});
    rope(context, x, table);
    rope_backward(context, d_x, table);
    check("rotated", x);
    check("d_x", d_x);
  });
}

DEVICE_TEST("every version of RMSNorm gives the reference's results") {
  for (const Shape& shape : matrices()) {
    INFO(to_string(shape));
    const int64_t rows = shape.sizes[0], width = shape.sizes[1];
    check_versions(rms_norm_versions(), width, [&](Context& on, RmsNorm* code, Inputs input) {
      const Buffer out = poisoned(on, shape, on.type()), rrms = poisoned(on, {rows});
      code(on, out, rrms, input(1, shape, 3), floats(on, 2, width), 0.01f);
      return Results{download(out), download(rrms)};
    });
    const auto backward = [&](Context& on, RmsNormBackward* code, Inputs input) {
      const Buffer d_in = input(3, shape), d_weight = floats(on, 4, width);
      code(on, d_in, d_weight, input(5, shape), floats(on, 6, rows), input(1, shape),
           floats(on, 2, width));
      return Results{download(d_in), download(d_weight)};
    };
    check_versions(rms_norm_backward_versions(), rows + width, backward);
  }
}

DEVICE_TEST("every version of RoPE gives the reference's results") {
  std::vector<Shape> shapes = {{2, 3, 3, 6}, {3, 3, 1, 16}, {1, 2, 9, 64}};
  if (!emulated()) shapes.push_back({3, 67, 5, 128});
  for (const Shape& shape : shapes) {
    INFO(to_string(shape));
    const Shape of_table{shape.sizes[1], shape.sizes[3]};
    const auto rotate = [&](Context& on, Rope* code, Inputs input) {
      const Buffer x = input(1, shape);
      code(on, x, floats(on, 2, of_table.count()).reshaped(of_table));
      return Results{download(x)};
    };
    check_versions(rope_versions(), 2, rotate);
    check_versions(rope_backward_versions(), 2, rotate);
  }
}

DEVICE_TEST("with RoPE a score depends on the distance alone, also a million tokens in") {
  Context context(settings(Kernels::plain));
  const auto score = [&](int query_at, int key_at) {
    std::vector<std::vector<float>> rotated;
    for (const int position : {query_at, key_at}) {
      const Buffer x = floats(context, rotated.size(), 64), table = poisoned(context, {1, 64});
      rope_table(context, table, {500'000}, {position});
      rope(context, x.reshaped({1, 1, 1, 64}), table);
      rotated.push_back(download(x));
    }
    double sum = 0;
    for (int i = 0; i < 64; ++i) sum += rotated[0][i] * rotated[1][i];
    return sum;
  };
  CHECK(std::abs(score(1'000'005, 1'000'000) - score(5, 0)) < 1e-5);
  CHECK(std::abs(score(6, 0) - score(5, 0)) > 1e-2);
}

DEVICE_TEST("every version of SwiGLU gives the reference's results, also far from zero") {
  for (const Shape& shape : matrices()) {
    INFO(to_string(shape));
    const float scale = shape.sizes[1] == 16 ? 120 : 4;
    check_versions(swiglu_versions(), 16, [&](Context& on, Swiglu* code, Inputs input) {
      const Buffer out = poisoned(on, shape, on.type());
      code(on, out, input(1, shape, scale), input(2, shape));
      return Results{download(out)};
    });
    const auto backward = [&](Context& on, SwigluBackward* code, Inputs input) {
      const Buffer d_gate = poisoned(on, shape, on.type()), d_up = input(3, shape);
      code(on, d_gate, d_up, d_up, input(1, shape, scale), input(2, shape));
      return Results{download(d_gate), download(d_up)};
    };
    check_versions(swiglu_backward_versions(), 16, backward);
  }
}

DEVICE_TEST("the tuned dropout_add, which a Llama does not fuse, gives the reference's results") {
  const Shape shape = emulated() ? Shape{2, 4, 6} : Shape{3, 40, 201};
  for (const float rate : {0.0f, 0.3f}) {
    check_versions(dropout_add_versions(), 2, [&](Context& on, DropoutAdd* code, Inputs input) {
      const Buffer stream = input(1, shape), alone = poisoned(on, shape, on.type());
      const Dropout dropout{rate, 7, nullptr, 2, 5};
      code(on, stream, stream, input(2, shape), {}, dropout);
      code(on, alone, {}, input(2, shape), {}, dropout);
      return Results{download(stream), download(alone)};
    });
  }
}

TEST_CASE("the operations refuse tensors of the wrong shape") {
  Context context;
  const Buffer x(context, "x", {1, 2, 1, 4}), odd(context, "odd", {1, 2, 1, 3});
  const Buffer table(context, "table", {2, 4});
  CHECK_THROWS_WITH(rope(context, odd, table), doctest::Contains("even head size"));
  CHECK_THROWS_WITH(rope(context, x, table.slice(0, 0, 1)), doctest::Contains("RoPE's table"));
  CHECK_THROWS_WITH(swiglu(context, x, x, odd), doctest::Contains("up"));
  CHECK_THROWS_WITH(rms_norm(context, table, table[0], table, table[0], 0),
                    doctest::Contains("rrms"));
}
