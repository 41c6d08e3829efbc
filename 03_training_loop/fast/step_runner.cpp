#include "03_training_loop/fast/step_runner.hpp"

#include <utility>

#include "common/buffer.hpp"
#include "common/flavour.hpp"

namespace pop {
namespace {

class WaitingRunner : public StepRunner {
 public:
  explicit WaitingRunner(Step step) : step_(std::move(step)) {}

  void submit(const std::vector<int>& inputs) override {
    copy(step_.inputs, view(inputs));
    step_.work();
    for (const float result : download(step_.results)) results_.push_back(result);
  }

  std::vector<float> collect() override { return std::exchange(results_, {}); }

 private:
  Step step_;
  std::vector<float> results_;
};

std::unique_ptr<StepRunner> copy_and_wait(Context&, const Step& step) {
  return std::make_unique<WaitingRunner>(step);
}

bool recordable(const Context&, const Step& step) { return step.recordable; }

}  // namespace

const Versions<MakeStepRunner>& step_runner_versions() {
  static const Versions<MakeStepRunner> versions = {
      "step",
      {{"reference", Path::cpu_plain, &copy_and_wait},
       {"copy and wait", Path::gpu_plain, IF_GPU(copy_and_wait)},
       {"1 pinned queue", Path::gpu_fast, IF_CUDA(fast::step_queue)},
       {"2 CUDA graph", Path::gpu_fast, IF_CUDA(fast::step_graph), recordable}}};
  return versions;
}

}  // namespace pop
