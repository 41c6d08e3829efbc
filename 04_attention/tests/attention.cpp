// Every version of attention against the reference.
#include <cmath>

#include "04_attention/tests/problem.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

std::vector<AttentionProblem> problems() {
  // batch, queries, keys, heads, head size, causal, offset, dropout
  std::vector<AttentionProblem> list = {
      {1, 1, 1, 1, 1},
      {2, 7, 7, 2, 3, true, 0, 0.3f},
      {1, 67, 67, 1, 3},
      {1, 5, 66, 1, 2, false, 0, 0.1f},  // cross attention
      {1, 1, 19, 2, 5, true, 11},        // a step of decoding from a cache that is partly filled
      {1, 6, 6, 1, 4, true, -2},         // two queries that see nothing
      {1, 3, 4, 1, 67, true, 1},
      AttentionProblem{2, 5, 5, 6, 3, true, 0, 0.3f}.in_groups_of(3),
      AttentionProblem{1, 1, 9, 4, 2, true, 5}.in_groups_of(2),
  };
  if (emulated()) return list;
  list.insert(list.end(), {
                              {3, 35, 79, 2, 19, false},
                              {1, 129, 65, 3, 33, false, 0, 0.5f},
                              {2, 129, 129, 2, 64},
                              {2, 150, 150, 1, 64, true, 0, 0.2f},
                              {1, 70, 200, 2, 64, true, 101},
                              {1, 70, 70, 1, 64, true, -66},
                              {1, 65, 131, 2, 64, false},
                              {2, 1, 300, 3, 64, true, 257},
                              {1, 2, 300, 2, 64, true, 100, 0.2f},
                              {2, 64, 64, 4, 32, true, 0, 0.1f},
                              {1, 100, 100, 1, 128},
                              {1, 9, 9, 1, 300},
                              AttentionProblem{2, 150, 150, 6, 64}.in_groups_of(2),
                              AttentionProblem{2, 65, 131, 4, 32, false, 0, 0.1f}.in_groups_of(4),
                              AttentionProblem{2, 1, 700, 6, 64, true, 650}.in_groups_of(3),
                              AttentionProblem{1, 1, 21, 4, 48, true, 18}.in_groups_of(2),
                              AttentionProblem{1, 1, 5, 2, 16, true, -1}.in_groups_of(2),
                          });
  return list;
}

// Calls run(problem) for all problems. It returns a result, or nothing if its version declines.
template <class Run>
void check_all_problems(Context& context, bool may_decline, const Run& run) {
  int taken = 0;
  for (const AttentionProblem& sizes : problems()) {
    const AttentionProblem problem = sizes.filled(context.type());
    const AttentionResult result = run(problem);
    if (result.out.empty()) continue;
    problem.check(result, problem.reference(), context.type());
    ++taken;
  }
  // Only a tuned GPU version may be for another type or GPU altogether.
  if (!context.on_gpu() || !may_decline) CHECK(taken > 0);
}

}  // namespace

DEVICE_TEST("every forward version of attention matches the reference") {
  for_each_version(attention_versions(), float_types, [](Context& context, const auto& version) {
    check_all_problems(context, version.accepts,
                       [&](const auto& problem) { return problem.run(context, &version); });
  });
}

DEVICE_TEST("every backward version of attention matches the reference") {
  for_each_version(attention_backward_versions(), float_types,
                   [](Context& context, const auto& version) {
                     check_all_problems(context, version.accepts, [&](const auto& problem) {
                       return problem.run(context, nullptr, &version);
                     });
                   });
}

GPU_TEST("attention takes every problem on every GPU, and repeats bit for bit") {
  for_each_context(float_types, [](Context& context) {
    for (const AttentionProblem& sizes : problems()) {
      const AttentionProblem problem = sizes.filled(context.type());
      const AttentionResult first = problem.run(context), second = problem.run(context);
      problem.check(first, problem.reference(), context.type());
      CHECK((first.out == second.out && first.d_q == second.d_q && first.d_k == second.d_k &&
             first.d_v == second.d_v));
    }
  });
}

TEST_CASE("attention refuses heads that cannot form equal groups") {
  Context host;
  const Buffer q(host, "q", {1, 2, 6, 4});
  for (const int kv_heads : {0, 4, 12}) {
    const Buffer k(host, "k", {1, 2, kv_heads, 4});
    CHECK_THROWS_WITH(attention(host, q, {}, {q, k, k}, {}), doctest::Contains("equal groups"));
  }
}

DEVICE_TEST("a NaN in a key that is seen reaches the result") {
  for_each_context(float_types, [](Context& context) {
    AttentionProblem problem = AttentionProblem{1, 4, 4, 1, emulated() ? 8 : 64}.filled();
    problem.k.back() = NAN;
    CHECK(std::isnan(problem.run(context).out.back()));
  });
}

DEVICE_TEST("attention needs nothing saved if no backward pass follows") {
  for_each_context(float_types, [](Context& context) {
    const Type type = context.type();
    const int width = emulated() ? 16 : 128;
    const std::vector<float> values = random_values(5, 2 * 9 * 3 * width, type);
    const auto forward = [&](Context& on) {
      const Buffer packed = upload(on, values, {2, 9, 3 * width}, on.type());
      const Buffer out = poisoned(on, {2, 9, width}, on.type());
      attention(on, split_heads(out, 2), {}, split_qkv(packed, 2), {});
      return download(out);
    };
    Context host;
    CHECK_CLOSE(forward(context), forward(host), tolerance(type, width));
  });
}

DEVICE_TEST("with no keys at all, attention and its gradient are zero") {
  for_each_context(float_types, [](Context& context) {
    const AttentionResult result = AttentionProblem{1, 3, 0, 1, 8, false}.filled().run(context);
    CHECK(result.out == std::vector<float>(24, 0));
    CHECK(result.d_q == std::vector<float>(24, 0));
  });
}

DEVICE_TEST("with no queries at all, the gradient of keys and values is zero") {
  for_each_context(float_types, [](Context& context) {
    const AttentionResult result = AttentionProblem{1, 0, 3, 1, 8, false}.filled().run(context);
    CHECK(result.d_k == std::vector<float>(24, 0));
    CHECK(result.d_v == std::vector<float>(24, 0));
  });
}

TEST_CASE("the tuned CPU attention gives the same bits with any number of threads") {
  Context context({Device::cpu, Kernels::fast});
  const AttentionProblem problem = AttentionProblem{1, 70, 70, 5, 24, true, 0, 0.1f}.filled();
  const int threads = cpu_threads();
  set_cpu_threads(1);
  const AttentionResult one = problem.run(context);
  set_cpu_threads(3);
  const AttentionResult three = problem.run(context);
  set_cpu_threads(threads);
  CHECK((one.out == three.out && one.d_q == three.d_q && one.d_k == three.d_k &&
         one.d_v == three.d_v));
}
