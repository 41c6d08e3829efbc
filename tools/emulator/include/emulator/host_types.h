// The types and constants of the CUDA runtime, with NVIDIA's values.
#pragma once

#define CUDART_VERSION 12000

// Each error: its name after "cudaError", its number, and what cudaGetErrorString() says.
#define POP_CUDA_ERRORS(X)                                                                         \
  X(InvalidValue, 1, "invalid argument")                                                           \
  X(MemoryAllocation, 2, "out of memory")                                                          \
  X(InitializationError, 3, "initialization error")                                                \
  X(InvalidConfiguration, 9, "invalid configuration argument")                                     \
  X(InvalidPitchValue, 12, "invalid pitch argument")                                               \
  X(InvalidSymbol, 13, "invalid device symbol")                                                    \
  X(InvalidDevicePointer, 17, "invalid device pointer")                                            \
  X(InvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                               \
  X(InsufficientDriver, 35, "CUDA driver version is insufficient for CUDA runtime version")        \
  X(NoDevice, 100, "no CUDA-capable device is detected")                                           \
  X(InvalidDevice, 101, "invalid device ordinal")                                                  \
  X(NoKernelImageForDevice, 209, "no kernel image is available for execution on the device")       \
  X(InvalidResourceHandle, 400, "invalid resource handle")                                         \
  X(NotReady, 600, "device not ready")                                                             \
  X(IllegalAddress, 700, "an illegal memory access was encountered")                               \
  X(LaunchOutOfResources, 701, "too many resources requested for launch")                          \
  X(LaunchTimeout, 702, "the launch timed out and was terminated")                                 \
  X(Assert, 710, "device-side assert triggered")                                                   \
  X(IllegalInstruction, 715, "an illegal instruction was encountered")                             \
  X(MisalignedAddress, 716, "misaligned address")                                                  \
  X(LaunchFailure, 719, "unspecified launch failure")                                              \
  X(CooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch")                       \
  X(NotSupported, 801, "operation not supported")                                                  \
  X(InvalidClusterSize, 912, "a kernel launch error has occurred due to cluster misconfiguration") \
  X(Unknown, 999, "unknown error")

#define POP_ENUMERATOR(name, number, text) cudaError##name = number,
enum cudaError { cudaSuccess = 0, POP_CUDA_ERRORS(POP_ENUMERATOR) };
#undef POP_ENUMERATOR
using cudaError_t = cudaError;

enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};

enum cudaMemoryType {
  cudaMemoryTypeUnregistered,
  cudaMemoryTypeHost,
  cudaMemoryTypeDevice,
  cudaMemoryTypeManaged
};

struct cudaPointerAttributes {
  cudaMemoryType type;
  int device;
  void *devicePointer, *hostPointer;
};

enum cudaMemLocationType { cudaMemLocationTypeDevice = 1, cudaMemLocationTypeHost };

struct cudaMemLocation {
  cudaMemLocationType type;
  int id;
};

enum cudaFuncAttribute {
  cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
  cudaFuncAttributePreferredSharedMemoryCarveout
};

enum cudaDeviceAttr {
  cudaDevAttrMaxThreadsPerBlock = 1,
  cudaDevAttrMaxBlockDimX,
  cudaDevAttrMaxBlockDimY,
  cudaDevAttrMaxBlockDimZ,
  cudaDevAttrMaxGridDimX,
  cudaDevAttrMaxGridDimY,
  cudaDevAttrMaxGridDimZ,
  cudaDevAttrMaxSharedMemoryPerBlock,
  cudaDevAttrTotalConstantMemory,
  cudaDevAttrWarpSize,
  cudaDevAttrMaxRegistersPerBlock = 12,
  cudaDevAttrClockRate,
  cudaDevAttrMultiProcessorCount = 16,
  cudaDevAttrMemoryClockRate = 36,
  cudaDevAttrGlobalMemoryBusWidth,
  cudaDevAttrL2CacheSize,
  cudaDevAttrMaxThreadsPerMultiProcessor,
  cudaDevAttrComputeCapabilityMajor = 75,
  cudaDevAttrComputeCapabilityMinor,
  cudaDevAttrMaxSharedMemoryPerMultiprocessor = 81,
  cudaDevAttrMaxRegistersPerMultiprocessor,
  cudaDevAttrManagedMemory,
  cudaDevAttrConcurrentManagedAccess = 89,
  cudaDevAttrCooperativeLaunch = 95,
  cudaDevAttrMaxSharedMemoryPerBlockOptin = 97,
  cudaDevAttrMaxBlocksPerMultiprocessor = 106
};

struct cudaDeviceProp {
  char name[256];
  int major, minor;
  int multiProcessorCount, warpSize;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int maxThreadsDim[3], maxGridSize[3];
  int regsPerBlock, regsPerMultiprocessor;
  size_t totalGlobalMem, totalConstMem, memPitch;
  size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
  int l2CacheSize, memoryBusWidth;
  int clockRate, memoryClockRate, deviceOverlap;  // CUDA 13 dropped these three
  int asyncEngineCount, concurrentKernels, cooperativeLaunch, integrated, ECCEnabled;
  int canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess;
  int pciBusID, pciDeviceID, pciDomainID;
};

using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
using cudaHostFn_t = void (*)(void*);

#define CUDART_CB
#define cudaStreamLegacy (reinterpret_cast<cudaStream_t>(1))
#define cudaStreamPerThread (reinterpret_cast<cudaStream_t>(2))

constexpr unsigned cudaStreamDefault = 0, cudaStreamNonBlocking = 1;
constexpr unsigned cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2;
constexpr unsigned cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2,
                   cudaHostAllocWriteCombined = 4;
constexpr unsigned cudaMemAttachGlobal = 1, cudaDeviceMapHost = 8;
constexpr int cudaCpuDeviceId = -1, cudaSharedmemCarveoutMaxShared = 100;
