// How every benchmark is timed, and what their kernels share.
#pragma once

#include <algorithm>
#include <vector>

#include "common/gpu/cuda.cuh"
#include "tools/emulator/calibrate/benchmarks.hpp"

namespace pop::calibrate {

constexpr int block_threads = 256;

inline int blocks_to_fill(const Gpu& gpu) {
  return gpu.sm_count * (gpu.threads_per_sm / block_threads);
}

// The median time between an event before `work` and one after it.
template <class Work>
double seconds(Work work, int runs = 5) {
  std::vector<double> times;
  work();  // the first run loads the kernel and fills the caches
  for (int run = 0; run < runs; ++run) {
    runtime::synchronize();
    const runtime::Event start = runtime::record_event();
    work();
    times.push_back(runtime::milliseconds_between(start, runtime::record_event()) / 1e3);
  }
  CUDA_CHECK_LAUNCH();
  std::sort(times.begin(), times.end());
  return times[runs / 2];
}

// Doubles the rounds until `work(rounds)` takes 2 ms, beside which a launch costs next to nothing.
// So a slow GPU is measured as quickly as a fast one.
template <class Work>
double rounds_per_second(Work work) {
  for (int rounds = 1; rounds <= 1 << 24; rounds *= 2) {
    const double time = seconds([&] { work(rounds); });
    if (time > 2e-3) return rounds / time;
  }
  throw std::runtime_error("a benchmark takes no time: the compiler has removed its work");
}

// A number below `count` that looks random, and is the same for the same `seed`.
__device__ inline uint32_t scatter(uint32_t seed, uint32_t count) {
  seed *= 0x9e3779b1;
  seed ^= seed >> 15;
  seed *= 0x85ebca6b;
  seed ^= seed >> 13;
  return __umulhi(seed * 0xc2b2ae35, count);
}

__device__ inline uint32_t bits_of(uint32_t value) { return value; }
__device__ inline uint32_t bits_of(float value) { return __float_as_uint(value); }
__device__ inline uint32_t bits_of(double value) { return __double2hiint(value); }
__device__ inline uint32_t bits_of(uint4 value) { return value.x ^ value.y ^ value.z ^ value.w; }

// The compiler removes work whose result nobody uses. It cannot know that this next to never
// stores.
__device__ inline void keep(uint32_t result, void* sink) {
  if (result == 0x13572468) *static_cast<uint32_t*>(sink) = result;
}

}  // namespace pop::calibrate
