// Matrix multiplication (matmul, or GEMM), where a network spends nearly all of its arithmetic:
//
//   out[i, j] = a[i, 0] * b[0, j] + ... + a[i, k - 1] * b[k - 1, j] + plus[i, j]
//
//   out   [m, n]   its rows are contiguous; it may not overlap a or b
//   a     [m, k]   views whose rows or whose columns are contiguous, so that x.transposed() and
//   b     [k, n]   x.slice(...) serve as they are, without a copy
//   plus  left out; or a bias [n], added to every row; or a matrix [m, n], such as `out` itself
#pragma once

#include "common/host_device.hpp"
#include "common/versions.hpp"

namespace pop {

using Matmul = void(Context&, Tensor out, Tensor a, Tensor b, Tensor plus);
using AddColumnSums = void(Context&, Tensor sums, Tensor matrix);
const Versions<Matmul>& matmul_versions();
const Versions<AddColumnSums>& add_column_sums_versions();

inline void matmul(Context& context, Tensor out, Tensor a, Tensor b, Tensor plus = {}) {
  matmul_versions().run(context, out, a, b, plus);
}

// sums[j] += matrix[0, j] + ... + matrix[m - 1, j], which is how a bias gets its gradient.
inline void add_column_sums(Context& context, Tensor sums, Tensor matrix) {
  add_column_sums_versions().run(context, sums, matrix);
}

// Whether the elements of a row lie side by side. If not, it is a transposed view.
inline bool rows_contiguous(const Tensor& matrix) {
  return matrix.stride(-1) == 1 || matrix.size(-1) == 1;
}

// A tensor of two dimensions as loops and kernels see it: matrix(row, column) is an element.
// [region matrix]
template <class Element>
struct MatrixOf {
  Element* data = nullptr;
  int64_t rows = 0, columns = 0;
  int64_t row_stride = 0, column_stride = 0;  // how far away the next row is, and the next column

  HOST_DEVICE Element& operator()(int64_t row, int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  HOST_DEVICE bool has(int64_t row, int64_t column) const { return row < rows && column < columns; }
  HOST_DEVICE MatrixOf transposed() const {
    return {data, columns, rows, column_stride, row_stride};
  }
  // [endregion]

  // For tuned kernels: several neighbours in a contiguous row as one value, such as a float4.
  template <class Wide>
  HOST_DEVICE Wide* at(int64_t row, int64_t column) const {
    return reinterpret_cast<Wide*>(data + row * row_stride + column);
  }
};

using Matrix = MatrixOf<float>;

// A vector becomes a matrix with a row stride of 0, so that every row is that vector. No tensor
// becomes a matrix without data.
template <class Element = float>
MatrixOf<Element> as_matrix(const Tensor& tensor) {
  if (!tensor) return {};
  expect(size_of(tensor.type) == sizeof(Element), "this version cannot take ", tensor.type);
  if (tensor.rank() == 1) return {tensor.as<Element>(), 1, tensor.size(0), 0, tensor.stride(0)};
  return {tensor.as<Element>(), tensor.size(0), tensor.size(1), tensor.stride(0), tensor.stride(1)};
}

}  // namespace pop
