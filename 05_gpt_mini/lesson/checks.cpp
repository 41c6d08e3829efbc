// Holds this stage's kernels, alone and together, against the CPU's reference.
#include "05_gpt_mini/fast/fused_gpt.hpp"
#include "05_gpt_mini/lesson/one_step.hpp"
#include "05_gpt_mini/lesson/parts.hpp"
#include "05_gpt_mini/lesson/problems.hpp"

namespace pop::gpt_lesson {
namespace {

constexpr GptConfig tiny{23, 5, 2, 2, 16, 64, {0.1f, 0.1f, 0.1f}};

// An error is measured against the typical size of all that a check returns, so that must be alike.
void check_operations(Lesson& lesson) {
  const Shape shape = lesson.emulated() ? Shape{2, 3, 72} : Shape{3, 35, 200};
  lesson.check("dropout, add and norm", shape.sizes[2], [&](Context& context) {
    NormProblem p(context, shape, 0.25f);
    p.forward();
    return samples({p.out.sum, p.out.normed});
  });
  lesson.check("their backward pass", shape.sizes[2], [&](Context& context) {
    NormProblem p(context, shape, 0.25f);
    p.forward();
    p.backward();
    return samples({p.d_stream, p.d_branch, p.d_weights.weight, p.d_weights.bias});
  });
  lesson.check("the MLP and its backward pass", 4 * 24, [&](Context& context) {
    MlpProblem p(context, lesson.emulated() ? 3 : 35, lesson.emulated() ? 8 : 24);
    p.forward();
    p.backward();
    return samples({p.out, p.d_in});
  });
}

// The gradient of the positions is the last that backward computes, so it has passed through every
// kernel of the model, forward and backward.
void check_whole_step(Lesson& lesson) {
  const Random random(lesson.context().seed());
  lesson.check("a whole GPT, forward and backward", 4096, [&](Context& context) {
    const std::unique_ptr<Gpt> model = make_gpt(context, tiny);
    Arena arena(context);
    one_step(context, arena, *model, random);
    return download(model->parameters["wpe.weight"].gradient);
  });
}

}  // namespace

// The whole step comes first: after an edit of the model, that is where tuned code steps aside.
void check_kernels(Lesson& lesson) {
  check_whole_step(lesson);
  check_operations(lesson);
  if (const Context* same =
          lesson.on(lesson.context().on_gpu() ? Path::gpu_fast : Path::cpu_fast)) {
    lesson.context().stepped_aside = same->stepped_aside;
  }
}

void time_the_norm(Lesson& lesson) {
  lesson.time(
      "Add and norm, in two steps (reference, plain) or fused (tuned)",
      [&](Context& context, Clock& clock) {
        NormProblem p(context, context.emulated() ? Shape{1, 4, 128} : Shape{8, 1024, 768}, 0);
        clock.time(p.forward_work(), [&] { p.forward(); }, {p.stream, p.branch},
                   {p.out.sum, p.out.normed});
      });
}

}  // namespace pop::gpt_lesson
