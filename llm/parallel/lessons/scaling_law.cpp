// `scaling-law`: trains small GPTs of several widths for several lengths of time, and fits their
// loss against their size and against the operations that they took.
#include <algorithm>

#include "llm/parallel/lessons/lessons.hpp"

namespace pop::parallel {
namespace {

constexpr int64_t widths[] = {8, 12, 16, 24, 32, 48};  // times --scale
constexpr int64_t shortenings[] = {16, 4, 1};          // of --steps
constexpr int64_t layers = 2;

struct LawFlags {
  std::string data = "story";
  int64_t steps = 1280, batch = 8, context = 32, scale = 1;
  double lr = 0.04;
};

struct Point {
  int64_t width, parameters, steps;
  double flops, loss;
};

// Each length is a run of its own. Part of a longer run would not do: its learning rate has not
// fallen yet.
Point train_one(Context& context, const Architecture& gpt, const Dataset& data, int64_t vocabulary,
                const LawFlags& flags, int64_t width, int64_t steps) {
  TrainingConfig config = gpt.preset("story").training;
  config.steps = steps;
  config.warmup_steps = steps / 10;
  config.batch = flags.batch;
  config.lr = flags.lr / std::sqrt(width);  // a wider layer adds up more changes
  const auto model =
      Subject{gpt, {layers, 2 * flags.scale, width, flags.context}, vocabulary}.make(context);
  Trainer trainer(context, *model, config, *data.training);
  while (trainer.steps() < steps) trainer.step();
  trainer.collect();

  const double loss = trainer.evaluate(*data.validation, {65536 / flags.context}).loss;
  if (!std::isfinite(loss)) throw std::runtime_error("a model's loss is NaN: try a lower --lr");
  const double tokens = static_cast<double>(steps) * flags.batch * flags.context;
  return {width, model->parameters.count(), steps,
          3 * model->flops_per_token(flags.context) * tokens, loss};
}

// [region fit]
// The best straight line through the points (log x, log(loss - floor)).
PowerLaw fit_above(double floor, const std::vector<double>& x, const std::vector<double>& losses) {
  const double n = x.size();
  double u = 0, v = 0, uu = 0, uv = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    const double across = std::log(x[i]), up = std::log(losses[i] - floor);
    u += across, v += up, uu += across * across, uv += across * up;
  }
  const double slope = (n * uv - u * v) / (n * uu - u * u);
  return {floor, std::exp((v - slope * u) / n), -slope};
}
// [endregion]

// The runs that no cheaper run beats.
std::vector<Point> frontier(std::vector<Point> points) {
  std::sort(points.begin(), points.end(), [](auto& a, auto& b) { return a.flops < b.flops; });
  std::vector<Point> best;
  for (const Point& point : points) {
    if (best.empty() || point.loss < best.back().loss) best.push_back(point);
  }
  return best;
}

// Fits all points but the last, and tests the law on that one.
void show_law(Lesson& lesson, const std::string& name, const std::string& unit, const Series& runs,
              std::optional<double> floor, std::vector<Series> background) {
  if (runs.x.size() < 4) return lesson.say("  Too few runs gain from more ", unit, " for a fit.");
  const PowerLaw law =
      fit_power_law({runs.x.begin(), runs.x.end() - 1}, {runs.y.begin(), runs.y.end() - 1}, floor);
  const double predicted = law(runs.x.back());
  lesson.say("  loss = ", fixed(law.floor, 3), " + ", significant(law.scale), " × ", unit, "^",
             fixed(-law.exponent, 2), ". For the largest run it predicts ", fixed(predicted, 3),
             "; measured ", fixed(runs.y.back(), 3), ".");
  lesson.record(name + "/floor", law.floor);
  lesson.record(name + "/scale", law.scale);
  lesson.record(name + "/exponent", law.exponent);
  lesson.record(name + "/predicted_loss", predicted);
  lesson.record(name + "/measured_loss", runs.y.back());

  Series fit{"the fit", runs.x, {}, Line::dashed};
  for (const double x : fit.x) fit.y.push_back(law(x));
  background.insert(background.end(), {runs, fit});
  for (Series& series : background) {
    for (double& loss : series.y) loss -= law.floor;
  }
  lesson.show({name, "Loss against " + name,
               "A power law is a straight line here. The fit did not see the last point.",
               plot({unit, true}, {"loss above the floor", true}, background)});
}

void fit_laws(Lesson& lesson, const Toolkit& kit, const LawFlags& flags) {
  if (lesson.kernels_only())
    throw InputError("the emulator is too slow for this: use --device cpu");
  Context& context = lesson.context();
  Corpus corpus(lesson, flags.data);
  const auto tokenizer = kit.data->make_tokenizer(corpus.is_story() ? "word" : "char", 0, corpus);
  const Dataset data = kit.data->open_data(corpus, *tokenizer, {flags.context, context.seed()});
  lesson.say(data.description);

  std::vector<Point> points;
  std::vector<std::vector<std::string>> rows = {{"width", "parameters"}};
  for (const int64_t by : shortenings) rows[0].push_back(concat(flags.steps / by, " steps"));
  Series by_size{"the longest runs", {}, {}, Line::dots};
  for (const int64_t base : widths) {
    const int64_t width = base * flags.scale;
    rows.push_back({concat(width), ""});
    for (const int64_t by : shortenings) {
      lesson.progress(concat("width ", width, ", ", flags.steps / by, " steps"));
      const Point p = train_one(context, kit.architecture, data, tokenizer->vocabulary_size(),
                                flags, width, flags.steps / by);
      const std::string path = concat("runs/", points.size(), "/");
      lesson.record(path + "parameters", p.parameters);
      lesson.record(path + "steps", p.steps);
      lesson.record(path + "flops", p.flops);
      lesson.record(path + "val_loss", p.loss);
      points.push_back(p);
      rows.back().push_back(fixed(p.loss, 3));
    }
    rows.back()[1] = with_commas(points.back().parameters);
    by_size.x.push_back(points.back().parameters);
    by_size.y.push_back(points.back().loss);
  }
  lesson.heading("Validation loss");
  lesson.table(rows);

  Series all{"other runs", {}, {}, Line::dots}, best{"the best for their cost", {}, {}};
  for (const Point& p : points) all.x.push_back(p.flops), all.y.push_back(p.loss);
  for (const Point& p : frontier(points)) best.x.push_back(p.flops), best.y.push_back(p.loss);
  lesson.heading("Fitted, each without its largest run");
  show_law(lesson, "size", "parameters", by_size, data.floor, {});
  show_law(lesson, "compute", "operations", best, data.floor, {all});
  lesson.next("docs/scaling_out/6-scaling-laws.md", "./course run 05 train --plan --preset gpt2");
}

}  // namespace

