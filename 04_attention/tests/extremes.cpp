// Every version of attention at the edges: of floats, of grids, of 32 bits and of alignment.
#include <algorithm>
#include <cmath>

#include "04_attention/tests/problem.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Forward = Version<Attention>;
using Backward = Version<AttentionBackward>;

// Calls taken(context, forward, backward) for each version, with the backward pass of its name or
// null. Its problem must suit the tensor cores. It returns whether the version took that.
template <class Test>
void for_each_rung(const Test& taken) {
  for_each_version(attention_versions(), float_types, [&](Context& strict, const Forward& forward) {
    Settings loose = strict.settings();
    loose.nondeterministic = true;
    Context context(loose);
    const std::string name = forward.name;
    const bool must_take = !forward.accepts ||
                           (name == "tensor cores" && is_16_bit(context.type())) ||
                           (name == "Hopper" && context.hopper() && context.type() == Type::bf16);
    CHECK((taken(context, &forward, named(attention_backward_versions(), name)) || !must_take));
  });
}

bool finite(const std::vector<float>& values) {
  return std::all_of(values.begin(), values.end(), [](float x) { return std::isfinite(x); });
}

// One causal head of 8, as the last of many sequences that start `stride` elements apart. All the
// others are zeros. A sequence holds q, k, v and d_out, and then out, d_q, d_k and d_v.
void check_last_sequence(int64_t batch, int length, int64_t stride = 0) {
  const int64_t size = 8 * length;
  stride = std::max(stride, 8 * size);
  const int64_t last = (batch - 1) * stride;
  const double bytes = 4.0 * (last + 8 * size) + 2 * 4.0 * batch * length * length;
  if (device() == Device::gpu) need_gpu_gib(1 + int64_t(1.1 * bytes) / (1 << 30));

  const AttentionProblem problem = AttentionProblem{1, length, length, 1, 8}.filled(Type::bf16);
  for_each_rung([&](Context& context, const Forward* forward, const Backward* backward) {
    const Buffer all(context, "all sequences", {last + 8 * size}, context.type());
    const Buffer saved =
        poisoned(context, attention_saved_shape(context, batch, 1, length, length));
    const auto of_last = [&](int part) { return all.slice(0, last + part * size, size); };
    const auto of_all = [&](int part) {
      Tensor x(all.slice(0, part * size, size).data, {batch, length, 1, 8}, all.type, all.device);
      x.strides[0] = stride;
      return x;
    };
    const Qkv qkv{of_all(0), of_all(1), of_all(2)}, d_qkv{of_all(5), of_all(6), of_all(7)};
    const Tensor d_out = of_all(3), out = of_all(4);
    if (!forward->takes(context, out, saved, qkv, AttentionOptions{})) return false;
    if (backward && !backward->takes(context, d_qkv, d_out, out, saved, qkv, AttentionOptions{})) {
      backward = nullptr;
    }

    zero(all);
    int part = 0;
    for (const auto& values : {problem.q, problem.k, problem.v, problem.d_out}) {
      copy(of_last(part++), upload(context, values, {size}, all.type));
    }
    forward->code(context, out, saved, qkv, {});
    (backward ? backward->code : attention_backward)(context, d_qkv, d_out, out, saved, qkv, {});
    problem.check(
        {download(of_last(4)), download(of_last(5)), download(of_last(6)), download(of_last(7))},
        problem.reference(), context.type());
    return true;
  });
}

}  // namespace

DEVICE_TEST("scores of ten thousand either way give no NaN") {
  for_each_context(float_types, [](Context& context) {
    const int length = emulated() ? 5 : 70, head_size = emulated() ? 8 : 64;
    AttentionProblem problem = AttentionProblem{1, length, length, 1, head_size}.filled();
    const float size = std::sqrt(1e4f / std::sqrt(1.0f * head_size));
    std::fill(problem.q.begin(), problem.q.end(), size);
    // Key 3 alone scores +10,000, and all the others -10,000.
    std::fill(problem.k.begin(), problem.k.end(), -size);
    std::fill_n(&problem.k[3 * head_size], head_size, size);

    const AttentionResult result = problem.run(context);
    CHECK((finite(result.out) && finite(result.d_q) && finite(result.d_k) && finite(result.d_v)));
    const std::vector<float> last(result.out.end() - head_size, result.out.end());
    const std::vector<float> value(&problem.v[3 * head_size], &problem.v[4 * head_size]);
    CHECK_CLOSE(last, value, tolerance(context.type()));
  });
}

