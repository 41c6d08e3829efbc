// Gets a step's batch to the device, runs the step, and brings its few results back. On a GPU, how
// this is done decides whether the GPU ever has to wait for the host.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "common/versions.hpp"

namespace pop {

struct Step {
  Tensor inputs;   // i32, on the device: all that differs from one step to the next
  Tensor results;  // f32, on the device
  std::function<void()> work;
  bool recordable = true;  // whether the work does nothing but queue things on the GPU
};

class StepRunner {
 public:
  virtual ~StepRunner() = default;
  virtual void submit(const std::vector<int>& inputs) = 0;
  virtual std::vector<float> collect() = 0;  // waits; the results of each step since the last call
};

using MakeStepRunner = std::unique_ptr<StepRunner>(Context& context, const Step& step);
const Versions<MakeStepRunner>& step_runner_versions();

namespace fast {
MakeStepRunner step_queue, step_graph;
}

}  // namespace pop
