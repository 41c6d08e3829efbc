// Presents the outcome of a contest: as a table, in the JSON object, and as pictures.
#pragma once

#include <string>
#include <vector>

#include "common/support/cli/forecast.hpp"
#include "common/support/cli/output.hpp"
#include "common/support/emulation.hpp"
#include "common/timing.hpp"

namespace pop {

struct TimedRow {
  std::string name;
  Context* context;
  Work work;
  Timing timing;
  bool with_copies = false;
};

struct CountedRow {
  std::string name;
  std::vector<KernelCounts> kernels;
};

class Scoreboard {
 public:
  Scoreboard(Output& output, const Forecast& forecast) : output_(output), forecast_(forecast) {}

  // What was measured here, and what is predicted or recorded of the same job. Either may be empty.
  void show_times(const ForecastJob& job, const std::vector<TimedRow>& measured);
  void record(const ForecastJob& job);  // in the JSON object alone
  void show_counts(const std::string& job, const std::vector<CountedRow>& rows, bool by_line);
  void show_roofline(Context& context);  // of all that was timed on its device
  bool counted() const { return counts_ > 0; }
  bool predicted() const { return predictions_ > 0; }

 private:
  void show_measured(const ForecastJob& job, const std::vector<TimedRow>& rows);
  void show_forecast(const ForecastJob& job, const std::vector<TimedRow>& measured);
  void show_bars(const ForecastJob& job, const std::vector<TimedRow>& measured);
  void record(const std::string& job, const TimedRow& row, double speed_up, double share);
  void record(const std::string& path, const Counts& counts);

  Output& output_;
  const Forecast& forecast_;
  int timings_ = 0, predictions_ = 0, recorded_ = 0, counts_ = 0;
  std::vector<Series> jobs_[2];  // on the roofline of the CPU and of the GPU
  double tensor_core_limit_ = 0;
};

}  // namespace pop