// The zeros that fill up a ragged tile score 0, which is then far above every real score.
DEVICE_TEST("a query may score every key at ten thousand, or every key at minus that") {
  for (const auto& sizes : {std::pair{2, 5}, {70, 70}, {128, 128}}) {
    const int queries = sizes.first, keys = sizes.second;
    if (emulated() && queries > 2) continue;
    AttentionProblem problem = AttentionProblem{1, queries, keys, 1, 16, false}.filled(Type::bf16);
    std::fill(problem.q.begin(), problem.q.end(), 0.0f);
    for (int i = 0; i < queries; ++i) problem.q[16 * i] = i % 2 ? 256 : -256;
    for (int j = 0; j < keys; ++j) problem.k[16 * j] = 160;
    const AttentionResult expected = problem.reference();

    for_each_rung([&](Context& context, const Forward* forward, const Backward* backward) {
      INFO(problem.describe());
      AttentionResult result = problem.run(context, forward, backward);
      if (result.out.empty()) result = problem.run(context, forward);
      if (result.out.empty()) return false;
      CHECK_CLOSE(result.out, expected.out, tolerance(context.type(), keys));
      CHECK((finite(result.d_q) && finite(result.d_k)));
      // The saved logarithm is about 10,240, so its last bit is worth 2^-10 of every weight.
      CHECK_CLOSE(result.d_v, expected.d_v, tolerance(context.type(), queries) + 0x1p-8);
      return true;
    });
  }
}

DEVICE_TEST("attention takes views that start at any element") {
  for_each_context(float_types, [](Context& context) {
    const int length = emulated() ? 3 : 129, head_size = emulated() ? 8 : 64;
    AttentionProblem problem =
        AttentionProblem{2, length, length, 2, head_size}.filled(context.type());
    const AttentionResult expected = problem.reference();
    for (const int shift : {1, 4}) {
      problem.shift = shift;
      problem.check(problem.run(context), expected, context.type());
    }
  });
}

DEVICE_TEST("attention takes views in which the heads come before the positions") {
  const int length = emulated() ? 3 : 129, head_size = emulated() ? 8 : 64;
  AttentionProblem problem = AttentionProblem{2, length, length, 2, head_size}.filled(Type::bf16);
  const AttentionResult expected = problem.reference();
  problem.heads_first = true;
  for_each_rung([&](Context& context, const Forward* forward, const Backward* backward) {
    const AttentionResult result = problem.run(context, forward, backward);
    if (!result.out.empty()) problem.check(result, expected, context.type());
    return !result.out.empty();
  });
}

TEST_CASE("attention on the CPU takes more than 65,535 sequences") {
  check_last_sequence(65'600, 2);
}

GPU_TEST("attention takes more sequences than a grid has rows") { check_last_sequence(65'600, 64); }

GPU_TEST("attention takes more than 2^31 scores") { check_last_sequence(32'770, 256); }

GPU_TEST("attention takes a sequence that starts after 2^31 elements") {
  check_last_sequence(3, 128, (1 << 30) + 64);
}

DEVICE_TEST("more tiles of queries than a grid has rows are taken, or refused with the limit") {
  Context context(settings(Kernels::fast));
  const int64_t queries = 65'535 * 64 + 1;
  const Buffer q(context, "q", {1, queries, 1, 1}), out = poisoned(context, q.shape);
  const Buffer key = upload(context, std::vector<float>{3}, {1, 1, 1, 1});
  zero(q);
  const auto attend = [&] { attention(context, out, {}, {q, key, key}, {}); };
  if (context.on_gpu()) {
    CHECK_THROWS_WITH(attend(), doctest::Contains("up to 4194240"));
  } else {
    attend();
    CHECK_CLOSE(download(out.slice(1, queries - 1, 1)), download(key), tolerance(Type::f32));
  }
}
