// `scaling`: how the time of a step changes with the number of ranks, measured and projected.
#include <thread>

#include "llm/parallel/lessons/lessons.hpp"

namespace pop::parallel {
namespace {

struct ScalingFlags : TrialFlags {
  std::optional<double> link_speed, link_latency;  // in GB/s and in microseconds
};

struct Row {
  int ranks;
  double strong, weak;  // milliseconds for a step: of one fixed batch, and of a fixed one per rank
};

// Prints the rows, and returns the efficiencies as curves.
std::vector<Series> show_rows(Lesson& lesson, const std::string& kind, const std::vector<Row>& rows,
                              Line line) {
  Series strong{"strong, " + kind, {}, {}, line}, weak{"weak, " + kind, {}, {}, line};
  std::vector<std::vector<std::string>> table = {
      {"ranks", "strong: ms", "speed-up", "efficiency", "weak: ms", "efficiency"}};
  for (const Row& row : rows) {
    const double speed_up = rows[0].strong / row.strong;
    const std::string path = concat(kind, "/", strong.x.size(), "/");
    strong.x.push_back(row.ranks);
    strong.y.push_back(100 * speed_up / row.ranks);
    weak.y.push_back(100 * rows[0].weak / row.weak);
    table.push_back({concat(row.ranks), significant(row.strong), significant(speed_up),
                     fixed(strong.y.back(), 0) + "%", significant(row.weak),
                     fixed(weak.y.back(), 0) + "%"});
    lesson.record(path + "ranks", row.ranks);
    lesson.record(path + "strong_ms", row.strong);
    lesson.record(path + "weak_ms", row.weak);
  }
  weak.x = strong.x;
  lesson.table(table);
  return {strong, weak};
}

class Scaling {
 public:
  Scaling(Lesson& lesson, Job& job, const Architecture& gpt, const ScalingFlags& flags)
      : lesson_(lesson),
        job_(job),
        flags_(flags),
        subject_(flags.subject(gpt, lesson.context())),
        each_(flags.batch.value_or(8)) {}

  void operator()() {
    lesson_.say("Steps of ", subject_.describe(), ".");
    lesson_.record("ranks", job_.ranks());
    if (job_.rank() == 0) alone_ = trial(each_);
    std::vector<Series> curves = job_.ranks() > 1 ? measure() : std::vector<Series>();
    if (job_.rank() > 0) return;
    if (curves.empty()) lesson_.say("With one rank, there is no scaling to measure.");

    for (const Series& curve : project()) curves.push_back(curve);
    lesson_.show({"efficiency", "What each rank still does, against one alone",
                  "Dashed lines are a projection, and were not measured.",
                  plot({"ranks", true}, {"efficiency (%)"}, curves)});
    lesson_.next("docs/scaling_out/5-scaling.md", "./course run 05 scaling-law");
  }

 private:
  Trial trial(int64_t batch, const Ranks& ranks = {}) {
    lesson_.progress(concat("batch ", batch, " on ", ranks.count));
    TrainerOptions options;
    options.micro_batch = each_;
    return run_trial(lesson_.context().settings(), subject_, batch, flags_.steps, options, ranks);
  }

  // [region measure]
  // The first `ranks` ranks train, and the others wait.
  std::vector<Series> measure() {
    const Context& context = lesson_.context();
    const int64_t batch = each_ * job_.ranks();
    std::vector<Row> rows;
    if (job_.rank() == 0) rows.push_back({1, trial(batch).milliseconds, alone_.milliseconds});
    for (int ranks = 2; ranks <= job_.ranks(); ++ranks) {
      if (job_.ranks() % ranks != 0) continue;
      const int sharing = job_.ranks_on_device(context);
      Communicator* hosts = job_.communicator(lesson_, lesson_.reference(), ranks);
      Communicator* devices = job_.communicator(lesson_, context, ranks);
      if (!devices) continue;
      const Ranks some{job_.rank(), ranks, false, sharing, devices, hosts};
      const double strong = trial(batch, some).milliseconds;
      const bool same = ranks == job_.ranks();
      rows.push_back({ranks, strong, same ? strong : trial(each_ * ranks, some).milliseconds});
    }
    // [endregion]
    if (job_.rank() > 0) return {};
    lesson_.heading(
        concat("Measured. Strong: ", batch, " sequences in all; weak: ", each_, " each"));
    return show_rows(lesson_, "measured", rows, Line::solid);
  }

  std::vector<Series> project() {
    const bool gpu = lesson_.context().on_gpu();
    const double speed = flags_.link_speed.value_or(gpu ? 50 : 1.25);
    const double latency = flags_.link_latency.value_or(gpu ? 5 : 50);

    // A line through the times of two batches. Noise must not make either of its terms negative.
    const double whole = alone_.milliseconds, one = each_ > 1 ? trial(1).milliseconds : 0;
    const double slope = each_ > 1 && whole > one ? (whole - one) / (each_ - 1) : whole;
    Projection p;
    p.per_sequence = std::min(slope, whole / each_);
    p.fixed = std::max(whole - each_ * p.per_sequence, 0.0);
    p.micro_batch = alone_.micro_batch;
    p.gradient_bytes = alone_.gradient_bytes;
    p.late_share = 4.0 * (subject_.vocabulary + subject_.sizes.context) * subject_.sizes.width /
                   p.gradient_bytes;
    p.bytes_per_ms = speed * 1e6;
    p.latency = latency / 1e3;

    constexpr int batch = 512;  // GPT-2's
    std::vector<Row> rows;
    for (const int ranks : {1, 2, 8, 32, 128, batch}) {
      rows.push_back({ranks, p.step(ranks, batch / ranks), p.step(ranks, each_)});
    }
    lesson_.heading(concat("A projection, not measured. Strong: ", batch,
                           " sequences in all; weak: ", each_, " each"));
    lesson_.say("  Measured on one rank: ", significant(p.fixed), " ms a step, plus ",
                significant(p.per_sequence), " ms a sequence; ", in_bytes(p.gradient_bytes),
                " of gradients.\n  Assumed: a ring of links with ", speed, " GB/s and ", latency,
                " µs of latency.");
    lesson_.record("link_gb_per_second", speed);
    lesson_.record("link_latency_us", latency);
    return show_rows(lesson_, "projected", rows, Line::dashed);
  }

  Lesson& lesson_;
  Job& job_;
  const ScalingFlags& flags_;
  const Subject subject_;
  const int64_t each_;  // sequences on a rank in weak scaling, and in any one pass
  Trial alone_ = {};
};

}  // namespace

void add_scaling_lesson(Program& program, Job& job, const Architecture& gpt) {
  const auto chosen = std::make_shared<ScalingFlags>();
  Flags& flags =
      program.experiment("scaling", "Measure strong and weak scaling, and project it to a cluster",
                         [&, chosen](Lesson& lesson) { Scaling(lesson, job, gpt, *chosen)(); });
  job.allow("scaling", flags, [](bool on_gpu) {
    return on_gpu ? visible_gpus() : std::clamp<int>(std::thread::hardware_concurrency(), 1, 8);
  });
  chosen->add_to(flags, gpt, "Sequences on each rank in weak scaling [8]");
  flags
      .add("--link-speed", chosen->link_speed, "To project with, in GB/s [50 on a GPU, else 1.25]",
           1e-3, 1e5)
      .add("--link-latency", chosen->link_latency, "The same, in µs [5 on a GPU, else 50]", 0, 1e6);
}

}  // namespace pop::parallel
