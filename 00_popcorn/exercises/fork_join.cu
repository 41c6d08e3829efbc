// 00-fork-join: Melt the butter while the corn pops
//
// Popping the corn and melting the butter have nothing to do with each other, and only the mixing
// needs both. In one stream, they take turns all the same.
//
// TODO: in make_snack, melt the butter in the stream `side`, so that the two can run at once. Order
// the streams with the two events: the host may not wait. Work in `side` must also come after
// whatever `main` held before, since that may be what fills the arrays.
// Read: docs/00_popcorn/streams.md#events
// Needs: sm_75, which the emulator imitates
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
  pop_kernel<<<blocks, 256, 0, kitchen.main>>>(corn, n);
  melt_kernel<<<blocks, 256, 0, kitchen.main>>>(butter, n);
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
