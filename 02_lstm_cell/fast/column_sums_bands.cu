// Column sums at the speed of memory. A matrix has few columns and many rows, so the rows are cut
// into bands that are summed side by side. A second launch adds up the bands. Atomics would save
// that launch, but their order changes from run to run, and the rounding with it.
#include <algorithm>

#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/buffer.hpp"
#include "common/gpu/packed.cuh"

namespace pop::fast {
namespace {

constexpr int lanes = 8, block_rows = 64;  // a block's shape: eight wide loads are one cache line

template <class Element, int width>
struct alignas(width * sizeof(Element)) Neighbours {
  Element values[width];
};

// A thread adds up `width` neighbouring columns over every 64th row of its block's band. Row y of
// `sums` gets the result of band y.
template <class Element, int width>
__global__ void band_sums_kernel(Matrix sums, MatrixOf<Element> matrix, int64_t band_rows,
                                 bool accumulate) {
  __shared__ float parts[block_rows][lanes * width + 1];
  const int64_t left = blockIdx.x * int64_t{lanes * width}, column = left + threadIdx.x * width;
  const int64_t top = blockIdx.y * band_rows;
  const int64_t bottom = column < matrix.columns ? min(top + band_rows, matrix.rows) : 0;

  float own[width] = {};
#pragma unroll 4
  for (int64_t row = top + threadIdx.y; row < bottom; row += block_rows) {
    const auto loaded = *matrix.template at<Neighbours<Element, width>>(row, column);
    for (int i = 0; i < width; ++i) own[i] += static_cast<float>(loaded.values[i]);
  }
  for (int i = 0; i < width; ++i) parts[threadIdx.y][threadIdx.x * width + i] = own[i];
  __syncthreads();

  const int thread = threadIdx.y * lanes + threadIdx.x;
  if (thread >= lanes * width || left + thread >= matrix.columns) return;
  float sum = accumulate ? sums(blockIdx.y, left + thread) : 0.0f;
  for (int part = 0; part < block_rows; ++part) sum += parts[part][thread];
  sums(blockIdx.y, left + thread) = sum;
}

template <class Element, int width>
void sum_in_bands(Context& context, Tensor sums, Tensor matrix) {
  const unsigned across = blocks_for(matrix.size(1), lanes * width);
  const auto launch = [&](Tensor to, unsigned bands, bool accumulate) {
    band_sums_kernel<Element, width><<<dim3(across, bands), dim3(lanes, block_rows)>>>(
        as_matrix(to), as_matrix<Element>(matrix), blocks_for(matrix.size(0), bands), accumulate);
    CUDA_CHECK_LAUNCH();
  };

  // As many bands as the GPU can work on at once, if each thread then has eight rows or more.
  const DeviceProperties& gpu = context.properties();
  const int resident = gpu.sm_count * gpu.threads_per_sm / (lanes * block_rows);
  const int64_t bands = std::min<int64_t>(resident / across, matrix.size(0) / (8 * block_rows));
  if (bands < 2) return launch(sums, 1, true);

  const Scratch band_sums(context, {bands, matrix.size(1)});
  launch(band_sums, bands, false);
  add_column_sums_bands(context, sums, band_sums);
}

}  // namespace

void add_column_sums_bands(Context& context, Tensor sums, Tensor matrix) {
  const bool wide = rows_aligned(matrix);
  launch_for(matrix.type, [&](auto element) {
    using Element = decltype(element);
    constexpr int pack = Packed128<Element>::size;
    (wide ? sum_in_bands<Element, pack> : sum_in_bands<Element, 1>)(context, sums, matrix);
  });
}

}  // namespace pop::fast
