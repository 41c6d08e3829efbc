#include "common/support/cli/forecast.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/support/cli/device_choice.hpp"

namespace pop {
namespace {

constexpr const char* gpu_variable = "POP_PREDICT";
constexpr double any = 1e300;

template <class List>
auto named(List& list, const std::string& name) {
  return std::find_if(list.begin(), list.end(), [&](const auto& one) { return one.name == name; });
}

// The flags that change which kernels a job runs, and not its name.
std::string choice_of_kernels(const Words& command) {
  std::string line, choice;
  for (const std::string& word : command) line += word + ' ';
  std::replace(line.begin(), line.end(), '=', ' ');
  const Words words = split(line, ' ');
  for (const char* flag : {"--precision", "--max-sm"}) {
    const auto given = std::find(words.begin(), words.end(), flag);
    choice += words.end() - given > 1 ? given[1] + ' ' : " ";
  }
  return choice;
}

Work work_of(const JsonField& row) {
  return {row["bytes"].number(0, any), row["flops"].number(0, any)};
}

void send(const Json& message) {
  std::puts(dumped(message).c_str());
  std::fflush(stdout);
}

}  // namespace

void Forecast::make(Output& output) {
  if (sibling_.empty()) return;
  read_book();
  Command command{std::exchange(sibling_, {}), {concat(gpu_variable, "=", gpu_)}};
  std::string unread;
  command.output = [&](std::string_view piece) {
    unread += piece;
    for (size_t end; (end = unread.find('\n')) != unread.npos; unread.erase(0, end + 1)) {
      read_line(unread.substr(0, end), output);
    }
  };
  output.progress("predicting a GPU's times");
  const Exit exit = run_process(command);
  if (exit.signal == SIGINT) std::raise(SIGINT);
  if (exit.status == 0) return;

  const Words lines = split(exit.err, '\n');
  const std::string why = lines.empty() ? concat("status ", exit.status)
                                        : lines.back().substr(lines.back().find(": ") + 2);
  if (exit.status == 2 && predicted_gpu.empty()) throw InputError(why);
  output.note("The predictions stopped early: ", why);
}

void Forecast::read_line(const std::string& line, Output& output) {
  if (!starts_with(line, "{\"")) return;  // a learner's kernel may print
  const JsonField message = parse_json(line, "a prediction");
  if (message["gpu"]) {
    predicted_gpu = message["gpu"].text();
    calibrated = message["calibrated"].flag();
    return;
  }
  ForecastJob& job = jobs_.emplace_back(ForecastJob{message["job"].text()});
  for (const JsonField& row : message["rows"].items()) {
    job.rows.push_back(
        {row["name"].text(), work_of(row), row["ms"].number(0, any), 0, row["bound"].text()});
  }
  add_recorded_times(job);
  output.progress(concat("predicting for the ", predicted_gpu, ": ", job.name));
}

void Forecast::read_book() {
  const std::filesystem::path programs = std::filesystem::path(own_path()).parent_path();
  const std::string path = programs / "../share/popcorn_to_gpt/results.json";
  if (!std::filesystem::exists(path)) return;
  for (const auto& [name, run] : read_json(path).members()) {
    const JsonField gpu = run["machine"]["card"];
    const Words command = split(run["command"].text(), ' ');
    if (!gpu || !run["json"] || command[0] != "./course") continue;
    if (choice_of_kernels(command) != choice_of_kernels(sibling_)) continue;
    const std::string model = split(gpu.text(), ' ').at(1);  // of "NVIDIA H100 80GB HBM3"
    recorded_runs_.push_back({model, run["json"]});
  }
}

// A flag such as --n may leave a job's name as it is, so its work must be the same too.
void Forecast::add_recorded_times(ForecastJob& job) const {
  for (const RecordedRun& run : recorded_runs_) {
    std::vector<ForecastRow> rows;
    for (const JsonField& row : run.json["timings"].items()) {
      if (!row["job"] || row["job"].text() != job.name || row["device"].text() != "gpu") continue;
      rows.push_back({row["version"].text(), work_of(row), 0, row["ms"].number(0, any)});
    }
    const auto differs = [&](const ForecastRow& ours) {
      const auto theirs = named(rows, ours.name);
      return theirs != rows.end() &&
             (theirs->work.bytes != ours.work.bytes || theirs->work.flops != ours.work.flops);
    };
    if (rows.empty() || std::any_of(job.rows.begin(), job.rows.end(), differs)) continue;
    for (const ForecastRow& theirs : rows) {
      const auto ours = named(job.rows, theirs.name);
      (ours == job.rows.end() ? job.rows.emplace_back(theirs) : *ours).recorded = theirs.recorded;
    }
    job.recorded_gpu = run.gpu;
    return;
  }
}

std::optional<ForecastJob> Forecast::take(const std::string& job) {
  const auto found = named(jobs_, job);
  if (found == jobs_.end()) return std::nullopt;
  ForecastJob taken = std::move(*found);
  jobs_.erase(found);
  return taken;
}

std::vector<ForecastJob> Forecast::take_before(const std::string& job) {
  const auto found = named(jobs_, job);
  if (found == jobs_.end()) return {};
  std::vector<ForecastJob> taken(jobs_.begin(), found);
  jobs_.erase(jobs_.begin(), found);
  return taken;
}

const char* gpu_to_predict() { return std::getenv(gpu_variable); }

void send_gpu(const std::string& name, bool calibrated) {
  send({{"gpu", name}, {"calibrated", calibrated}});
}

void send_job(const ForecastJob& job) {
  Json rows = Json::array();
  for (const ForecastRow& row : job.rows) {
    rows.push_back({{"name", row.name},
                    {"bytes", row.work.bytes},
                    {"flops", row.work.flops},
                    {"ms", row.predicted},
                    {"bound", row.bound}});
  }
  send({{"job", job.name}, {"rows", rows}});
}

}  // namespace pop
