// A tensor is a view of numbers in memory: where they start, their shape, and how far apart they
// lie. It owns nothing and is passed by value, like a pointer. A Buffer owns the memory.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "common/error.hpp"

namespace pop {

enum class Device { cpu, gpu };
enum class Type { f32, bf16, f16, i32, byte };

inline bool is_16_bit(Type type) { return type == Type::bf16 || type == Type::f16; }
inline bool is_float(Type type) { return type == Type::f32 || is_16_bit(type); }
int64_t size_of(Type type);
std::string to_string(Type type);

struct Shape {
  static constexpr int max_rank = 5;
  int rank = 0;
  int64_t sizes[max_rank] = {};

  Shape() = default;
  Shape(std::initializer_list<int64_t> list);
  int64_t count() const;  // the product of the sizes
  bool operator==(const Shape& other) const;
  bool operator!=(const Shape& other) const { return !(*this == other); }
};

std::string to_string(const Shape& shape);  // "[2, 3]"

struct Tensor {
  void* data = nullptr;
  Shape shape;
  int64_t strides[Shape::max_rank] = {};  // in elements, for one step along each dimension
  Type type = Type::f32;
  Device device = Device::cpu;

  Tensor() = default;  // "no tensor", for an argument that is left out
  Tensor(void* data, Shape shape, Type type, Device device);  // dense, last dimension innermost

  explicit operator bool() const { return shape.rank > 0; }
  int rank() const { return shape.rank; }
  int64_t size(int dimension) const;  // -1 is the last dimension
  int64_t stride(int dimension) const;
  int64_t count() const { return shape.count(); }
  int64_t bytes() const { return count() * size_of(type); }
  bool dense() const;

  // The first element; null for no tensor. The first two throw if the type is another.
  float* floats() const;
  int* ints() const;
  template <class Element>
  Element* as() const {
    return static_cast<Element*>(data);
  }

  // Other views of the same memory. Nothing is copied.
  Tensor operator[](int64_t index) const;  // fixes the first index: a row of a matrix
  Tensor slice(int dimension, int64_t first, int64_t length) const;
  Tensor transposed(int a = -2, int b = -1) const;
  Tensor reshaped(Shape new_shape) const;  // of a dense tensor
  Tensor matrix() const;                   // [a, b, c] as [a * b, c]
  Tensor flat() const { return reshaped({count()}); }
};

// For an operation's dispatcher: throws unless the tensor is dense and has this shape.
void expect_shape(const char* name, const Tensor& tensor, const Shape& shape);
void expect_device(const char* operation, const Tensor& tensor, Device device);

}  // namespace pop
