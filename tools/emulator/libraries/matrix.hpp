// A matrix or a vector as the libraries see it. Whatever its type in memory, its elements are read
// and written as complex doubles, so that each routine is written once, and rounds once.
#pragma once

#include <emulator/small_floats.h>
#include <library_types.h>

#include <algorithm>
#include <utility>

namespace pop_emulator::libraries {

struct Number {
  double real = 0, imaginary = 0;

  bool is_zero() const { return real == 0 && imaginary == 0; }
  Number conjugate() const { return {real, -imaginary}; }
  double size() const { return fabs(real) + fabs(imaginary); }  // as BLAS measures it
};

inline Number operator+(Number a, Number b) { return {a.real + b.real, a.imaginary + b.imaginary}; }
inline Number operator-(Number a, Number b) { return {a.real - b.real, a.imaginary - b.imaginary}; }

// Real numbers stay real, though infinity times an imaginary 0 is NaN.
inline Number operator*(Number a, Number b) {
  if (a.imaginary == 0 && b.imaginary == 0) return {a.real * b.real};
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

inline Number operator/(Number a, Number b) {
  if (a.imaginary == 0 && b.imaginary == 0) return {a.real / b.real};
  const double length = hypot(b.real, b.imaginary);
  return a * Number{b.real / length / length, -b.imaginary / length / length};
}

inline bool is_complex(cudaDataType type) { return type == CUDA_C_32F || type == CUDA_C_64F; }
inline bool is_fp8(cudaDataType type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }

inline cudaDataType real_type(cudaDataType type) {
  return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
}

inline int64_t bytes_of(cudaDataType type) {
  switch (type) {
    case CUDA_C_64F: return 16;
    case CUDA_C_32F:
    case CUDA_R_64F:
    case CUDA_R_64I: return 8;
    case CUDA_R_32F:
    case CUDA_R_32I: return 4;
    case CUDA_R_16F:
    case CUDA_R_16BF: return 2;
    default: return 1;
  }
}

Number load(cudaDataType type, const void* data, int64_t index);
void store(cudaDataType type, void* data, int64_t index, Number value);

enum class Part { all, lower, upper };

struct Matrix {
  const char* name;
  void* data;
  cudaDataType type;
  int64_t rows = 1, columns = 1;
  int64_t down = 1, across = rows;  // steps in memory, in elements
  bool conjugated = false;

  Part part = Part::all;       // that is in memory
  bool symmetric = false;      // otherwise the other part is 0
  bool unit_diagonal = false;  // which is not in memory either

  bool empty() const { return rows == 0 || columns == 0; }

  // The rows of a column that are in memory.
  int64_t first_row(int64_t j) const { return part == Part::lower ? j + unit_diagonal : 0; }
  int64_t end_row(int64_t j) const { return part == Part::upper ? j + !unit_diagonal : rows; }

  Number operator()(int64_t i, int64_t j = 0) const {
    if (part != Part::all && (i < first_row(j) || i >= end_row(j))) {
      if (!symmetric) return {i == j ? 1.0 : 0.0};
      std::swap(i, j);
    }
    const int64_t index = i * down + j * across;
    if (type == CUDA_R_32F) return {static_cast<const float*>(data)[index]};
    return conjugated ? load(type, data, index).conjugate() : load(type, data, index);
  }

  void set(int64_t i, int64_t j, Number value) const {
    const int64_t index = i * down + j * across;
    if (type != CUDA_R_32F) return store(type, data, index, value);
    static_cast<float*>(data)[index] = static_cast<float>(value.real);
  }

  Matrix transposed(bool conjugate = false) const {
    Matrix other = *this;
    std::swap(other.rows, other.columns);
    std::swap(other.down, other.across);
    other.conjugated ^= conjugate;
    if (part != Part::all) other.part = part == Part::lower ? Part::upper : Part::lower;
    return other;
  }

  Matrix at(const void* address) const {
    Matrix other = *this;
    other.data = const_cast<void*>(address);
    return other;
  }

  Matrix moved(int64_t elements) const {
    return data ? at(static_cast<char*>(data) + elements * bytes_of(type)) : *this;
  }
};

inline Matrix array(const char* name, const void* data, cudaDataType type, int64_t count = 1) {
  return {name, const_cast<void*>(data), type, count};
}

}  // namespace pop_emulator::libraries
