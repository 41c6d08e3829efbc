#include "llm/commands/history.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "common/support/json.hpp"

namespace pop {
namespace {

void add_point(Series& series, double x, double y) {
  series.x.push_back(x);
  series.y.push_back(y);
}

}  // namespace

void History::log_to(const std::string& path, int64_t step) {
  path_ = path;
  std::ifstream file(path, std::ios::binary);
  const std::string text(std::istreambuf_iterator<char>(file), {});

  std::string kept;
  for (size_t first = 0, end; first < text.size(); first = end + 1) {
    end = std::min(text.find_first_of("\r\n", first), text.size());
    const std::string_view line = std::string_view(text).substr(first, end - first);
    if (line.empty()) continue;
    try {
      const JsonField entry = parse_json(line, path);
      const int64_t at = entry["step"].integer(0, INT64_MAX);
      if (at > step) break;
      const auto loss = [&](const char* key) { return entry[key].number(0, INFINITY); };
      if (entry["loss"]) add_point(training_, at, static_cast<float>(loss("loss")));
      if (entry["val_loss"]) add_point(validation_, at, loss("val_loss"));
    } catch (const InputError&) {
      if (end == text.size()) break;  // a crash tore it. Any other line is somebody's, and stays
    }
    kept += concat(line, '\n');
  }
  if (kept != text) write_file(path, kept);
}

void History::add(const std::vector<StepRecord>& records, int64_t tokens_per_step, double seconds) {
  for (const StepRecord& record : records) add_point(training_, record.step, record.loss);
  std::string lines;
  for (const StepRecord& record : records) {
    Json line = {{"step", record.step},
                 {"tokens", record.step * tokens_per_step},
                 {"loss", as_written(record.loss)},
                 {"gradient_norm", as_written(record.gradient_norm)},
                 {"lr", as_written(record.lr)},
                 {"ms", as_written(1e3 * seconds / records.size())}};
    if (record.loss_scale > 0) line["loss_scale"] = static_cast<int64_t>(record.loss_scale);
    lines += dumped(line) + '\n';
  }
  log(lines);
}

void History::add(int64_t step, const Evaluation& validation) {
  const bool known = !validation_.x.empty() && validation_.x.back() == step &&
                     validation_.y.back() == validation.loss;
  if (known) return;  // a finished run was resumed
  add_point(validation_, step, validation.loss);
  log(dumped({{"step", step}, {"val_loss", validation.loss}, {"val_tokens", validation.tokens}}) +
      '\n');
}

void History::log(const std::string& lines) const {
  if (path_.empty() || std::ofstream(path_, std::ios::app) << lines << std::flush) return;
  throw std::runtime_error(concat("cannot write ", path_, ": ", std::strerror(errno)));
}

double History::train_loss() const {
  const size_t steps = training_.y.size();
  return steps == 0 ? NAN
                    : mean_of(training_.y, steps - std::clamp<size_t>(steps / 10, 1, 100), steps);
}

Figure History::figure(const Dataset& dataset) const {
  const Series validation = {"validation", validation_.x, validation_.y, Line::dots};
  return {"loss", "The loss during training",
          concat(dataset.description, ". Where validation parts from training, the model is ",
                 "learning its text by heart."),
          plot_losses("step", {smoothed({"training", training_.x, training_.y}, 200), validation},
                      dataset.baseline, dataset.floor)};
}

void show_bounds(Output& output, const Dataset& dataset) {
  std::string line;
  const auto bound = [&](const char* words, const char* key, std::optional<double> loss) {
    if (!loss) return;
    line += concat(line.empty() ? "" : " ", words, fixed(*loss, 4), " (perplexity ",
                   significant(std::exp(*loss)), ").");
    output.record(key, *loss);
  };
  bound("The bigram baseline is ", "baseline_loss", dataset.baseline);
  bound("The floor is ", "floor_loss", dataset.floor);
  if (!line.empty()) output.say(line);
}

std::string in_time(double seconds) {
  const int64_t whole = std::llround(seconds);
  const auto both = [](int64_t large, const char* unit, int64_t small, const char* small_unit) {
    return concat(large, unit, small < 10 ? "0" : "", small, small_unit);
  };
  if (whole < 60) return fixed(seconds, 1) + " s";
  if (whole < 3600) return both(whole / 60, " min ", whole % 60, " s");
  return both(whole / 3600, " h ", whole / 60 % 60, " min");
}

std::string progress_line(int64_t first_step, int64_t step, int64_t last_step, double loss,
                          double seconds) {
  const double left = seconds / std::max<int64_t>(step - first_step, 1) * (last_step - step);
  return concat("step ", step, "/", last_step, "  loss ", fixed(loss, 4), "  ", in_time(left),
                " left");
}

}  // namespace pop
