// This stage's kernels: held against the CPU's reference, timed together, and one by one in
// `bench`.
#include "05_gpt_mini/lesson/one_step.hpp"
#include "06_llama/fast/lean_llama.hpp"
#include "06_llama/lesson/parts.hpp"

namespace pop::llama_lesson {
namespace {

Problem small_problem(Context& context) { return {context, 2, 3, 3, 16, 40}; }

// The sizes of SmolLM2-135M.
Problem large_problem(Context& context, int64_t sequences) {
  return context.emulated() ? small_problem(context)
                            : Problem{context, sequences, 1024, 9, 64, 1536};
}

struct NormProblem : Problem {
  Buffer in = random({tokens, width}), out = random(in.shape), d_in = random(in.shape);
  Buffer weight = random({width}, Type::f32), d_weight = random({width}, Type::f32);
  Buffer rrms = random({tokens}, Type::f32);

  void forward(RmsNorm* code = rms_norm) { code(context, out, rrms, in, weight, 1e-5f); }
  void backward(RmsNormBackward* code = rms_norm_backward) {
    code(context, d_in, d_weight, out, rrms, in, weight);  // with `out` for its own gradient
  }
  Work work(int passes, int flops) const {
    return {1.0 * passes * in.bytes(), 1.0 * flops * in.count()};
  }
};

struct RopeProblem : Problem {
  Buffer x = random({batch, length, heads, head_size});
  Buffer table = [this] {
    Buffer angles(context, "RoPE's table", {length, head_size});
    rope_table(context, angles, {}, {});
    return angles;
  }();

  void run(Rope* code = rope) { code(context, x, table); }
  Work work() const { return {2.0 * x.bytes() + table.bytes(), 3.0 * x.count()}; }
};

struct SwigluProblem : Problem {
  Buffer gate = random({tokens, inner}), up = random(gate.shape), out = random(gate.shape);

  void forward(Swiglu* code = swiglu) { code(context, out, gate, up); }
  Work work(int passes, int flops) const {
    return {1.0 * passes * up.bytes(), 1.0 * flops * up.count()};
  }
};

// The embedding's gradient is the last that backward computes, so it has passed through every
// kernel of the model, forward and backward.
void check_whole_step(Lesson& lesson) {
  constexpr int vocabulary = 23, length = 5;
  LlamaConfig tiny{vocabulary, length, 2, 2, 1, 8, 16, 48};
  tiny.tied = false;
  tiny.dropout = 0.1f;
  const Random random(lesson.context().seed());
  lesson.check("a whole Llama, forward and backward", 4096, [&](Context& context) {
    const std::unique_ptr<Llama> model = make_llama(context, tiny);
    Arena arena(context);
    const Buffer ids = one_step(context, arena, *model, random);
    const Buffer d_embedded(context, "the gradient of each id's row", {ids.count(), tiny.width});
    lookup(context, d_embedded, model->parameters["model.embed_tokens.weight"].gradient,
           ids.flat());
    return download(d_embedded);
  });
}

}  // namespace

// The whole step comes first: after an edit of the model, that is where tuned code steps aside.
void check_kernels(Lesson& lesson) {
  check_whole_step(lesson);
  lesson.check("RMSNorm and its backward pass", 48, [](Context& context) {
    NormProblem p{small_problem(context)};
    p.forward();
    p.backward();
    return samples({p.out, p.d_in});
  });
  lesson.check("RoPE", 2, [](Context& context) {
    RopeProblem p{small_problem(context)};
    p.run();
    return samples({p.x});
  });
  lesson.check("SwiGLU", 16, [](Context& context) {
    SwigluProblem p{small_problem(context)};
    p.forward();
    return samples({p.out});
  });
}

void time_the_operations(Lesson& lesson) {
  lesson.time("RMSNorm, RoPE and SwiGLU, on 2,048 tokens of SmolLM2's size",
              [](Context& context, Clock& clock) {
                NormProblem norm{large_problem(context, 2)};
                RopeProblem turn{large_problem(context, 2)};
                SwigluProblem gate{large_problem(context, 2)};
                Work work;
                for (const Work& part : {norm.work(2, 4), turn.work(), gate.work(3, 5)}) {
                  work.bytes += part.bytes;
                  work.flops += part.flops;
                }
                const auto all_three = [&] {
                  norm.forward();
                  turn.run();
                  gate.forward();
                };
                clock.time(work, all_three, {norm.in, turn.x, gate.gate, gate.up},
                           {norm.out, turn.x, gate.out});
              });
}

void bench_parts(Lesson& lesson) {
  const Type type = lesson.gpu() ? lesson.on(Path::gpu_fast)->type() : Type::f32;
  const auto problem = [](Context& context) {
    return large_problem(context, context.on_gpu() ? 16 : 2);
  };
  ladder(lesson, "RMSNorm", rms_norm_versions(), type, 576,
         [&](Context& context, const auto& version, Clock& clock) {
           NormProblem p{problem(context)};
           clock.time(p.work(2, 4), [&] { p.forward(version.code); });
           return samples({p.out});
         });
  ladder(lesson, "RMSNorm, backward", rms_norm_backward_versions(), type, 576,
         [&](Context& context, const auto& version, Clock& clock) {
           NormProblem p{problem(context)};
           p.forward();
           p.backward(version.code);
           const std::vector<float> result = samples({p.d_in});
           clock.time(p.work(4, 10), [&] { p.backward(version.code); });
           return result;
         });
  ladder(lesson, "RoPE", rope_versions(), type, 2,
         [&](Context& context, const auto& version, Clock& clock) {
           RopeProblem p{problem(context)};
           p.run(version.code);
           const std::vector<float> result = samples({p.x});
           clock.time(p.work(), [&] { p.run(version.code); });
           return result;
         });
  ladder(lesson, "SwiGLU", swiglu_versions(), type, 16,
         [&](Context& context, const auto& version, Clock& clock) {
           SwigluProblem p{problem(context)};
           clock.time(p.work(3, 5), [&] { p.forward(version.code); });
           return samples({p.out});
         });
  ladder(lesson, "SwiGLU, backward", swiglu_backward_versions(), type, 16,
         [&](Context& context, const auto& version, Clock& clock) {
           SwigluProblem p{problem(context)};
           const Buffer d_gate = p.random(p.up.shape), d_up = p.random(p.up.shape);
           clock.time(p.work(5, 10),
                      [&] { version.code(context, d_gate, d_up, p.out, p.gate, p.up); });
           return samples({d_gate, d_up});
         });
  lesson.say("  The shapes are SmolLM2's: 2,048 tokens on the CPU, and 16,384 on a GPU, where the ",
             "tuned kernels take ", type, ".");
}

}  // namespace pop::llama_lesson
