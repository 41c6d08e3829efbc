// What a kernel costs that does nothing: to launch it, and to hand its blocks to the SMs.
#include <chrono>

#include "tools/emulator/calibrate/measure.cuh"

namespace pop::calibrate {
namespace {

constexpr int batch = 500;

__global__ void empty_kernel() {}

void launch_one() { empty_kernel<<<1, 32>>>(); }

void launch_batch() {
  for (int i = 0; i < batch; ++i) launch_one();
}

double seconds_in_graph() {
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  CUDA_CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  launch_batch();
  CUDA_CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  CUDA_CHECK(cudaGraphInstantiate(&runnable, graph));
  const double time = seconds([&] { CUDA_CHECK(cudaGraphLaunch(runnable, cudaStreamPerThread)); });
  CUDA_CHECK(cudaGraphExecDestroy(runnable));
  CUDA_CHECK(cudaGraphDestroy(graph));
  return time / batch;
}

double seconds_of_round_trip() {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < batch; ++i) {
    launch_one();
    runtime::synchronize();
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / batch;
}

double blocks_per_second(int threads) {
  constexpr int blocks = 4096;
  return blocks *
         rounds_per_second([&](int rounds) { empty_kernel<<<rounds * blocks, threads>>>(); });
}

}  // namespace

Figures launch_costs(const Gpu& gpu) {
  return {{"alone_us", 1e6 * seconds(launch_one, batch)},
          {"queued_us", 1e6 * seconds(launch_batch) / batch},
          {"graph_us", 1e6 * seconds_in_graph()},
          {"round_trip_us", 1e6 * seconds_of_round_trip()},
          {"blocks_per_us", blocks_per_second(32) / 1e6},
          {"cycles_per_warp", 1 / gpu.per_cycle(32 * blocks_per_second(1024))}};
}

}  // namespace pop::calibrate
