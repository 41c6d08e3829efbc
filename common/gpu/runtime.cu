#include "common/runtime.hpp"

#include "common/gpu/cuda.cuh"
#include "common/gpu/elements.hpp"
#include "common/support/emulation.hpp"
#include "common/support/host/limits.hpp"

#if !defined(POP_EMULATED) && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define POP_HAS_NVTX
#endif

namespace pop {

void check_cuda(cudaError_t status, const char* call, const char* file, int line) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(concat(file, ":", line, ": ", call, ": ", cudaGetErrorString(status)));
}

namespace runtime {
namespace {

constexpr int chains = 8, rounds = 4096;

// Each thread runs several chains of multiply-adds that do not wait for each other.
__global__ void multiply_add_kernel(float* never_written, float factor) {
  float x[chains];
  for (int c = 0; c < chains; ++c) x[c] = threadIdx.x + c;
#pragma unroll 32
  for (int round = 0; round < rounds; ++round) {
    for (int c = 0; c < chains; ++c) x[c] = x[c] * factor + 1.0f;
  }
  float sum = 0;
  for (int c = 0; c < chains; ++c) sum += x[c];
  if (sum < 0) *never_written = sum;  // without a use, the compiler would drop the loop
}

// Each thread reads four times 16 bytes, and waits for none of them before it asks for the next.
__global__ void read_kernel(int* never_written, const int4* zeros, int64_t count) {
  const int64_t first = 4 * int64_t{blockDim.x} * blockIdx.x + threadIdx.x;
  int bits = 0;
  for (int step = 0; step < 4; ++step) {
    const int64_t i = first + step * int64_t{blockDim.x};
    const int4 x = zeros[i < count ? i : 0];
    bits |= x.x | x.y | x.z | x.w;
  }
  if (bits != 0) *never_written = bits;
}

// One thread per element.
__global__ void convert_kernel(Tensor to, Tensor from, int64_t count) {
  int64_t rest = blockIdx.x * int64_t{blockDim.x} + threadIdx.x, to_at = 0, from_at = 0;
  if (rest >= count) return;
#pragma unroll
  for (int d = Shape::max_rank - 1; d >= 0; --d) {
    if (d >= to.shape.rank) continue;
    const int64_t index = d == 0 ? rest : rest % to.shape.sizes[d];
    if (d > 0) rest /= to.shape.sizes[d];
    to_at += index * to.strides[d];
    from_at += index * from.strides[d];
  }
  const float value = load_float(from.data, from_at, from.type);
  store_float(to.data, to_at, to.type, value);
}

std::string cuda_version(int number) { return concat(number / 1000, ".", number % 1000 / 10); }

std::string driver_too_old() {
  int driver = 0, toolkit = 0;
  cudaDriverGetVersion(&driver);
  cudaRuntimeGetVersion(&toolkit);
  return concat("the driver supports CUDA ", cuda_version(driver), ", but the toolkit is ",
                cuda_version(toolkit), ": update the driver");
}

void expect_a_gpu() {
  int gpus = 0, driver = 0;
  const cudaError_t status = cudaGetDeviceCount(&gpus);
  if (status == cudaSuccess && gpus > 0) return;

  cudaDriverGetVersion(&driver);
  if (status == cudaErrorInsufficientDriver) {
    throw NoGpu(driver == 0 ? "no NVIDIA driver is installed" : driver_too_old());
  }
  if (status == cudaErrorNoDevice || status == cudaSuccess) {
    throw NoGpu("no GPU is visible (is CUDA_VISIBLE_DEVICES set?)");
  }
  throw NoGpu(concat("the driver does not answer: ", cudaGetErrorString(status)));
}

[[noreturn]] void refuse_busy(const DeviceProperties& gpu, cudaError_t status) {
  throw NoGpu(concat("the ", gpu.name, " cannot be used: ", cudaGetErrorString(status)));
}

#ifndef POP_EMULATED
// The architecture whose code the current GPU runs, of those that this program was compiled for.
int compiled_architecture(const DeviceProperties& gpu) {
  cudaFuncAttributes attributes;
  const cudaError_t status = cudaFuncGetAttributes(&attributes, multiply_add_kernel);
  if (status == cudaSuccess) return attributes.ptxVersion;

  if (status == cudaErrorMemoryAllocation) refuse_busy(gpu, status);
  if (gpu.architecture < 75) {
    throw NoGpu(concat("the ", gpu.name, " is sm_", gpu.architecture,
                       ", and the course needs sm_75 or newer"));
  }
  // Code for an older GPU has to be translated by the driver, which cannot read newer PTX.
  const std::string why = status == cudaErrorUnsupportedPtxVersion
                              ? "unsupported toolchain, since " + driver_too_old()
                              : cudaGetErrorString(status);
  std::string built;
  for (const int target : {__CUDA_ARCH_LIST__}) built += concat(" sm_", target / 10);
  throw NoGpu(concat("this program cannot run on the ", gpu.name, " (sm_", gpu.architecture,
                     "): ", why, ". It was compiled for", built,
                     "; build it with CUDAARCHS=", gpu.architecture));
}
#endif

}  // namespace

DeviceProperties open_gpu(int index) {
  expect_a_gpu();
  cudaDeviceProp properties;
  CUDA_CHECK(cudaGetDeviceProperties(&properties, index));
  DeviceProperties gpu;
  gpu.name = properties.name;
  gpu.architecture = gpu.compiled_architecture = 10 * properties.major + properties.minor;
  gpu.sm_count = properties.multiProcessorCount;
  gpu.threads_per_sm = properties.maxThreadsPerMultiProcessor;
  gpu.warp_size = properties.warpSize;
  gpu.memory_bytes = static_cast<int64_t>(properties.totalGlobalMem);
  gpu.l2_bytes = properties.l2CacheSize;
  gpu.shared_bytes_per_block = static_cast<int64_t>(properties.sharedMemPerBlockOptin);
  if (const cudaError_t status = cudaSetDevice(index); status != cudaSuccess) {
    refuse_busy(gpu, status);
  }

#ifdef POP_EMULATED
  gpu.predicted = emulation::predicting != emulation::Predicting::no;
  gpu.emulated = !gpu.predicted;
#else
  gpu.compiled_architecture = compiled_architecture(gpu);
#endif
  return gpu;
}

void* allocate(int64_t bytes) {
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // clears the error
    return nullptr;
  }
  CUDA_CHECK(status);
  return memory;
}

