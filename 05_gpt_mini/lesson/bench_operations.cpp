// The ladders of the norm and the MLP, on the shapes of GPT-2 124M.
#include <optional>

#include "02_lstm_cell/versions.hpp"
#include "05_gpt_mini/lesson/parts.hpp"
#include "05_gpt_mini/lesson/problems.hpp"
#include "common/support/cli/ladder.hpp"

namespace pop::gpt_lesson {
namespace {

constexpr int64_t gpt2_width = 768;

// Batch, length and width.
Shape shape_on(const Context& context, int64_t cpu_length) {
  if (context.emulated()) return {1, 16, 32};  // fp8 takes multiples of 16
  if (!context.on_gpu()) return {1, cpu_length, gpt2_width};
  const bool roomy = context.properties().memory_bytes > int64_t{6} << 30;
  return {roomy ? 32 : 8, 1024, gpt2_width};
}

void say_shapes(Lesson& lesson, int64_t cpu_length) {
  lesson.say("  Tokens of ", gpt2_width, ": ", with_commas(cpu_length), " on the CPU",
             lesson.gpu() && !lesson.emulated()
                 ? concat(", ", with_commas(shape_on(*lesson.gpu(), 0).count() / gpt2_width),
                          " on the GPU. Its plain kernels are f32 and its tuned ones ",
                          lesson.on(Path::gpu_fast)->type(), ".")
                 : ".");
}

Type least_exact(Lesson& lesson) {
  return lesson.gpu() ? lesson.on(Path::gpu_fast)->type() : Type::f32;
}

// A result in fp8 is too coarse for the limit that a ladder holds its rungs to. So it is kept from
// the ladder, and the worst of its elements may be six times as far off as is typical of fp8.
class InFp8 {
 public:
  std::vector<float> sort_out(const Context& context, const std::vector<float>& result) {
    if (!context.fast()) plain_ = result;
    if (context.settings().precision != Precision::fp8) return result;
    worst_ = std::max(worst_.value_or(0), compare(result, plain_).error);
    return {};
  }

  bool ran() const { return worst_.has_value(); }

  void check(Lesson& lesson, const std::string& name, double typical) const {
    if (ran()) lesson.check_error(name + ", GPU: all agree", *worst_, 6 * typical);
  }

 private:
  std::vector<float> plain_;
  std::optional<double> worst_;
};

}  // namespace

void bench_norm(Lesson& lesson) {
  constexpr int64_t cpu_length = 2048;
  ladder(lesson, "Add and norm", dropout_add_layer_norm_versions(), least_exact(lesson), gpt2_width,
         [&](Context& context, const auto& version, Clock& clock) -> std::vector<float> {
           NormProblem p(context, shape_on(context, cpu_length), 0);
           if (!version.takes(context, p.out, p.stream, p.branch, p.weights, p.dropout)) return {};
           clock.time(p.forward_work(), [&] { p.forward(version.code); });
           return samples({p.out.sum, p.out.normed});
         });
  ladder(lesson, "Add and norm, backward", dropout_add_layer_norm_backward_versions(),
         least_exact(lesson), 32768, [&](Context& context, const auto& version, Clock& clock) {
           NormProblem p(context, shape_on(context, cpu_length), 0);
           p.forward();
           p.backward(version.code);
           const std::vector<float> result = samples({p.d_stream, p.d_weights.bias});
           clock.time(p.backward_work(), [&] { p.backward(version.code); });
           return result;
         });
  say_shapes(lesson, cpu_length);
}

void bench_mlp(Lesson& lesson) {
  constexpr int64_t cpu_length = 16;
  const double limit = tensor_core_limit(lesson.on(Path::gpu_fast));
  const auto problem = [](Context& context) {
    const Shape shape = shape_on(context, cpu_length);
    return MlpProblem(context, shape.sizes[0] * shape.sizes[1], shape.sizes[2]);
  };
  InFp8 forward, backward;
  ladder(
      lesson, "MLP", mlp_versions(), least_exact(lesson), 4 * gpt2_width,
      [&](Context& context, const auto& version, Clock& clock) -> std::vector<float> {
        MlpProblem p = problem(context);
        if (!version.takes(context, p.out, p.saved, p.in, p.weights)) return {};
        clock.time({p.forward_bytes(), p.forward_flops(), limit}, [&] { p.forward(version.code); });
        return forward.sort_out(context, samples({p.out}));
      });
  forward.check(lesson, "MLP", 0.05);
  ladder(lesson, "MLP, backward", mlp_backward_versions(), least_exact(lesson), 4 * gpt2_width,
         [&](Context& context, const auto& version, Clock& clock) -> std::vector<float> {
           MlpProblem p = problem(context);
           if (!version.takes(context, p.d_in, p.d_weights, p.d_out, p.saved, p.in, p.weights)) {
             return {};
           }
           const auto& best = mlp_backward_versions().pick(context, p.d_in, p.d_weights, p.d_out,
                                                           p.saved, p.in, p.weights);
           p.forward(&version == &best ? mlp : composed::mlp);  // rung 4 saves in a form of its own
           clock.time({0, 2 * p.forward_flops(), limit}, [&] { p.backward(version.code); });
           return backward.sort_out(context, samples({p.d_in}));
         });
  backward.check(lesson, "MLP, backward", 0.09);
  say_shapes(lesson, cpu_length);
  if (forward.ran()) lesson.say("  The limit is that of a matmul in bf16, which fp8 can pass.");
}

}  // namespace pop::gpt_lesson
