// The reference itself: against PyTorch, against finite differences, and against what attention
// means.
#include <cmath>
#include <numeric>

#include "04_attention/tests/problem.hpp"
#include "04_attention/versions.hpp"

using namespace pop;
using namespace pop::testing;

TEST_CASE("attention and its gradients match PyTorch") {
  const Golden golden("04_attention", "attention");
  for (const std::string kind : {"causal", "full", "cross", "cached"}) {
    const Shape q = golden.shape(kind + ".q");
    const int queries = q.sizes[1], keys = golden.shape(kind + ".k").sizes[1];
    AttentionProblem problem{int(q.sizes[0]), queries, keys, int(q.sizes[2]), int(q.sizes[3])};
    problem.causal = kind == "causal" || kind == "cached";
    problem.offset = keys - queries;
    const auto array = [&](const char* name) { return golden.floats(kind + "." + name); };
    problem.q = array("q"), problem.k = array("k"), problem.v = array("v");
    problem.d_out = array("d_out");
    problem.check(problem.reference(), {array("out"), array("d_q"), array("d_k"), array("d_v")},
                  Type::f32);
  }
}

TEST_CASE("attention's gradients match finite differences") {
  for (const AttentionProblem& sizes :
       {AttentionProblem{2, 4, 4, 2, 3}, AttentionProblem{1, 3, 5, 2, 3, false},
        AttentionProblem{1, 3, 5, 1, 4, true, 2, 0.4f}}) {
    AttentionProblem problem = sizes.filled();
    INFO(problem.describe());
    const auto loss = [&] {
      const std::vector<float> out = problem.reference().out;
      return std::inner_product(out.begin(), out.end(), problem.d_out.begin(), 0.0);
    };
    const AttentionResult result = problem.reference();
    CHECK_CLOSE(result.d_q, finite_differences(problem.q, loss), 1e-3);
    CHECK_CLOSE(result.d_k, finite_differences(problem.k, loss), 1e-3);
    CHECK_CLOSE(result.d_v, finite_differences(problem.v, loss), 1e-3);
  }
}

TEST_CASE("the book's worked example comes out as printed") {
  AttentionProblem problem{1, 1, 3, 1, 4, false};
  problem.q = {2, 0, 0, 0};
  problem.k = {2, 0, 0, 0, 0, 2, 0, 0, 1, 1, 0, 0};
  problem.v = {10, 0, 0, 0, 0, 10, 0, 0, 5, 5, 0, 0};
  problem.d_out = {1, 0, 0, 0};
  const AttentionResult result = problem.reference();
  CHECK_CLOSE(result.out, (std::vector<float>{7.876, 2.124, 0, 0}), 1e-3);
  CHECK_CLOSE(result.d_q, (std::vector<float>{1.061, -1.061, 0, 0}), 1e-3);
  CHECK_CLOSE(result.d_k, (std::vector<float>{1.413, 0, 0, 0, -0.709, 0, 0, 0, -0.704, 0, 0, 0}),
              1e-3);
}

TEST_CASE("causal attention does not look ahead, and full attention does") {
  for (const bool causal : {true, false}) {
    AttentionProblem problem = AttentionProblem{1, 5, 5, 1, 1, causal}.filled();
    const std::vector<float> before = problem.reference().out;
    problem.k[3] += 1, problem.v[3] += 1;
    const std::vector<float> after = problem.reference().out;
    for (int i = 0; i < 5; ++i) CHECK((before[i] == after[i]) == (causal && i < 3));
  }
}

TEST_CASE("decoding one query at a time from a cache gives what the whole sequence gives") {
  const AttentionProblem whole = AttentionProblem{1, 6, 6, 2, 3}.filled();
  const std::vector<float> expected = whole.reference().out;
  std::vector<float> decoded;
  for (int t = 0; t < 6; ++t) {
    AttentionProblem step = whole;
    step.queries = 1, step.offset = t;
    step.q = step.d_out = {whole.q.begin() + 6 * t, whole.q.begin() + 6 * (t + 1)};
    for (const float value : step.reference().out) decoded.push_back(value);
  }
  CHECK(decoded == expected);
}

TEST_CASE("a sequence gets the same dropout however the batch is split") {
  const AttentionProblem both = AttentionProblem{2, 8, 8, 1, 2, true, 0, 0.5f}.filled();
  AttentionProblem second = both;
  second.batch = 1;
  for (auto* values : {&second.q, &second.k, &second.v, &second.d_out}) {
    values->erase(values->begin(), values->begin() + 16);
  }
  const std::vector<float> out = both.reference().out, expected(out.begin() + 16, out.end());
  CHECK(second.reference().out != expected);
  second.first_sequence = 1;
  CHECK(second.reference().out == expected);
}

DEVICE_TEST("an attention map has rows that sum to one, and zeros for the future") {
  Context context(settings(Kernels::plain));
  const Buffer packed = upload(context, random_values(1, 4 * 18), {1, 4, 18});
  const std::vector<float> maps = download(attention_maps(split_qkv(packed, 2)));
  REQUIRE(maps.size() == 2 * 4 * 4);
  for (int row = 0; row < 8; ++row) {
    const float* p = &maps[row * 4];
    CHECK(p[0] + p[1] + p[2] + p[3] == doctest::Approx(1));
    for (int j = 0; j < 4; ++j) CHECK((p[j] > 0) == (j <= row % 4));
  }
}

TEST_CASE("attention refuses what does not fit, and says why") {
  Context host;
  const Buffer packed(host, "qkv", {1, 4, 18}), y(host, "y", {1, 4, 6});
  const Qkv qkv = split_qkv(packed, 2);
  const Tensor out = split_heads(y, 2);
  using doctest::Contains;
  CHECK_THROWS_WITH_AS(split_qkv(packed, 4), Contains("4 equal heads"), InputError);
  CHECK_THROWS_WITH(attention(host, split_heads(y, 3), {}, qkv, {}), Contains("out should have"));
  CHECK_THROWS_WITH(attention(host, out, y, qkv, {}), Contains("saved should have"));
  CHECK_THROWS_WITH(attention(host, out, {}, {qkv.q, qkv.k, qkv.v.slice(1, 0, 3)}, {}),
                    Contains("v should have"));
  CHECK_THROWS_WITH(attention_backward(host, qkv, out, out, {}, qkv, {}), Contains("saved"));
  for (const int offset : {INT32_MAX, INT32_MIN}) {
    CHECK_THROWS_WITH(attention(host, out, {}, qkv, {true, {offset}}), Contains("an offset of"));
  }
  for (const float rate : {-0.1f, 1.0f, NAN}) {
    CHECK_THROWS_WITH_AS(attention(host, out, {}, qkv, {true, {}, {rate}}), Contains("dropout"),
                         InputError);
  }
}
