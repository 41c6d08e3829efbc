// What a file of trials includes. A trial is one launch or one copy, under a name. Run plainly, as
// by ./course profile, it happens once. With TIME_TRIALS defined, it is repeated and timed.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(1);
}

// An array on the GPU in which every byte is 0x3c: as floats 0.0115, as halves 1.06. It costs the
// host no loop, and lives until the program ends.
template <class Item>
Item* filled(size_t count) {
  Item* items = nullptr;
  check(cudaMalloc(&items, count * sizeof(Item)));
  check(cudaMemset(items, 0x3c, count * sizeof(Item)));
  return items;
}

template <class Item>
Item* uploaded(const std::vector<Item>& values) {
  Item* items = nullptr;
  check(cudaMalloc(&items, values.size() * sizeof(Item)));
  check(cudaMemcpy(items, values.data(), values.size() * sizeof(Item), cudaMemcpyHostToDevice));
  return items;
}

// An array on the GPU of random numbers from 0 to below `limit`, the same in every run.
inline int* random_ints(size_t count, int limit) {
  std::vector<int> values(count);
  uint64_t state = 1;
  for (int& value : values) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    value = (state >> 32) * limit >> 32;
  }
  return uploaded(values);
}

#ifdef TIME_TRIALS

// Prints the name and the median time in ms between an event before the work and one after it.
template <class Work>
void trial(const char* name, Work work) {
  constexpr int warm_ups = 5, runs = 21;
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  std::vector<float> times(warm_ups + runs);
  for (float& time : times) {
    check(cudaDeviceSynchronize());
    check(cudaEventRecord(start));
    work();
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaGetLastError());
    check(cudaEventElapsedTime(&time, start, stop));
  }
  std::sort(times.begin() + warm_ups, times.end());
  std::printf("trial %s %.4g\n", name, times[warm_ups + runs / 2]);
}

#else

template <class Work>
void trial(const char*, Work work) {
  work();
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());
}

#endif
