#include "common/tensor.hpp"

#include <algorithm>

namespace pop {
namespace {

int resolve(int dimension, const Shape& shape) {
  expect(dimension >= -shape.rank && dimension < shape.rank, "a tensor of shape ", shape,
         " has no dimension ", dimension);
  return dimension < 0 ? dimension + shape.rank : dimension;
}

}  // namespace

int64_t size_of(Type type) { return type == Type::byte ? 1 : is_16_bit(type) ? 2 : 4; }

std::string to_string(Type type) {
  const char* names[] = {"f32", "bf16", "f16", "i32", "byte"};
  return names[static_cast<int>(type)];
}

Shape::Shape(std::initializer_list<int64_t> list) {
  expect(list.size() <= max_rank, "a tensor has at most ", max_rank, " dimensions");
  for (const int64_t size : list) {
    expect(size >= 0, "a tensor cannot have the size ", size);
    sizes[rank++] = size;
  }
}

int64_t Shape::count() const {
  int64_t product = rank > 0 ? 1 : 0;
  for (int d = 0; d < rank; ++d) {
    if (__builtin_mul_overflow(product, sizes[d], &product) || product > INT64_MAX / 8) {
      throw InputError("a tensor of shape ", *this, " is too large for any machine");
    }
  }
  return product;
}

bool Shape::operator==(const Shape& other) const {
  return std::equal(sizes, sizes + rank, other.sizes, other.sizes + other.rank);
}

std::string to_string(const Shape& shape) {
  std::string text = "[";
  for (int d = 0; d < shape.rank; ++d) text += concat(d > 0 ? ", " : "", shape.sizes[d]);
  return text + "]";
}

Tensor::Tensor(void* data, Shape shape, Type type, Device device)
    : data(data), shape(shape), type(type), device(device) {
  shape.count();  // refuses a shape whose strides would overflow
  int64_t step = 1;
  for (int d = shape.rank - 1; d >= 0; step *= shape.sizes[d--]) strides[d] = step;
}

int64_t Tensor::size(int dimension) const { return shape.sizes[resolve(dimension, shape)]; }
int64_t Tensor::stride(int dimension) const { return strides[resolve(dimension, shape)]; }

bool Tensor::dense() const {
  int64_t step = 1;
  for (int d = rank() - 1; d >= 0; step *= shape.sizes[d--]) {
    if (shape.sizes[d] > 1 && strides[d] != step) return false;
  }
  return true;
}

float* Tensor::floats() const {
  expect(type == Type::f32, "expected a tensor of f32, got one of ", type);
  return as<float>();
}

int* Tensor::ints() const {
  expect(!*this || type == Type::i32, "expected a tensor of i32, got one of ", type);
  return as<int>();
}

Tensor Tensor::operator[](int64_t index) const {
  Tensor view = slice(0, index, 1);
  if (rank() == 1) return view;  // a single number keeps the shape [1]
  std::copy(shape.sizes + 1, shape.sizes + rank(), view.shape.sizes);
  std::copy(strides + 1, strides + rank(), view.strides);
  --view.shape.rank;
  return view;
}

Tensor Tensor::slice(int dimension, int64_t first, int64_t length) const {
  const int d = resolve(dimension, shape);
  expect(first >= 0 && length >= 0 && first + length <= shape.sizes[d], "cannot take ", length,
         " from index ", first, " along dimension ", d, " of ", shape);
  Tensor view = *this;
  if (data) view.data = as<char>() + first * strides[d] * size_of(type);
  view.shape.sizes[d] = length;
  return view;
}

Tensor Tensor::transposed(int a, int b) const {
  if (!*this) return {};  // an argument that was left out stays so
  Tensor view = *this;
  std::swap(view.shape.sizes[resolve(a, shape)], view.shape.sizes[resolve(b, shape)]);
  std::swap(view.strides[resolve(a, shape)], view.strides[resolve(b, shape)]);
  return view;
}

Tensor Tensor::reshaped(Shape new_shape) const {
  expect(dense(), "only a dense tensor can be reshaped");
  expect(new_shape.count() == count(), "cannot reshape ", shape, " to ", new_shape);
  return {data, new_shape, type, device};
}

Tensor Tensor::matrix() const {
  if (rank() == 2) return *this;
  return reshaped({count() / std::max<int64_t>(size(-1), 1), size(-1)});
}

void expect_shape(const char* name, const Tensor& tensor, const Shape& shape) {
  expect(tensor.shape == shape, name, " should have the shape ", shape, ", not ", tensor.shape);
  expect(tensor.dense(), name, " should be dense, not a strided view");
}

void expect_device(const char* operation, const Tensor& tensor, Device device) {
  if (!tensor.data || tensor.device == device) return;
  const bool on_gpu = device == Device::gpu;
  throw std::invalid_argument(concat(operation, " runs on the ", on_gpu ? "GPU" : "CPU",
                                     ", but its tensor of shape ", tensor.shape, " is on the ",
                                     on_gpu ? "CPU" : "GPU", ": copy it over first"));
}

}  // namespace pop
