#include "02_lstm_cell/fast/fp8/rounded.hpp"

#include <utility>

#include "02_lstm_cell/fast/fp8/round_kernel.cuh"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast::fp8 {
namespace {

struct AsTheyAre {
  __device__ void operator()(Vec<float, 8>&, int, int) const {}

  // The same 2,048 numbers in every block: eight from each of 256 rows.
  template <Format format>
  __device__ float guess_scale(MatrixOf<bf16> matrix) const {
    const int64_t row = threadIdx.x * matrix.rows / round_threads;
    const int column = threadIdx.x * 37 % static_cast<int>(matrix.columns / 8) * 8;
    const float seen =
        block_max(largest_of(Packed128<bf16>{*matrix.at<uint4>(row, column)}.floats()));
    return seen * (headroom<format> / limit<format>);
  }
};

}  // namespace

int64_t bytes_for(Shape shape, Layouts layouts) {
  return scale_bytes + (layouts == both_ways ? 2 : 1) * shape.count();
}

Rounded place(Tensor memory, Shape shape, Format format, Layouts layouts) {
  expect(memory.bytes() >= bytes_for(shape, layouts), "no room for ", shape, " in fp8");
  char* next = memory.as<char>() + scale_bytes;
  const auto take = [&](Shape stored) {
    return Tensor(std::exchange(next, next + stored.count()), stored, Type::byte, memory.device);
  };
  Rounded view{format, memory.as<float>(), {}, {}};
  if (layouts & by_rows) view.rows = take(shape);
  if (layouts & by_columns) view.columns = take({shape.sizes[1], shape.sizes[0]}).transposed();
  return view;
}

Rounded kept(Tensor rows) {
  const Tensor memory(rows.as<char>() - scale_bytes, {bytes_for(rows.shape, both_ways)}, Type::byte,
                      rows.device);
  return place(memory, rows.shape, Format::e4m3, both_ways);
}

Borrowed::Borrowed(Context& context, Shape shape, Format format, Layouts layouts)
    : memory_(context, {bytes_for(shape, layouts)}, Type::byte) {
  Rounded::operator=(place(memory_, shape, format, layouts));
}

Borrowed::Borrowed(Context& context, Tensor matrix, Format format, Layouts layouts,
                   Tensor column_sums)
    : memory_(context, {matrix.type == Type::byte ? 0 : bytes_for(matrix.shape, layouts)},
              Type::byte) {
  if (matrix.type == Type::byte) {
    Rounded::operator=(kept(matrix));
    return;
  }
  Rounded::operator=(place(memory_, matrix.shape, format, layouts));
  round_matrix(context, *this, matrix, column_sums);
}

void round_matrix(Context& context, const Rounded& to, Tensor matrix, Tensor column_sums) {
  if (!rows_contiguous(matrix)) {
    expect(!column_sums, "column sums need a matrix with contiguous rows");
    return round_matrix(context, to.transposed(), matrix.transposed());
  }
  if (to.format == Format::e4m3) {
    round_through<Format::e4m3>(context, to, matrix, AsTheyAre{}, column_sums);
  } else {
    round_through<Format::e5m2>(context, to, matrix, AsTheyAre{}, column_sums);
  }
}

}  // namespace pop::fast::fp8
