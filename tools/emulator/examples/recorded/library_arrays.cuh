// What the recordings of the libraries share: arrays of small whole numbers, whose sums are exact
// in any order, and a line for each result.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <vector>

// cuBLAS prints complaints of its own, so stdout goes to stderr, and our lines where it went.
inline FILE* lines() {
  static FILE* const file = fdopen(dup(1), "w");
  dup2(2, 1);
  return file;
}

template <class T>
struct Array {  // of complex numbers, if it is used as pairs
  explicit Array(int size, unsigned seed = 1, int largest = 3) : size(size) {
    cudaMalloc(&data, size * sizeof(T));
    std::vector<float> values(size);
    for (float& value : values) {
      value = int((seed = seed * 1664525 + 1013904223) >> 16) % (2 * largest + 1) - largest;
    }
    set(values);
  }
  Array(const Array&) = delete;
  ~Array() { cudaFree(data); }

  void set(const std::vector<float>& values, int first = 0) {
    std::vector<T> converted;
    for (const float value : values) converted.push_back(T(value));
    cudaMemcpy(data + first, converted.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
  }

  operator T*() const { return data; }
  template <class Other>
  Other* as() const {
    return reinterpret_cast<Other*>(data);
  }

  T* data;
  int size;
};

// The status, the first elements, and a sum in which each place has its own weight.
template <class T>
void show(const char* name, int status, const Array<T>& array) {
  std::vector<T> values(array.size);
  cudaMemcpy(values.data(), array.data, array.size * sizeof(T), cudaMemcpyDeviceToHost);
  fprintf(lines(), "%s: status %d,", name, status);
  double sum = 0;
  for (int i = 0; i < array.size; ++i) {
    const double value = float(values[i]) + 0.0;  // without the sign of a zero
    if (i < 10) fprintf(lines(), " %.9g", value);
    sum += value * (1 + i % 13 / 16.0);
  }
  fprintf(lines(), " sum %.9g\n", sum);
}

inline void show(const char* name, int status, double value = 0) {
  fprintf(lines(), "%s: status %d, %.9g\n", name, status, value);
}
