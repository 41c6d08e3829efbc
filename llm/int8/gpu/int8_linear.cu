#include "common/gpu/cuda.cuh"
#include "common/gpu/elements.hpp"
#include "common/gpu/warp.cuh"
#include "llm/int8/operations.hpp"

namespace pop::gpu {
namespace {

struct Rows {  // a matrix of f32, bf16 or f16
  void* data;
  Type type;
  int64_t count, width, stride;
};

Rows rows_of(const Tensor& x) { return {x.data, x.type, x.size(0), x.size(1), x.stride(0)}; }

// One warp per group, and two numbers to a lane.
__global__ void round_groups_kernel(Int8Group* rounded,  // [tokens, groups]
                                    Rows in, int groups) {
  const int64_t index = blockIdx.x * int64_t{blockDim.y} + threadIdx.y, token = index / groups;
  if (token >= in.count) return;

  float x[2];
  for (int half = 0; half < 2; ++half) {
    const int64_t column = index % groups * group_size + half * 32 + threadIdx.x;
    x[half] = column < in.width ? load_float(in.data, token * in.stride + column, in.type) : 0;
  }
  const float scale = scale_for(warp_max(fmaxf(magnitude(x[0]), magnitude(x[1]))));
  for (int half = 0; half < 2; ++half) {
    rounded[index].values[half * 32 + threadIdx.x] = to_int8(x[half], scale);
  }
  if (threadIdx.x == 0) rounded[index].scale = scale;
}

constexpr int shares = 8;

// [region kernel]
// One block for each token and band of 16 outputs. Its threads are 16 rows by 8 shares of the
// band's tiles. Neighbouring threads read neighbouring quads, so every byte that is fetched is
// used.
__global__ void int8_linear_kernel(Rows out,
                                   const Int8Group* x,      // [tokens, groups]
                                   const Int8Tile* weight,  // [bands, groups]
                                   const float* bias, int groups) {
  const int64_t band = blockIdx.x / out.count, token = blockIdx.x % out.count;
  const int row = threadIdx.x;

  float total = 0;
  for (int g = threadIdx.y; g < groups; g += shares) {
    const Int8Tile& tile = weight[band * groups + g];
    const Int8Group& in = x[token * groups + g];
    int dot = 0;
    for (int quad = 0; quad < group_size / 4; ++quad) {
      dot = __dp4a(*reinterpret_cast<const int*>(tile.quads[quad][row]),
                   *reinterpret_cast<const int*>(in.values + 4 * quad), dot);
    }
    total += dot * (tile.scale(row) * in.scale);
  }

  __shared__ float totals[shares][band_rows];
  totals[threadIdx.y][row] = total;
  __syncthreads();
  const int64_t o = band * band_rows + row;
  if (threadIdx.y > 0 || o >= out.width) return;
  for (int share = 1; share < shares; ++share) total += totals[share][row];
  store_float(out.data, token * out.stride + o, out.type, bias ? total + bias[o] : total);
}
// [endregion]

}  // namespace

void int8_linear(Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias) {
  const int64_t tokens = in.size(0), groups = weight.size(1);
  const Scratch rounded(context, {tokens, groups, sizeof(Int8Group)}, Type::byte);
  round_groups_kernel<<<blocks_for(tokens * groups, 8), dim3(32, 8)>>>(rounded.as<Int8Group>(),
                                                                       rows_of(in), groups);
  CUDA_CHECK_LAUNCH();
  int8_linear_kernel<<<blocks_for(weight.size(0) * tokens, 1), dim3(band_rows, shares)>>>(
      rows_of(out), rounded.as<Int8Group>(), weight.as<Int8Tile>(), bias.floats(), groups);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
