// Everything that host code needs from the CUDA runtime. gpu/runtime.cu has the real calls;
// no_gpu.cpp stands in for them in a program that was built without nvcc.
#pragma once

#include <cstdint>
#include <string>

#include "common/tensor.hpp"

namespace pop {

struct DeviceProperties {
  std::string name;
  int architecture = 0;           // the compute capability: 90 for 9.0
  int compiled_architecture = 0;  // that of the code it runs, which may be older
  int sm_count = 0;
  int threads_per_sm = 0;
  int warp_size = 0;
  int64_t memory_bytes = 0;
  int64_t l2_bytes = 0;
  int64_t shared_bytes_per_block = 0;  // the most that a kernel can ask for
  bool emulated = false;               // its kernels run on the CPU, so keep their problems small
  bool predicted = false;  // its kernels compute nothing: they are only sampled, for their time
};

struct NoGpu : std::runtime_error {  // the message says why not
  using std::runtime_error::runtime_error;
};

namespace runtime {

DeviceProperties open_gpu(int index);  // throws NoGpu

void* allocate(int64_t bytes);  // null if there is no room
void release(void* memory) noexcept;
int64_t free_bytes();
void copy(void* to, Device to_device, const void* from, Device from_device, int64_t bytes);
void convert(Tensor to, Tensor from);  // on the GPU, between any strides and types of float
void set_bytes(void* memory, int value, int64_t bytes);
void synchronize();  // waits until the GPU has done all that it was given

// An event is a mark in the GPU's queue of work. The GPU notes the time when it gets there.
using Event = void*;
Event record_event();
double milliseconds_between(Event start, Event stop);  // waits for both, and disposes of them

void push_range(const char* name);  // names a stretch of work for Nsight
void pop_range();

// Keeps every fp32 unit busy for a moment, and returns the number of operations.
double multiply_add_at_peak(const DeviceProperties& gpu);
void read_at_peak(const void* memory, int64_t bytes);  // which are zeros

}  // namespace runtime
}  // namespace pop
