// What only the tensor-core versions of attention can get wrong.
#include "04_attention/tests/problem.hpp"
#include "04_attention/versions.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

// Each rung that this GPU has must take the problem, match the reference, and repeat its bits.
void check_rungs_in(Type type, const AttentionProblem& sizes) {
  const OlderGpu t4(type == Type::f16 ? 75 : 90);
  Context context(settings(Kernels::fast, precision_of(type)));
  AttentionProblem problem = sizes.filled(type);
  problem.offset_on_host = true;
  const AttentionResult expected = problem.reference();
  const auto check = [&](const char* name) {
    const auto& forward = *named(attention_versions(), name);
    const auto& backward = *named(attention_backward_versions(), name);
    if (!forward.code) return;  // Hopper's files are left out of a build for other GPUs
    INFO(concat(forward.name, ", ", type), ", ", problem.describe());
    const AttentionResult first = problem.run(context, &forward, &backward);
    REQUIRE(!first.out.empty());
    problem.check(first, expected, type);
    if (emulated()) return;
    const AttentionResult second = problem.run(context, &forward, &backward);
    CHECK((first.out == second.out && first.d_q == second.d_q && first.d_k == second.d_k &&
           first.d_v == second.d_v));
  };
  check("tensor cores");
  if (context.hopper() && type == Type::bf16 && problem.head_size <= 64) check("Hopper");
}

void check_rungs(const AttentionProblem& sizes) {
  for (const Type type : {Type::bf16, Type::f16}) {
    if (has_type(type)) check_rungs_in(type, sizes);
  }
}

void check_under_load(Context& context) {
  constexpr int batch = 16, length = 256, heads = 24, width = 64 * heads, runs = 30;
  const auto random = [&](uint64_t seed, int64_t columns) {
    return upload(context, random_values(seed, batch * length * columns), {batch, length, columns},
                  context.type());
  };
  const Buffer packed = random(1, 3 * width), d_merged = random(2, width);
  const Buffer results(context, "out and the gradient", {batch, length, 4 * width}, context.type());
  const Buffer saved(context, "saved", {batch, heads, length});
  const Qkv qkv = split_qkv(packed, heads),
            d_qkv = split_qkv(results.slice(2, 0, 3 * width), heads);
  const Tensor out = split_heads(results.slice(2, 3 * width, width), heads);

  std::vector<char> first, bytes(results.bytes());
  int differing = 0;
  for (int run = 0; run < runs; ++run) {
    poison(results);
    attention(context, out, saved, qkv, {});
    attention_backward(context, d_qkv, split_heads(d_merged, heads), out, saved, qkv, {});
    copy({bytes.data(), results.shape, context.type(), Device::cpu}, results);
    if (run == 0) first = bytes;
    differing += bytes != first;
  }
  CHECK(differing == 0);
}

}  // namespace

KERNEL_TEST("attention on tensor cores pads any head size that is a multiple of 8") {
  for (const int head_size : {8, 32, 40, 64, 80, 96, 128}) {
    const int few = emulated() ? 1 : 2;
    check_rungs(AttentionProblem{few, 81, 81, few, head_size, true, 0, 0.1f});
  }
}

KERNEL_TEST("attention on tensor cores takes a diagonal that cuts its tiles anywhere") {
  for (const int offset : {-130, -64, -1, 1, 15, 63, 64, 150, 500}) {
    check_rungs(
        AttentionProblem{1, 140, 330, emulated() ? 1 : 2, emulated() ? 16 : 64, true, offset});
  }
}

KERNEL_TEST("attention on tensor cores takes grouped heads") {
  if (emulated()) return check_rungs(AttentionProblem{2, 70, 70, 4, 8}.in_groups_of(2));
  for (const int group : {2, 3, 6}) {
    const AttentionProblem sizes{3, 200, 200, 6, 64, true, 0, 0.1f};
    check_rungs(sizes.in_groups_of(group));
  }
  check_rungs(AttentionProblem{2, 70, 140, 4, 128, false}.in_groups_of(2));
}

