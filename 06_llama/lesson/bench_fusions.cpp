// The ladders of the fused model's operations, on the shapes of SmolLM2-135M.
#include "02_lstm_cell/versions.hpp"
#include "06_llama/fast/versions.hpp"
#include "06_llama/lesson/parts.hpp"

namespace pop::llama_lesson {
namespace {

Problem problem_on(Context& context) {
  if (context.emulated()) return {context, 1, 4, 3, 48, 40};
  if (!context.on_gpu()) return {context, 1, 32, 9, 64, 1536};
  const bool roomy = context.properties().memory_bytes > int64_t{6} << 30;
  return {context, roomy ? 32 : 8, 1024, 9, 64, 1536};
}

// The job gets a Problem, and a function that takes the least work, the result and the arguments.
template <class Code, class Job>
void rungs_of(Lesson& lesson, const std::string& name, const Versions<Code>& versions,
              const Job& job) {
  const Type type = lesson.gpu() ? lesson.on(Path::gpu_fast)->type() : Type::f32;
  ladder(lesson, name, versions, type, smollm2_135m.width,
         [&](Context& context, const auto& version, Clock& clock) {
           std::vector<float> first;
           job(problem_on(context), [&](const Work& work, Tensor result, const auto&... arguments) {
             if (!version.takes(context, arguments...)) return;
             version.code(context, arguments...);
             first = samples({result});
             clock.time(work, [&] { version.code(context, arguments...); });
           });
           return first;
         });
}

void bench_norm(Lesson& lesson) {
  struct Tensors : Problem {
    Buffer sum = random({batch, length, width}), normed = random(sum.shape);
    Buffer stream = random(sum.shape), branch = random(sum.shape);
    Buffer rrms = random({batch, length}, Type::f32);
    Buffer weight = random({width}, Type::f32), d_weight = random({width}, Type::f32);
    Normed out{sum, normed, rrms};
    Work work{4.0 * sum.bytes()};
  };
  rungs_of(lesson, "Add and RMSNorm", add_rms_norm_versions(), [](Problem p, const auto& time) {
    const Tensors t{p};
    time(t.work, t.normed, t.out, t.stream, t.branch, t.weight, 1e-5f, Dropout{});
  });
  rungs_of(lesson, "Add and RMSNorm, backward", add_rms_norm_backward_versions(),
           [](Problem p, const auto& time) {
             const Tensors t{p};
             time(t.work, t.stream, t.stream, t.stream, t.d_weight, t.branch, t.out, t.weight,
                  Dropout{});
           });
}

void bench_rope(Lesson& lesson) {
  struct Tensors : Problem {
    int64_t kv_heads = heads / 3;
    Buffer packed = random({batch, length, (heads + 2 * kv_heads) * head_size});
    Buffer each = random({2, batch, length, heads, head_size});
    Buffer angles = random({length, head_size}, Type::f32);
    Qkv qkv = split_grouped_qkv(packed, heads, kv_heads);
  };
  rungs_of(lesson, "RoPE of q and k", norm_rope_versions(), [](Problem p, const auto& time) {
    const Tensors t{p};
    rope_table(p.context, t.angles, {}, {});
    const Work work{2.0 * (t.qkv.q.bytes() + t.qkv.k.bytes())};
    time(work, t.packed, t.qkv, t.qkv, HeadNorms{}, t.angles);
  });
  rungs_of(lesson, "RoPE and the groups' sums, backward", norm_rope_backward_versions(),
           [](Problem p, const auto& time) {
             const Tensors t{p};
             rope_table(p.context, t.angles, {}, {});
             const Work work{1.0 * t.qkv.q.bytes() + t.each.bytes() + t.packed.bytes()};
             time(work, t.packed, t.qkv, HeadNorms{}, Qkv{t.qkv.q, t.each[0], t.each[1]}, t.qkv,
                  HeadNorms{}, t.angles);
           });
}

void bench_swiglu(Lesson& lesson) {
  struct Tensors : Problem {
    Buffer x = random({tokens, width}), gate_up = random({2 * inner, width});
    Buffer hidden = random({tokens, 2 * inner}), down = random({width, inner});

    Work work(Tensor result, Tensor weight) const {
      return {1.0 * x.bytes() + hidden.bytes() + result.bytes(), 2.0 * tokens * weight.count(),
              tensor_core_limit(&context)};
    }
  };
  rungs_of(lesson, "Matmul and SwiGLU", linear_swiglu_versions(), [](Problem p, const auto& time) {
    const Tensors t{p};
    const Buffer gated = p.random({p.tokens, p.inner});
    time(t.work(gated, t.gate_up), gated, gated, t.hidden, t.x, t.gate_up);
  });
  rungs_of(lesson, "Matmul and SwiGLU, backward", linear_swiglu_backward_versions(),
           [](Problem p, const auto& time) {
             const Tensors t{p};
             const Buffer d_hidden = p.random(t.hidden.shape);
             time(t.work(d_hidden, t.down), d_hidden, d_hidden, t.x, t.hidden, t.down);
           });
}

}  // namespace

void bench_fusions(Lesson& lesson) {
  bench_norm(lesson);
  bench_rope(lesson);
  bench_swiglu(lesson);
}

}  // namespace pop::llama_lesson
