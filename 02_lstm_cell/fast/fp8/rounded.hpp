// Matrices of eight-bit floats, which the tensor cores multiply at twice the rate of bf16. Eight
// bits have little range, so each matrix comes with a scale. Only a build with nvcc has this code.
#pragma once

#include "02_lstm_cell/versions.hpp"
#include "common/buffer.hpp"

namespace pop::fast::fp8 {

// Activations and weights get three bits of fraction. Gradients vary more in size, so they give up
// one of those for a fifth bit of exponent.
enum class Format { e4m3, e5m2 };

// The tensor cores want k to be contiguous in both factors. So the first factor of a matmul must
// be stored by rows and the second by columns, and a matrix that is in two matmuls is kept twice.
enum Layouts { by_rows = 1, by_columns = 2, both_ways = 3 };

// A view, like a Tensor. Its element (i, j) is *scale times the number in rows(i, j).
struct Rounded {
  Format format;
  float* scale;
  Tensor rows, columns;  // of bytes, in one shape; one of the two may be left out

  Shape shape() const { return rows ? rows.shape : columns.shape; }
  Rounded transposed() const {
    return {format, scale, columns ? columns.transposed() : columns,
            rows ? rows.transposed() : rows};
  }
};

constexpr int64_t scale_bytes = 256;  // one float, and room to keep the numbers aligned

// A model may keep an activation in e4m3, both ways, in place of bf16. A tensor of bytes then
// stands for it: that is its `rows`, and kept() finds the rest.
inline Tensor allocate_kept(Arena& arena, const std::string& name, Shape shape) {
  const Tensor memory = arena.allocate(name, {scale_bytes + 2 * shape.count()}, Type::byte);
  return {memory.data ? memory.as<char>() + scale_bytes : nullptr, shape, Type::byte,
          memory.device};
}
Rounded kept(Tensor rows);

// The size of a rounded matrix, and a view of one at the start of `memory`, aligned to 16 bytes.
int64_t bytes_for(Shape shape, Layouts layouts);
Rounded place(Tensor memory, Shape shape, Format format, Layouts layouts);

// A rounded matrix in scratch space: unwritten, or filled by round_matrix. A matrix that is kept
// in fp8 needs neither, and is only viewed.
class Borrowed : public Rounded {
 public:
  Borrowed(Context& context, Shape shape, Format format, Layouts layouts);
  Borrowed(Context& context, Tensor matrix, Format format, Layouts layouts,
           Tensor column_sums = {});

 private:
  Scratch memory_;
};

// `matrix` is bf16, with sizes that are multiples of 16 and aligned rows or columns. The sums of
// its columns, which are a bias's gradient, can be added to `column_sums` in the same pass.
void round_matrix(Context& context, const Rounded& to, Tensor matrix, Tensor column_sums = {});

// out = a · b + plus, with `out` and `plus` as for matmul.
void multiply(Context& context, Tensor out, const Rounded& a, const Rounded& b, Tensor plus = {});

// The two matmuls of linear_backward, for a d_out that is already rounded both ways.
void multiply_backward(Context& context, Tensor d_in, Tensor d_weight, const Rounded& d_out,
                       Tensor in, Tensor weight);

}  // namespace pop::fast::fp8
