// `recompute`: the same steps with each kind of recomputation, and what each saves and costs.
#include "common/compare.hpp"
#include "llm/parallel/lessons/lessons.hpp"

namespace pop::parallel {
namespace {

void compare_recomputation(Lesson& lesson, const Architecture& gpt, const TrialFlags& flags) {
  const Context& context = lesson.context();
  Subject subject = flags.subject(gpt, context);
  const int64_t batch = flags.batch.value_or(context.on_gpu() ? 8 : 32);
  lesson.heading(concat("Recomputation in ", subject.describe(), ", batch ", batch));

  const PeakMemory peak(context);
  std::map<std::string, Trial> trials;
  for (const char* name : {"full", "selective", "none"}) {  // a process's peak can only rise
    lesson.progress(name);
    subject.recompute = name;
    trials[name] = run_trial(context.settings(), subject, batch, flags.steps, {}, {}, &peak);
    if (trials[name].micro_batch < batch) {
      throw InputError("--batch ", batch, " does not fit in one pass with --recompute ", name,
                       ", so the times would not compare: try ", trials[name].micro_batch);
    }
  }

  const Trial& none = trials["none"];
  const std::vector<std::string> names = {"none", "selective", "full"};
  std::vector<double> kept;
  std::vector<std::vector<std::string>> rows = {{"--recompute", "activations", "planned",
                                                 "measured", "first step", "ms a step", "time",
                                                 "last loss"}};
  for (const std::string& name : names) {
    const Trial& t = trials[name];
    rows.push_back(
        {name, in_bytes(t.plan.activations), in_bytes(t.plan.total()), in_bytes(t.steady_bytes),
         context.on_gpu() ? in_bytes(t.peak_bytes) : "", significant(t.milliseconds),
         fixed(100 * t.milliseconds / none.milliseconds, 0) + "%", fixed(t.losses.back(), 5)});
    lesson.record(name + "/activation_bytes", t.plan.activations);
    lesson.record(name + "/planned_memory_bytes", t.plan.total());
    lesson.record(name + "/peak_memory_bytes", t.peak_bytes);
    lesson.record(name + "/steady_memory_bytes", t.steady_bytes);
    lesson.record(name + "/ms_per_step", t.milliseconds);
    kept.push_back(t.plan.activations / double{1 << 20});
  }
  lesson.table(rows);
  for (const char* name : {"selective", "full"}) {
    lesson.check_error(concat("the losses with ", name, " recomputation are the same"),
                       compare(trials[name].losses, none.losses).error,
                       context.type() == Type::f32 ? 1e-6 : 1e-4);
  }
  lesson.show({"recompute", "Memory for activations", "The weights and the optimiser come on top.",
               bar_chart({"MiB"}, names, kept)});
  lesson.next("docs/scaling_out/3-recomputation.md", "./course run 05 tensor-parallel");
}

}  // namespace

void add_recompute_lesson(Program& program, const Architecture& gpt) {
  const auto flags = std::make_shared<TrialFlags>();
  flags->add_to(program.experiment(
                    "recompute", "Measure what recomputing activations saves and costs",
                    [&gpt, flags](Lesson& lesson) { compare_recomputation(lesson, gpt, *flags); }),
                gpt, "Sequences in a step [8 on a GPU, else 32]");
}

}  // namespace pop::parallel
