// Checks every path against the reference, and times them.
#include "02_lstm_cell/versions.hpp"
#include "04_attention/lesson/parts.hpp"
#include "04_attention/versions.hpp"
#include "common/bf16.hpp"

namespace pop::attending {
namespace {

// Numbers that bf16 holds exactly, so that every path starts from the same ones.
Buffer random_tensor(Context& context, int stream, Shape shape, Type type) {
  std::vector<float> values = Random(context.seed()).stream(stream).uniforms(shape.count(), -2, 2);
  for (float& value : values) value = from_bf16(to_bf16(value));
  return upload(context, values, shape, type);
}

Buffer poisoned(Context& context, Shape shape, Type type) {
  Buffer buffer(context, "a result of attention", shape, type);
  poison(buffer);
  return buffer;
}

void check_attention(Lesson& lesson, const std::string& name, const AttentionSizes& n,
                     const AttentionOptions& options) {
  lesson.check(name, 4 * (n.keys + n.head_size), [&](Context& context) {
    const Problem problem(context, n, context.type(), options);
    problem.forward();
    problem.backward();
    return samples({problem.out, problem.d_q, problem.d_k, problem.d_v}, INT64_MAX);
  });
}

}  // namespace

Problem::Problem(Context& context, const AttentionSizes& n, Type type,
                 const AttentionOptions& options)
    : q(random_tensor(context, 0, {n.batch, n.queries, n.heads, n.head_size}, type)),
      k(random_tensor(context, 1, {n.batch, n.keys, n.heads, n.head_size}, type)),
      v(random_tensor(context, 2, k.shape, type)),
      d_out(random_tensor(context, 3, q.shape, type)),
      out(poisoned(context, q.shape, type)),
      saved(context, "what attention saves",
            attention_saved_shape(context, n.batch, n.heads, n.queries, n.keys)),
      d_q(poisoned(context, q.shape, type)),
      d_k(poisoned(context, k.shape, type)),
      d_v(poisoned(context, k.shape, type)),
      context_(context),
      options_(options) {}

void Problem::forward() const { attention(context_, out, saved, {q, k, v}, options_); }

void Problem::backward() const {
  attention_backward(context_, {d_q, d_k, d_v}, d_out, out, saved, {q, k, v}, options_);
}

Work Problem::work() const {
  const Work forward = attention_work({q, k, v}, options_);
  const Work backward = attention_backward_work({q, k, v}, options_);
  return {forward.bytes + backward.bytes, forward.flops + backward.flops};
}

void check_kernels(Lesson& lesson) {
  // Sizes are batch, queries, keys, heads and head size. 67 is a whole tile and a ragged one.
  const bool small = lesson.emulated();
  AttentionOptions causal, full;
  causal.dropout = {0.1f, lesson.context().seed()};
  full.causal = false;
  check_attention(lesson, "causal attention with dropout, and its gradients",
                  small ? AttentionSizes{1, 67, 67, 1, 3} : AttentionSizes{3, 131, 131, 2, 64},
                  causal);
  check_attention(lesson, "cross attention and its gradients",
                  small ? AttentionSizes{2, 3, 7, 2, 5} : AttentionSizes{3, 35, 79, 2, 19}, full);

  lesson.check("positions and their gradient", 3, [](Context& context) {
    const Buffer x = random_tensor(context, 0, {3, 7, 20}, context.type());
    const Buffer table = poisoned(context, {9, 20}, Type::f32);
    const Buffer d_table = random_tensor(context, 1, table.shape, Type::f32);
    add_positions_backward(context, d_table, x);
    sinusoidal_positions(context, table);
    add_positions(context, x, table, {2});
    return samples({x, d_table});
  });
}

void time_kernels(Lesson& lesson) {
  lesson.time("Causal attention, forward and backward", [](Context& context, Clock& clock) {
    const AttentionSizes n =
        context.emulated() ? AttentionSizes{1, 16, 16, 1, 32} : AttentionSizes{8, 256, 256, 6, 64};
    const Problem p(context, n, context.type(), {});
    const auto job = [&] {
      p.forward();
      p.backward();
    };
    Work work = p.work();
    work.flops_limit = tensor_core_limit(&context);
    clock.time(work, job, {p.q, p.k, p.v, p.d_out}, {p.out, p.d_q, p.d_k, p.d_v});
  });
}

}  // namespace pop::attending
