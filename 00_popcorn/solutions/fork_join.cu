// One event lets the side stream leave the main one, and another brings it back.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void pop_kernel(float* corn, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) corn[i] *= 42.0f;
}

__global__ void melt_kernel(float* butter, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) butter[i] += 30.0f;
}

__global__ void mix_kernel(float* bowl, const float* corn, const float* butter, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) bowl[i] = corn[i] + butter[i];
}

struct Kitchen {
  cudaStream_t main, side;
  cudaEvent_t fork, join;
};

void make_snack(const Kitchen& kitchen, float* bowl, float* corn, float* butter, int n) {
  const unsigned blocks = blocks_for(n, 256);
  CUDA_CHECK(cudaEventRecord(kitchen.fork, kitchen.main));
  CUDA_CHECK(cudaStreamWaitEvent(kitchen.side, kitchen.fork));

  pop_kernel<<<blocks, 256, 0, kitchen.main>>>(corn, n);
  melt_kernel<<<blocks, 256, 0, kitchen.side>>>(butter, n);

  CUDA_CHECK(cudaEventRecord(kitchen.join, kitchen.side));
  CUDA_CHECK(cudaStreamWaitEvent(kitchen.main, kitchen.join));
  mix_kernel<<<blocks, 256, 0, kitchen.main>>>(bowl, corn, butter, n);
  CUDA_CHECK_LAUNCH();
}

// Leave this as it is. It captures make_snack's work as a graph, which shows what waits for what,
// and runs that. It returns how many kernels wait for no other.
int cook(Context& context, Tensor bowl, Tensor corn, Tensor butter) {
  Kitchen kitchen;
  for (auto* stream : {&kitchen.main, &kitchen.side}) CUDA_CHECK(cudaStreamCreate(stream));
  for (auto* event : {&kitchen.fork, &kitchen.join}) CUDA_CHECK(cudaEventCreate(event));
  context.synchronize();

  cudaGraph_t graph;
  CUDA_CHECK(cudaStreamBeginCapture(kitchen.main, cudaStreamCaptureModeGlobal));
  make_snack(kitchen, bowl.floats(), corn.floats(), butter.floats(), bowl.count());
  CUDA_CHECK(cudaStreamEndCapture(kitchen.main, &graph));
  size_t roots = 0;
  CUDA_CHECK(cudaGraphGetRootNodes(graph, nullptr, &roots));

  cudaGraphExec_t playable;
  CUDA_CHECK(cudaGraphInstantiate(&playable, graph, 0));
  CUDA_CHECK(cudaGraphLaunch(playable, kitchen.main));
  context.synchronize();

  CUDA_CHECK(cudaGraphExecDestroy(playable));
  CUDA_CHECK(cudaGraphDestroy(graph));
  for (auto event : {kitchen.fork, kitchen.join}) CUDA_CHECK(cudaEventDestroy(event));
  for (auto stream : {kitchen.main, kitchen.side}) CUDA_CHECK(cudaStreamDestroy(stream));
  return roots;
}

}  // namespace pop::exercise
