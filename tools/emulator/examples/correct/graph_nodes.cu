// A graph that is built node by node: a fill, a child, a loop that a kernel ends, and a copy.
#include "../arrays.cuh"

__global__ void add_index(int* data) { data[threadIdx.x] += threadIdx.x; }

__global__ void count_down(int* turns, cudaGraphConditionalHandle again) {
  cudaGraphSetConditional(again, --*turns > 0);
}

void CUDART_CB negate_first(void* data) { static_cast<int*>(data)[0] *= -1; }

cudaGraphNode_t add_launch(cudaGraph_t graph, void* kernel, int threads, void** arguments) {
  const cudaKernelNodeParams launch{kernel, dim3(1), dim3(threads), 0, arguments, nullptr};
  cudaGraphNode_t node;
  check(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &launch));
  return node;
}

int main() {
  constexpr int n = 64, bytes = n * sizeof(int);
  DeviceArray<int> data(n), turns(std::vector<int>{3});
  int* host;
  check(cudaMallocHost(&host, bytes));
  void* on_data[] = {&data.data};

  cudaGraph_t graph, child;
  cudaGraphNode_t fill, nested, loop, copy, last;
  check(cudaGraphCreate(&graph, 0));
  check(cudaGraphCreate(&child, 0));
  const cudaMemsetParams thousands{data.data, 0, 1000, sizeof(int), n, 1};
  check(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &thousands));
  add_launch(child, reinterpret_cast<void*>(add_index), n, on_data);
  check(cudaGraphAddChildGraphNode(&nested, graph, &fill, 1, child));
  check(cudaGraphDestroy(child));

  cudaGraphNodeParams repeat = {cudaGraphNodeTypeConditional};
  check(cudaGraphConditionalHandleCreate(&repeat.conditional.handle, graph, 1,
                                         cudaGraphCondAssignDefault));
  repeat.conditional.type = cudaGraphCondTypeWhile;
  repeat.conditional.size = 1;
  check(cudaGraphAddNode(&loop, graph, &nested, nullptr, 1, &repeat));
  void* on_turns[] = {&turns.data, &repeat.conditional.handle};
  add_launch(repeat.conditional.phGraph_out[0], (void*)add_index, n, on_data);
  add_launch(repeat.conditional.phGraph_out[0], (void*)count_down, 1, on_turns);

  check(cudaGraphAddMemcpyNode1D(&copy, graph, &loop, 1, host, data.data, bytes,
                                 cudaMemcpyDeviceToHost));
  const cudaHostNodeParams negate{negate_first, host};
  check(cudaGraphAddHostNode(&last, graph, &copy, 1, &negate));

  cudaGraphExec_t exec;
  check(cudaGraphInstantiate(&exec, graph));
  check(cudaGraphLaunch(exec, nullptr));
  check(cudaDeviceSynchronize());
  std::vector<int> expected(n);
  for (int i = 0; i < n; ++i) expected[i] = i ? 1000 + 4 * i : -1000;
  return compare(std::vector<int>(host, host + n), expected);
}
