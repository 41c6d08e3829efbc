// Each of the ways to order two streams, or a stream and the host, used as it should be.
#include "../arrays.cuh"

__global__ void add(int* data, int amount) { data[threadIdx.x] += amount; }

void CUDART_CB add_on_host(void* data) { static_cast<int*>(data)[0] += 100; }
void CUDART_CB add_in_callback(cudaStream_t, cudaError_t, void* data) { add_on_host(data); }

int main() {
  constexpr int n = 64, bytes = n * sizeof(int);
  int *host, *data, least, greatest;
  cudaStream_t first, second;
  cudaEvent_t event;
  check(cudaMallocHost(&host, bytes));
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  check(cudaStreamCreateWithPriority(&first, cudaStreamNonBlocking, greatest));
  check(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  for (int i = 0; i < n; ++i) host[i] = i;

  check(cudaMallocAsync(&data, bytes, first));
  check(cudaMemcpyAsync(data, host, bytes, cudaMemcpyHostToDevice, first));
  check(cudaEventRecord(event, first));
  check(cudaStreamWaitEvent(second, event));
  int amount = 1;
  void* arguments[] = {&data, &amount};
  check(cudaLaunchKernel((void*)add, 1, n, arguments, 0, second));
  check(cudaMemcpyAsync(host, data, bytes, cudaMemcpyDeviceToHost, second));
  check(cudaEventRecord(event, second));
  while (cudaEventQuery(event) == cudaErrorNotReady) continue;
  host[0] += 10;

  check(cudaLaunchHostFunc(first, add_on_host, host));
  check(cudaMemcpyAsync(data, host, bytes, cudaMemcpyHostToDevice, first));
  const cudaLaunchConfig_t config{dim3(1), dim3(n), 0, first};
  check(cudaLaunchKernelEx(&config, add, data, 2.0));
  check(cudaMemcpyAsync(host, data, bytes, cudaMemcpyDeviceToHost, first));
  check(cudaStreamAddCallback(first, add_in_callback, host, 0));
  check(cudaFreeAsync(data, first));
  while (cudaStreamQuery(first) == cudaErrorNotReady) continue;

  std::vector<int> expected(n);
  for (int i = 0; i < n; ++i) expected[i] = i + 3;
  expected[0] += 210;
  return compare(std::vector<int>(host, host + n), expected);
}