double PowerLaw::operator()(double x) const { return floor + scale * std::pow(x, -exponent); }

PowerLaw fit_power_law(const std::vector<double>& x, const std::vector<double>& losses,
                       std::optional<double> floor) {
  const double lowest = *std::min_element(losses.begin(), losses.end());
  if (floor && *floor < lowest) return fit_above(*floor, x, losses);

  constexpr int tries = 1000;
  PowerLaw best;
  double least = INFINITY;
  for (int i = 0; i < tries; ++i) {
    const PowerLaw law = fit_above(lowest * i / tries, x, losses);
    double error = 0;
    for (size_t j = 0; j < x.size(); ++j) error += std::pow(law(x[j]) - losses[j], 2);
    if (error < least) least = error, best = law;
  }
  return best;
}

void add_scaling_law_lesson(Program& program, const Toolkit& kit) {
  const auto flags = std::make_shared<LawFlags>();
  program
      .experiment("scaling-law", "Train small models, and fit their loss against size and compute",
                  [&kit, flags](Lesson& lesson) { fit_laws(lesson, kit, *flags); })
      .add("--data", flags->data, "A text file, or the name of a download")
      .add("--steps", flags->steps, "Of the longest runs", 16, 1e7)
      .add("--scale", flags->scale, "Multiplies every width", 1, 32)
      .add("--batch", flags->batch, "Sequences in a step", 1, 4096)
      .add("--context", flags->context, "Tokens in a sequence", 1, 4096)
      .add("--lr", flags->lr, "The learning rate, times the square root of the width", 0, 10);
}

}  // namespace pop::parallel
