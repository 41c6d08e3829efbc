// A captured graph with two branches and memory of its own, which is then updated in two ways.
#include "../arrays.cuh"

__global__ void scale(int* out, const int* in, char factor, double offset) {
  out[threadIdx.x] = in[threadIdx.x] * factor + offset;
}

__global__ void add_halves(int* sums, const int* halves) {
  sums[threadIdx.x] += halves[threadIdx.x] + halves[threadIdx.x + blockDim.x];
}

constexpr int n = 64;

cudaGraph_t capture(cudaStream_t trunk, int* sums, const int* in, char factor) {
  cudaStream_t branch;
  cudaEvent_t event;
  check(cudaStreamCreate(&branch));
  check(cudaEventCreate(&event));

  check(cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal));
  int* halves;
  check(cudaMallocAsync(&halves, 2 * n * sizeof(int), trunk));
  check(cudaEventRecord(event, trunk));
  check(cudaStreamWaitEvent(branch, event));
  scale<<<1, n, 0, trunk>>>(halves, in, factor, 1);
  check(cudaMemcpyAsync(halves + n, in, n * sizeof(int), cudaMemcpyDeviceToDevice, branch));
  check(cudaEventRecord(event, branch));
  check(cudaStreamWaitEvent(trunk, event));
  add_halves<<<1, n, 0, trunk>>>(sums, halves);
  check(cudaFreeAsync(halves, trunk));
  cudaGraph_t graph;
  check(cudaStreamEndCapture(trunk, &graph));
  return graph;
}

void change_offset(cudaGraphExec_t exec, cudaGraph_t graph, double offset) {
  cudaGraphNode_t nodes[8];
  size_t count = 8;
  check(cudaGraphGetNodes(graph, nodes, &count));
  for (size_t i = 0; i < count; ++i) {
    cudaGraphNodeType type;
    cudaKernelNodeParams launch;
    check(cudaGraphNodeGetType(nodes[i], &type));
    if (type != cudaGraphNodeTypeKernel) continue;
    check(cudaGraphKernelNodeGetParams(nodes[i], &launch));
    if (launch.func != (void*)scale) continue;
    void** const old = launch.kernelParams;
    void* arguments[] = {old[0], old[1], old[2], &offset};
    launch.kernelParams = arguments;
    check(cudaGraphExecKernelNodeSetParams(exec, nodes[i], &launch));
  }
}

int main() {
  const std::vector<int> values = numbers<int>(n);
  DeviceArray<int> in(values), sums(values);
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  const cudaGraph_t graph = capture(stream, sums.data, in.data, 2);
  cudaGraphExec_t exec;
  check(cudaGraphInstantiate(&exec, graph));
  check(cudaGraphLaunch(exec, stream));
  check(cudaGraphLaunch(exec, stream));
  change_offset(exec, graph, 10);
  check(cudaGraphLaunch(exec, stream));

  cudaGraph_t plain[2];
  for (int i = 0; i < 2; ++i) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    scale<<<1, n, 0, stream>>>(sums.data, sums.data, 2 + i, 0);
    check(cudaStreamEndCapture(stream, &plain[i]));
  }
  cudaGraphExecUpdateResultInfo update;
  check(cudaGraphInstantiate(&exec, plain[0]));
  check(cudaGraphExecUpdate(exec, plain[1], &update));
  check(cudaGraphLaunch(exec, stream));

  std::vector<int> expected(n);
  for (int i = 0; i < n; ++i) expected[i] = 3 * (10 * values[i] + 12);
  return compare(sums.to_host(), expected);
}
