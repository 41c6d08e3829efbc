// Rung 2 of the whole step. Every step launches the same kernels on the same addresses, so we
// record the launches once, as a CUDA graph, and from then on play them with a single call.
#include "03_training_loop/fast/step_runner.hpp"
#include "03_training_loop/versions.hpp"
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

// [region record]
// While a stream is being captured, launches into it are noted down and not run.
cudaGraphExec_t record(const std::function<void()>& work) {
  cudaGraph_t graph = nullptr;
  CUDA_CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal));
  try {
    work();
  } catch (...) {
    if (cudaStreamEndCapture(cudaStreamPerThread, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  CUDA_CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph));

  cudaGraphExec_t playable = nullptr;
  const cudaError_t status = cudaGraphInstantiate(&playable, graph, 0);
  cudaGraphDestroy(graph);
  CUDA_CHECK(status);
  return playable;
}
// [endregion]

class Recording {
 public:
  Recording(Context& context, std::function<void()> work)
      : context_(context), work_(std::move(work)) {}

  // The first step runs as usual: it allocates scratch space and picks algorithms, neither of which
  // can be recorded. So does a step that is being profiled, since a graph has no spans.
  void operator()() {
    if (!warm_ || context_.profile) {
      warm_ = true;
      return work_();
    }
    if (!graph_) {
      Scratch::keep_addresses(context_);
      graph_.reset(record(work_), cudaGraphExecDestroy);
    }
    CUDA_CHECK(cudaGraphLaunch(graph_.get(), cudaStreamPerThread));
  }

 private:
  Context& context_;
  std::function<void()> work_;
  bool warm_ = false;
  std::shared_ptr<CUgraphExec_st> graph_;
};

}  // namespace

std::unique_ptr<StepRunner> step_graph(Context& context, const Step& step) {
  return step_queue(context, {step.inputs, step.results, Recording(context, step.work)});
}

}  // namespace pop::fast
