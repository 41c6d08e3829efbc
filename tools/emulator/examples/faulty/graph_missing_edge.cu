// The kernel's node does not depend on the node that clears its counter.
__global__ void count(int* total) {
  atomicAdd(total, 1);  // <- stream-race
}

int main() {
  int* total;
  cudaMalloc(&total, sizeof(int));
  cudaGraph_t graph;
  cudaGraphNode_t clearing, counting;
  cudaGraphCreate(&graph, 0);
  const cudaMemsetParams clear{total, 0, 0, sizeof(int), 1, 1};
  cudaGraphAddMemsetNode(&clearing, graph, nullptr, 0, &clear);  // <- stream-race
  void* arguments[] = {&total};
  const cudaKernelNodeParams launch{(void*)count, dim3(1), dim3(64), 0, arguments, nullptr};
  cudaGraphAddKernelNode(&counting, graph, nullptr, 0, &launch);

  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, graph);
  cudaGraphLaunch(exec, nullptr);
  return cudaDeviceSynchronize() != cudaSuccess;
}
