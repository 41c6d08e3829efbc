// Rung 1 of the whole step: never wait. Copies from and to pinned memory join the GPU's queue like
// kernels do, so the host can prepare the next batches while the GPU works on this one.
#include <algorithm>
#include <utility>

#include "03_training_loop/fast/step_runner.hpp"
#include "03_training_loop/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

// The host's side of one step in flight.
struct Slot {
  int* inputs = nullptr;
  float* results = nullptr;
  cudaEvent_t done = nullptr;

  Slot() = default;
  Slot(const Slot&) = delete;
  ~Slot() {
    if (done) cudaEventSynchronize(done), cudaEventDestroy(done);
    cudaFreeHost(inputs);
    cudaFreeHost(results);
  }
};

class QueueRunner : public StepRunner {
 public:
  explicit QueueRunner(Step step) : step_(std::move(step)) {
    for (Slot& slot : slots_) {
      CUDA_CHECK(cudaMallocHost(&slot.inputs, step_.inputs.bytes()));
      CUDA_CHECK(cudaMallocHost(&slot.results, step_.results.bytes()));
      CUDA_CHECK(cudaEventCreateWithFlags(&slot.done, cudaEventDisableTiming));
    }
  }

  // [region submit]
  void submit(const std::vector<int>& inputs) override {
    if (submitted_ - finished_ == depth) finish_oldest();  // its slot is the one we need
    Slot& slot = slots_[submitted_ % depth];
    std::copy_n(inputs.data(), step_.inputs.count(), slot.inputs);
    CUDA_CHECK(cudaMemcpyAsync(step_.inputs.data, slot.inputs, step_.inputs.bytes(),
                               cudaMemcpyHostToDevice));
    step_.work();
    CUDA_CHECK(cudaMemcpyAsync(slot.results, step_.results.data, step_.results.bytes(),
                               cudaMemcpyDeviceToHost));
    CUDA_CHECK(cudaEventRecord(slot.done));
    ++submitted_;
  }
  // [endregion]

  std::vector<float> collect() override {
    while (finished_ < submitted_) finish_oldest();
    return std::exchange(results_, {});
  }

 private:
  void finish_oldest() {
    const Slot& slot = slots_[finished_++ % depth];
    CUDA_CHECK(cudaEventSynchronize(slot.done));
    results_.insert(results_.end(), slot.results, slot.results + step_.results.count());
  }

  static constexpr int depth = 3;
  Step step_;
  Slot slots_[depth];
  int64_t submitted_ = 0, finished_ = 0;
  std::vector<float> results_;
};

}  // namespace

std::unique_ptr<StepRunner> step_queue(Context&, const Step& step) {
  return std::make_unique<QueueRunner>(step);
}

}  // namespace pop::fast