void release(void* memory) noexcept { cudaFree(memory); }

int64_t free_bytes() {
#ifndef POP_EMULATED
  // An integrated GPU, as in a Jetson, shares the host's memory. CUDA then counts the page cache as
  // taken, though Linux gives it up on demand.
  int device = 0, integrated = 0;
  CUDA_CHECK(cudaGetDevice(&device));
  CUDA_CHECK(cudaDeviceGetAttribute(&integrated, cudaDevAttrIntegrated, device));
  if (integrated) return free_host_bytes();
#endif
  size_t free = 0, total = 0;
  CUDA_CHECK(cudaMemGetInfo(&free, &total));
  return static_cast<int64_t>(free);
}

void copy(void* to, Device to_device, const void* from, Device from_device, int64_t bytes) {
  if (emulation::leaves_out(bytes)) return;
  if (to_device == from_device) {  // joins the GPU's queue: the host does not wait
    CUDA_CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice));
  } else if (to_device == Device::gpu) {
    CUDA_CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyHostToDevice));
  } else {
    CUDA_CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
  }
}

void convert(Tensor to, Tensor from) {
  convert_kernel<<<blocks_for(to.count(), 256), 256>>>(to, from, to.count());
  CUDA_CHECK_LAUNCH();
}

void set_bytes(void* memory, int value, int64_t bytes) {
  if (emulation::leaves_out(bytes)) return;
  CUDA_CHECK(cudaMemsetAsync(memory, value, bytes));
}

void synchronize() { CUDA_CHECK(cudaDeviceSynchronize()); }

Event record_event() {
  cudaEvent_t event;
  CUDA_CHECK(cudaEventCreate(&event));
  CUDA_CHECK(cudaEventRecord(event));
  return event;
}

double milliseconds_between(Event start, Event stop) {
  const auto from = static_cast<cudaEvent_t>(start), to = static_cast<cudaEvent_t>(stop);
  float milliseconds = 0;
  CUDA_CHECK(cudaEventSynchronize(to));
  CUDA_CHECK(cudaEventElapsedTime(&milliseconds, from, to));
  CUDA_CHECK(cudaEventDestroy(from));
  CUDA_CHECK(cudaEventDestroy(to));
  return milliseconds;
}

#ifdef POP_HAS_NVTX
void push_range(const char* name) { nvtxRangePushA(name); }
void pop_range() { nvtxRangePop(); }
#else
void push_range(const char*) {}
void pop_range() {}
#endif

double multiply_add_at_peak(const DeviceProperties& gpu) {
  const int blocks = 64 * gpu.sm_count, threads = 256;
  multiply_add_kernel<<<blocks, threads>>>(nullptr, 0.5f);
  CUDA_CHECK_LAUNCH();
  return 2.0 * blocks * threads * chains * rounds;
}

void read_at_peak(const void* memory, int64_t bytes) {
  read_kernel<<<blocks_for(bytes / 16, 4 * 256), 256>>>(nullptr, static_cast<const int4*>(memory),
                                                        bytes / 16);
  CUDA_CHECK_LAUNCH();
}

}  // namespace runtime
}  // namespace pop
