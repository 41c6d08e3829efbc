// A lesson's GPU rows where nothing measures them: times that are predicted, and times that the
// book has recorded.
//
// The predictions come from a second process, the program's sibling that was built against the
// emulator. It gets the same command line and plays the lesson as if it had that GPU. It leaves out
// all but the timed jobs, and prints one line of JSON for each.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/support/cli/output.hpp"
#include "common/support/json.hpp"
#include "common/support/process.hpp"
#include "common/timing.hpp"

namespace pop {

struct ForecastRow {
  std::string name;
  Work work;
  double predicted = 0, recorded = 0;  // in milliseconds; 0 if there is none
  std::string bound = {};              // what the prediction is held back by
};

struct ForecastJob {
  std::string name;
  std::vector<ForecastRow> rows = {};
  std::string recorded_gpu = {};  // "H100"
};

struct RecordedRun {
  std::string gpu;
  JsonField json;
};

class Forecast {
 public:
  Forecast() = default;  // has no rows
  Forecast(Words sibling, std::string gpu) : sibling_(std::move(sibling)), gpu_(std::move(gpu)) {}

  // Starts the sibling, the first time. Throws InputError if it knows no such GPU.
  void make(Output& output);

  // Jobs are handed out once each. The first leaves the earlier ones, and the second takes them.
  std::optional<ForecastJob> take(const std::string& job);
  std::vector<ForecastJob> take_before(const std::string& job);
  std::vector<ForecastJob> take_all() { return std::exchange(jobs_, {}); }

  // The book's runs on a GPU that had the same --precision and --max-sm.
  const std::vector<RecordedRun>& recorded_runs() const { return recorded_runs_; }

  std::string predicted_gpu;  // "H100"
  bool calibrated = false;

 private:
  void read_line(const std::string& line, Output& output);
  void read_book();
  void add_recorded_times(ForecastJob& job) const;

  Words sibling_;
  std::string gpu_;
  std::vector<ForecastJob> jobs_;
  std::vector<RecordedRun> recorded_runs_;
};

// The sibling's side.
const char* gpu_to_predict();  // null in any other process
void send_gpu(const std::string& name, bool calibrated);
void send_job(const ForecastJob& job);

}  // namespace pop
