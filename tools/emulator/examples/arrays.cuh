// What the correct examples share: inputs, copies, and the comparison with the CPU's answer.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <vector>

// Small whole numbers, so that sums of floats are exact in any order.
template <class T>
std::vector<T> numbers(int n, int limit = 10, unsigned seed = 1) {
  std::vector<T> values(n);
  for (T& value : values) value = ((seed = seed * 1664525 + 1013904223) >> 16) % limit;
  return values;
}

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  printf("%s\n", cudaGetErrorString(error));
  exit(1);
}

template <class T>
struct DeviceArray {
  explicit DeviceArray(size_t n) : size(n) { check(cudaMalloc(&data, n * sizeof(T))); }
  explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size()) {
    check(cudaMemcpy(data, values.data(), size * sizeof(T), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data); }

  std::vector<T> to_host() const {
    std::vector<T> values(size);
    check(cudaGetLastError());
    check(cudaMemcpy(values.data(), data, size * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  T* data = nullptr;
  size_t size;
};

template <class T>
T* zeros_on_device(size_t n) {
  T* data;
  check(cudaMalloc(&data, n * sizeof(T)));
  check(cudaMemset(data, 0, n * sizeof(T)));
  return data;
}

// Prints a sum in which each place has its own weight. Returns the exit status.
template <class T>
int compare(const std::vector<T>& actual, const std::vector<T>& expected) {
  double checksum = 0;
  for (size_t i = 0; i < actual.size(); ++i) checksum += actual[i] * (i % 97 + 1.0);
  printf("%s, checksum %.0f\n", actual == expected ? "right" : "WRONG", checksum);
  return actual != expected;
}

template <class T>
std::vector<T> sum_of(const std::vector<T>& values) {
  T sum = 0;
  for (const T value : values) sum += value;
  return {sum};
}
