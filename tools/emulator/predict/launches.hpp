// Predicts launches, and remembers them: one that is like an earlier one is not traced again. It
// also knows which arrays hold no valid data, because the launch that writes them was only sampled.
#pragma once

#include <deque>
#include <optional>

#include "tools/emulator/predict/model/model.hpp"
#include "tools/emulator/runtime/tasks.hpp"

namespace pop_emulator::profiler {

class Launches {
 public:
  struct Known : Prediction {
    std::string failure;
    double moving_on_ms;  // in place of running_ms: see Placement::moves_on
  };
  struct Answer {
    const Known* known;  // null if the kernel has declared a cluster that the launch lacks
    double running_ms;
  };

  explicit Launches(const GpuSpec& gpu) : gpu_(gpu) {}

  Answer predict(const Launch& launch, const PredictOptions& options);
  void overwritten(const Span& span, bool with_valid_data);
  bool is_invalid(const void* address) const;
  Resources resources_of(const void* kernel, const PredictOptions& options) const;

 private:
  using Arguments = std::vector<uint32_t>;  // a pointer's two words stand for any pointer

  struct Traced {
    Arguments arguments;
    const Known* known;
    uint64_t data;                // if data steers it, what that data was: see data_of()
    std::vector<size_t> outputs;  // the offsets of the arguments that point at what it writes
    bool is_small = false;
  };
  struct Shape {
    Launch launch;
    std::vector<Traced> traced;
    std::vector<int> harmless;  // how often each word was seen to change, and the time not to
                                // (the last stands for the data)
    int64_t steps = 0;
    std::string last_arguments = {};
  };
  struct Invalid {
    const char* array;
    std::optional<KernelTask> maker;  // a launch that would fill it, and that reads nothing
  };

  Shape& shape_of(const Launch& launch);
  uint64_t data_of(const Launch& launch);
  const Traced* find_like(const Shape& shape, const Launch& launch, const PredictOptions& options);
  const Known* recall_or_trace(Shape& shape, const Launch& launch, const PredictOptions& options);
  Traced trace(Shape& shape, const Launch& launch, const PredictOptions& options);
  Known describe(const Sample& sample, const Launch& launch, const PredictOptions& options) const;
  void set_valid(const char* array, bool valid, std::optional<KernelTask> maker = {});
  bool make_up_for_skipped(const Sample& sample);

  const GpuSpec& gpu_;
  std::deque<Shape> shapes_;
  std::deque<Known> known_;
  std::vector<Invalid> invalid_;
  int small_runs_ = 0;
  Table versions_;  // of each array: how often the host has written it
};

}  // namespace pop_emulator::profiler
