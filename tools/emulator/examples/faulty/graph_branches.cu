// Two branches of a captured graph use the same scratch buffer.
__global__ void left(float* scratch) {
  scratch[threadIdx.x] = 1;  // <- stream-race
}

__global__ void right(float* scratch) {
  scratch[threadIdx.x] = 2;  // <- stream-race
}

int main() {
  float* scratch;
  cudaMalloc(&scratch, 64 * sizeof(float));
  cudaStream_t trunk, branch;
  cudaStreamCreate(&trunk);
  cudaStreamCreate(&branch);
  cudaEvent_t fork, join;
  cudaEventCreate(&fork);
  cudaEventCreate(&join);

  cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal);
  cudaEventRecord(fork, trunk);
  cudaStreamWaitEvent(branch, fork);
  left<<<1, 64, 0, trunk>>>(scratch);
  right<<<1, 64, 0, branch>>>(scratch);
  cudaEventRecord(join, branch);
  cudaStreamWaitEvent(trunk, join);
  cudaGraph_t graph;
  cudaStreamEndCapture(trunk, &graph);

  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, graph);
  cudaGraphLaunch(exec, trunk);
  return cudaDeviceSynchronize() != cudaSuccess;
}