KERNEL_TEST("without dropout, the version for Hopper sums d_k and d_v over each group itself") {
  Context context(bf16_settings());
  if (!context.hopper() || !named(attention_versions(), "Hopper")->code) skip("it needs Hopper");
  const Buffer q(context, "q", {1, 9, 6, 8}, Type::bf16), k(context, "k", {1, 9, 2, 8}, Type::bf16);
  AttentionOptions options;
  CHECK(backward_sums_groups(context, {q, k, k}, q, q, {}, {q, k, k}, options));
  options.dropout.rate = 0.1f;
  CHECK_FALSE(backward_sums_groups(context, {q, k, k}, q, q, {}, {q, k, k}, options));

  std::vector<AttentionProblem> problems = {{1, 130, 130, 6, 8}};
  if (!emulated()) {
    problems.insert(problems.end(),
                    {{3, 900, 900, 6, 64}, {70, 130, 130, 6, 8}, {2, 70, 200, 6, 16, false}});
  }
  for (const AttentionProblem& sizes : problems) {
    for (const int group : {3, 2, 6}) {
      AttentionProblem problem = sizes.in_groups_of(group).filled(Type::bf16);
      problem.offset_on_host = true;
      INFO(problem.describe());
      const AttentionResult first = problem.run(context);

      // d_q does not depend on who sums, so it must have the bits that it has head by head.
      AttentionResult expected = problem.reference();
      expected.d_q =
          problem.run(context, nullptr, named(attention_backward_versions(), "Hopper")).d_q;
      CHECK(first.d_q == expected.d_q);
      problem.check(first, expected, Type::bf16);
      if (emulated()) break;
      CHECK(problem.run(context).d_k == first.d_k);
    }
  }
}

KERNEL_TEST("attention on tensor cores goes round its ring, and through several jobs in a block") {
  if (emulated()) {
    check_rungs(AttentionProblem{1, 400, 400, 1, 8, true, 0, 0.2f});
    check_rungs(AttentionProblem{1, 3, 710, 1, 8, false});
    check_rungs(AttentionProblem{1, 710, 3, 1, 8, false});
    return check_rungs(AttentionProblem{3, 3, 3, 3, 8});
  }
  check_rungs(AttentionProblem{1, 900, 900, 1, 16});
  check_rungs(AttentionProblem{1, 200, 850, 1, 16, false, 0, 0.2f});
  check_rungs(AttentionProblem{30, 130, 130, 10, 8});
}

// A race with a copy shows only while the GPU's memory is busy, and then seldom.
GPU_TEST("attention on tensor cores repeats its bits with the GPU under load") {
  for_each_context({Type::bf16, Type::f16}, check_under_load);
}

KERNEL_TEST("the lazy maximum rises when a later tile has far larger scores") {
  // The first column adds 96 to the scores of the middle keys, and e^96 overflows. Or it adds 12,
  // which is too much only for f16. The other keys fill the tile that a kernel takes first, from
  // whichever end it starts.
  for (const float first_column : {32.0f, 4.0f}) {
    AttentionProblem problem =
        AttentionProblem{1, emulated() ? 6 : 70, 256, 1, 64, false}.filled(Type::bf16);
    for (int i = 0; i < problem.queries; ++i) problem.q[i * 64] = i % 3 == 0 ? 0 : first_column;
    for (int j = 0; j < problem.keys; ++j) problem.k[j * 64] = j >= 100 && j < 180 ? 0 : -24;
    const std::vector<float> expected = problem.reference().out;
    for_each_context({Type::bf16, Type::f16}, [&](Context& context) {
      CHECK_CLOSE(problem.run(context).out, expected, tolerance(context.type(), 256));
    });
  }
}

KERNEL_TEST("attention on tensor cores declines what it cannot take") {
  Context context(bf16_settings());
  const Buffer wide(context, "x", {1, 9, 2, 144}, Type::bf16), floats(context, "x", {1, 9, 2, 64});
  const auto takes = [&](Accepts<Attention>* accepts, Tensor all,
                         const AttentionOptions& options = {}) {
    return accepts(context, all, {}, {all, all, all}, options);
  };
  CHECK(takes(fast::mma_accepts, wide.slice(3, 8, 64)));
  CHECK(!takes(fast::mma_accepts, wide.slice(3, 4, 64)));  // rows start at 8 bytes, not 16
  CHECK(!takes(fast::mma_accepts, wide.slice(3, 0, 60)));
  CHECK(!takes(fast::mma_accepts, wide));
  CHECK(!takes(fast::mma_accepts, floats));
  const Tensor x = wide.slice(3, 0, 64);
  CHECK(fast::mma_accepts_backward(context, {x, x, x}, x, x, {}, {x, x, x}, {}));
  CHECK(
      !fast::mma_accepts_backward(context, {x, wide.slice(3, 4, 64), x}, x, x, {}, {x, x, x}, {}));

  Tensor in_f16 = x;
  in_f16.type = Type::f16;
  CHECK(takes(fast::mma_accepts, in_f16));
  CHECK(!takes(fast::hopper_accepts, in_f16));

  const Buffer position = upload(context, std::vector<int>{0}, {1});
  CHECK(takes(fast::hopper_accepts, wide.slice(3, 0, 64)) == context.hopper());
  CHECK(!takes(fast::hopper_accepts, wide.slice(3, 0, 128)));
  CHECK(!takes(fast::hopper_accepts, wide.slice(3, 0, 64), {true, {0, position.ints()}}));
  CHECK(!takes(fast::hopper_accepts, wide.slice(3, 0, 64), {true, {-9}}));  // no key is seen
}
