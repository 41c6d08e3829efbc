// Whatever the padding holds, the real tokens get what they get from ordinary padding.
#include <algorithm>
#include <cmath>

#include "04_attention/tests/problem.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Floats = std::vector<float>;

// Calls the test with contexts in which attention() and attention_backward() take each version in
// turn, unless it declines.
void for_each_as_the_best(const std::function<void(Context&)>& test) {
  const auto& forward = attention_versions();
  for_each_version(forward, float_types, [&](Context& strict, const auto& version) {
    Settings loose = strict.settings();
    loose.nondeterministic = true;
    Context context(loose);
    for (const auto* later = &version + 1; later <= &forward.rows.back(); ++later) {
      context.left_out.push_back(later);
      context.left_out.push_back(named(attention_backward_versions(), later->name));
    }
    test(context);
  });
}

// Fills the first sequence's positions from `first` up to `end`. Later sequences have no padding.
void fill(Floats& x, const AttentionProblem& problem, int first, int end, float value) {
  const int heads = &x == &problem.k || &x == &problem.v ? problem.kv_heads() : problem.heads;
  const int64_t width = int64_t{heads} * problem.head_size;
  std::fill(x.begin() + first * width, x.begin() + end * width, value);
}

// `spoilt` names the tensors whose padding holds garbage.
void check_padding(Context& context, const AttentionProblem& sizes, int real,
                   const std::string& spoilt, float garbage) {
  INFO(garbage, " in ", spoilt, " after ", real, " real queries");
  AttentionProblem problem = sizes.filled(context.type());
  fill(problem.d_out, problem, real, problem.queries, 0);
  AttentionResult expected = problem.reference();

  const int seen = AttentionOptions{problem.causal, {problem.offset}}.visible(real - 1, sizes.keys);
  for (const char name : spoilt) {
    if (name == 'q') fill(problem.q, problem, real, problem.queries, garbage);
    if (name != 'q') fill(name == 'k' ? problem.k : problem.v, problem, seen, sizes.keys, garbage);
  }
  AttentionResult actual = problem.run(context);
  for (Floats* out : {&actual.out, &expected.out}) fill(*out, problem, real, problem.queries, 0);
  problem.check(actual, expected, context.type());
}

}  // namespace

DEVICE_TEST("a NaN or an infinity in the padding reaches no real output and no gradient") {
  for_each_as_the_best([](Context& context) {
    const AttentionProblem small{2, 6, 6, 1, 8, true, 0, 0.2f};
    for (const char* spoilt : {"q", "k", "v"}) check_padding(context, small, 4, spoilt, NAN);
    AttentionProblem grouped = AttentionProblem{1, 4, 4, 4, small.head_size}.in_groups_of(2);
    grouped.offset_on_host = true;  // so that the version for Hopper takes it, and sums the groups
    check_padding(context, grouped, 3, "qkv", NAN);
    if (emulated()) return;

    for (const char* spoilt : {"q", "k", "v"}) check_padding(context, small, 5, spoilt, -INFINITY);
    check_padding(context, {1, 2, 9, 2, 8, true, 5}, 1, "qkv", NAN);
    check_padding(context, {2, 20, 35, 2, 40, false}, 13, "q", NAN);  // cross attention
    for (const int real : {37, 128, 149}) {
      check_padding(context, {2, 150, 150, 2, 64}, real, "qkv", NAN);
    }
    check_padding(context, {2, 150, 150, 2, 64, true, 0, 0.1f}, 100, "v", INFINITY);
  });
}

DEVICE_TEST("a NaN in a real token stays in all that depends on it") {
  for_each_as_the_best([](Context& context) {
    const int head_size = emulated() ? 8 : 64;
    AttentionProblem problem = AttentionProblem{1, 4, 4, 1, head_size}.filled(context.type());
    fill(problem.d_out, problem, 3, 4, 0);
    fill(problem.v, problem, 2, 3, NAN);
    const AttentionResult result = problem.run(context);
    CHECK(std::isfinite(result.out[head_size]));
    CHECK(std::isnan(result.out[2 * head_size]));
    CHECK(std::isnan(result.d_q[2 * head_size]));
    CHECK(std::isnan(result.d_k[0]));
  });
}
