// Rung 1: RMSNorm on 16 bytes per load. A short row, such as one head's, gets only a part of a
// warp, and the weight's gradient is summed in a fixed order.
#include <algorithm>

#include "05_gpt_mini/fast/partial_sums.cuh"
#include "06_llama/fast/wide.cuh"
#include "06_llama/versions.hpp"
#include "common/gpu/warp.cuh"

namespace pop::fast {
namespace {

constexpr int threads = 256;

// Along x, the lanes that share a row: a power of two, and at most a warp. Along y, the rows.
dim3 block_for(int64_t width, int size) {
  int lanes = 1;
  while (lanes < 32 && lanes * size < width) lanes *= 2;
  return dim3(lanes, threads / lanes);
}

// [region forward]
// Lanes past the last row must still take part in their warp's shuffles, so they get an empty row.
template <int Size, class Element>
__global__ void rms_norm_wide_kernel(Element* out, float* rrms, const Element* in,
                                     const float* weight, float epsilon, int64_t rows, int width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y;
  const int first = threadIdx.x * Size, step = blockDim.x * Size, end = row < rows ? width : 0;

  float squares = 0;
  for (int column = first; column < end; column += step) {
    const auto x = load_floats<Size>(in + row * width + column);
    for (int i = 0; i < Size; ++i) squares += x[i] * x[i];
  }
  const float scale = rsqrtf(warp_sum(squares, blockDim.x) / width + epsilon);

  for (int column = first; column < end; column += step) {
    auto x = load_floats<Size>(in + row * width + column);  // again, from the cache
    const auto w = load_floats<Size>(weight + column);
    for (int i = 0; i < Size; ++i) x[i] *= scale * w[i];
    store_floats(out + row * width + column, x);
  }
  if (threadIdx.x == 0 && row < rows) rrms[row] = scale;
}
// [endregion]

// d_in += rrms * (d_unit - unit * average(d_unit * unit)), with the threads of the forward pass.
template <int Size, class Element>
__global__ void rms_norm_d_in_kernel(Element* d_in, const Element* d_out, const float* rrms,
                                     const Element* in, const float* weight, int64_t rows,
                                     int width) {
  const int64_t row = blockIdx.x * int64_t{blockDim.y} + threadIdx.y, start = row * width;
  const int first = threadIdx.x * Size, step = blockDim.x * Size, end = row < rows ? width : 0;
  const float scale = row < rows ? rrms[row] : 0;

  float stretch = 0;
  for (int column = first; column < end; column += step) {
    const auto x = load_floats<Size>(in + start + column);
    const auto d_y = load_floats<Size>(d_out + start + column);
    const auto w = load_floats<Size>(weight + column);
    for (int i = 0; i < Size; ++i) stretch += d_y[i] * w[i] * x[i];
  }
  stretch = warp_sum(stretch, blockDim.x) * scale / width;

  for (int column = first; column < end; column += step) {
    const auto x = load_floats<Size>(in + start + column);
    const auto d_y = load_floats<Size>(d_out + start + column);
    const auto w = load_floats<Size>(weight + column);
    auto d_x = load_floats<Size>(d_in + start + column);
    for (int i = 0; i < Size; ++i) d_x[i] += scale * (d_y[i] * w[i] - x[i] * scale * stretch);
    store_floats(d_in + start + column, d_x);
  }
}

// [region weight]
// A block takes a strip of columns and a share of the rows, and writes its sums of d_out * unit.
template <int Size, class Element>
__global__ void rms_norm_d_weight_kernel(float* partials,  // [gridDim.y, width]
                                         const Element* d_out, const float* rrms, const Element* in,
                                         int64_t rows, int width) {
  const int strip = blockDim.x * Size, left = blockIdx.x * strip;
  const int column = left + threadIdx.x * Size;
  const int64_t first = blockIdx.y * blockDim.y + threadIdx.y, end = column < width ? rows : 0;

  float sums[Size] = {};
  for (int64_t row = first; row < end; row += gridDim.y * blockDim.y) {
    const auto x = load_floats<Size>(in + row * width + column);
    const auto d_y = load_floats<Size>(d_out + row * width + column);
    const float scale = rrms[row];
    for (int i = 0; i < Size; ++i) sums[i] += d_y[i] * x[i] * scale;
  }
  store_block_sums<threads>(partials + blockIdx.y * int64_t{width} + left, sums,
                            min(strip, width - left));
}
// [endregion]

}  // namespace

void rms_norm_wide(Context&, Tensor out, Tensor rrms, Tensor in, Tensor weight, float epsilon) {
  const int64_t rows = in.size(0), width = in.size(1);
  launch_wide(in.type, width, start_on_packs(out, in, weight), [&](auto element, auto size) {
    using Element = decltype(element);
    constexpr int Size = decltype(size)::value;
    const dim3 block = block_for(width, Size);
    rms_norm_wide_kernel<Size, Element><<<blocks_for(rows, block.y), block>>>(
        out.as<Element>(), rrms.floats(), in.as<Element>(), weight.floats(), epsilon, rows, width);
  });
}

void rms_norm_backward_wide(Context& context, Tensor d_in, Tensor d_weight, Tensor d_out,
                            Tensor rrms, Tensor in, Tensor weight) {
  const int64_t rows = in.size(0), width = in.size(1);
  const int64_t parts = std::min<int64_t>(blocks_for(rows, 64), 512);
  const Scratch partials(context, {parts, 1, width});
  const bool aligned = start_on_packs(d_in, d_out, in, weight);
  launch_wide(in.type, width, aligned, [&](auto element, auto size) {
    using Element = decltype(element);
    constexpr int Size = decltype(size)::value;
    const dim3 block = block_for(width, Size), strips(blocks_for(width, block.x * Size), parts);
    rms_norm_d_in_kernel<Size, Element><<<blocks_for(rows, block.y), block>>>(
        d_in.as<Element>(), d_out.as<Element>(), rrms.floats(), in.as<Element>(), weight.floats(),
        rows, width);
    rms_norm_d_weight_kernel<Size, Element><<<strips, block>>>(
        partials.floats(), d_out.as<Element>(), rrms.floats(), in.as<Element>(), rows, width);
  });
  add_partial_sums({d_weight}, partials);
}

}  // namespace pop::fast
