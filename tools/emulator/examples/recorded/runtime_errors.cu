// What the runtime answers to calls that are wrong on purpose, and to some that only look so.
#include <cstdio>

#define SHOW(...) show(#__VA_ARGS__, __VA_ARGS__)

void show(const char* call, cudaError_t error) {
  printf("%s: %s, %s\n", call, cudaGetErrorName(error), cudaGetErrorString(error));
  cudaGetLastError();
}

__global__ void nothing() {}

cudaError_t launch(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
  nothing<<<grid, block, shared_bytes, stream>>>();
  return cudaGetLastError();
}

cudaError_t launch_clusters(unsigned blocks, unsigned cluster) {
  cudaLaunchAttribute size{cudaLaunchAttributeClusterDimension};
  size.val.clusterDim = {cluster, 1, 1};
  const cudaLaunchConfig_t config{dim3(blocks), dim3(32), 0, nullptr, &size, 1};
  return cudaLaunchKernelEx(&config, nothing);
}

void of_launches() {
  SHOW(launch(0, 32));
  SHOW(launch(1, 1025));
  SHOW(launch(dim3(1, 65536), 32));
  SHOW(launch(1, 32, 49 << 10));
  SHOW(launch_clusters(4, 2));
  SHOW(launch_clusters(3, 2));
  SHOW(launch_clusters(32, 32));
  SHOW(cudaLaunchCooperativeKernel(nothing, 1 << 20, 256, nullptr));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
}

void of_devices_and_events() {
  int number;
  float time;
  cudaEvent_t fresh, untimed;
  cudaEventCreate(&fresh);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  cudaEventRecord(untimed);
  cudaDeviceSynchronize();
  SHOW(cudaSetDevice(99));
  SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 99));
  SHOW(cudaDeviceCanAccessPeer(&number, 0, 0));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaEventQuery(fresh));
  SHOW(cudaEventElapsedTime(&time, fresh, fresh));
  SHOW(cudaEventElapsedTime(&time, untimed, untimed));
  SHOW(cudaStreamDestroy(nullptr));
}

void of_memory() {
  alignas(4096) static char host[8192];
  char *data, *other;
  cudaMalloc(&data, 1024);
  SHOW(cudaMalloc(&other, size_t{1} << 50));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(data + 4));
  SHOW(cudaFreeHost(data));
  SHOW(cudaMemcpy(data, host, 16, cudaMemcpyKind(7)));
  SHOW(cudaMemcpy(data, host, 2048, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(data, 8, host, 16, 16, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(data, 0, 2048));
  SHOW(cudaMemcpyToSymbol(host, host, 4));
  SHOW(cudaMemPrefetchAsync(data, 16, cudaMemLocation{cudaMemLocationTypeDevice, 0}, 0));
  SHOW(cudaHostRegister(host, sizeof host, cudaHostRegisterDefault));
  SHOW(cudaHostRegister(host, sizeof host, cudaHostRegisterDefault));
  SHOW(cudaHostUnregister(host));
  SHOW(cudaHostUnregister(host));
}

void of_textures() {
  const cudaChannelFormatDesc three =
      cudaCreateChannelDesc(8, 8, 8, 0, cudaChannelFormatKindSigned);
  const cudaChannelFormatDesc integers = cudaCreateChannelDesc<int>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  cudaArray_t& array = resource.res.array.array;
  cudaTextureDesc blended{}, normalised{};
  blended.filterMode = cudaFilterModeLinear;
  normalised.readMode = cudaReadModeNormalizedFloat;
  cudaTextureObject_t texture;
  int host[16] = {};
  SHOW(cudaMallocArray(&array, &three, 4, 2));
  SHOW(cudaMallocArray(&array, &integers, 4, 2));
  SHOW(cudaMemcpy2DToArray(array, 0, 0, host, 32, 32, 2, cudaMemcpyHostToDevice));
  SHOW(cudaCreateTextureObject(&texture, &resource, &blended, nullptr));
  SHOW(cudaCreateTextureObject(&texture, &resource, &normalised, nullptr));
}

// Shows what the call gives during a capture, and then what ending the capture gives.
#define IN_CAPTURE(mode, ...)                                   \
  cudaStreamBeginCapture(stream, cudaStreamCaptureMode##mode);  \
  launch(1, 32, 0, stream);                                     \
  show("in a " #mode " capture, " #__VA_ARGS__, (__VA_ARGS__)); \
  show("  and its end", cudaStreamEndCapture(stream, &graph))

void of_captures() {
  cudaStream_t stream, other;
  cudaEvent_t event;
  cudaGraph_t graph;
  void* data;
  cudaStreamCreate(&stream);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cudaEventCreate(&event);
  const auto fork = [&] {
    cudaEventRecord(event, stream);
    return cudaStreamWaitEvent(other, event);
  };
  SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(stream, &graph));
  IN_CAPTURE(Global, cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  IN_CAPTURE(Global, cudaStreamSynchronize(stream));
  IN_CAPTURE(Global, cudaStreamQuery(stream));
  IN_CAPTURE(Global, cudaStreamSynchronize(other));
  IN_CAPTURE(Relaxed, cudaStreamSynchronize(other));
  IN_CAPTURE(Relaxed, cudaDeviceSynchronize());
  IN_CAPTURE(Global, cudaMalloc(&data, 16));
  IN_CAPTURE(Relaxed, cudaMalloc(&data, 16));
  IN_CAPTURE(Global, cudaMemset(data, 0, 16));
  IN_CAPTURE(Global, launch(1, 32));
  IN_CAPTURE(Global, launch(1, 32, 0, other));
  IN_CAPTURE(Global, cudaEventRecord(event, stream), cudaEventQuery(event));
  IN_CAPTURE(Global, fork());
  IN_CAPTURE(Global, fork(), launch(1, 32, 0, other));
}

void of_graphs() {
  cudaGraph_t graph;
  cudaGraphNode_t a, b;
  cudaGraphExec_t exec;
  cudaGraphExecUpdateResultInfo update;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddEmptyNode(&a, graph, nullptr, 0);
  SHOW(cudaGraphInstantiate(&exec, graph));
  cudaGraphAddEmptyNode(&b, graph, &a, 1);
  SHOW(cudaGraphExecUpdate(exec, graph, &update));
  printf("the reason: %d\n", update.result);
  SHOW(cudaGraphAddDependencies(graph, &a, &b, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &b, &a, nullptr, 1));
  SHOW(cudaGraphInstantiate(&exec, graph));
}

int main() {
  of_launches();
  of_devices_and_events();
  of_memory();
  of_textures();
  of_graphs();
  of_captures();
}
