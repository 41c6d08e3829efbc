// Rung 4: the same persistent kernels in bf16. The registers hold twice as many weights, already
// in the order in which the tensor cores want them.
#include "02_lstm_cell/fast/lstm/global_exchange.cuh"
#include "02_lstm_cell/fast/lstm/persistent.cuh"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast {
namespace {

// [region tile]
// A warp holds 256 weights for each of 32 outputs, as left factors. The eight columns of the right
// factor are the team's sequences. Which row is which output, and which term is which k, is ours to
// choose: so a lane gets four outputs side by side, and terms that it can read 16 bytes at a time.
class WarpTile {
 public:
  using Element = bf16;
  static constexpr int depth = 256, round = 2, widest = 512;
  static int units(int) { return 32; }

  template <class Weight>
  __device__ WarpTile(const Part& part, const Weight& weight)
      : first_output_(threadIdx.x / 32 % (part.outputs / 32) * 32 + 4 * g()),
        slice_(threadIdx.x / part.outputs) {
#pragma unroll
    for (int j = 0; j < depth / 32; ++j) {
#pragma unroll
      for (int o = 0; o < 4; ++o) {
        const auto pair = [&](int word) {
          const int output = first_output_ + o, k = 8 * piece(j) + 2 * word;
          return pack_bf16(weight(output, k), weight(output, k + 1));
        };
        weights_[j][o] = {pair(0), pair(1), pair(2), pair(3)};
      }
    }
  }

  __device__ void multiply(const Part& part, float4* partials, const uint4* vectors,
                           int rows) const {
    if (slice_ >= part.slices) return;
    const uint4* vector = vectors + min(g(), rows - 1) * part.vector_pitch;
    float even[2][4] = {}, odd[2][4] = {};  // four independent sums, so that their mmas overlap
#pragma unroll
    for (int j = 0; j < depth / 32; ++j) {
      const uint4 v = vector[piece(j)];
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const uint4 upper = weights_[j][2 * half], lower = weights_[j][2 * half + 1];
        mma_16x8x16(even[half], {upper.x, lower.x, upper.y, lower.y}, v.x, v.y);
        mma_16x8x16(odd[half], {upper.z, lower.z, upper.w, lower.w}, v.z, v.w);
      }
    }
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int row = 2 * t() + i;
      if (row >= rows) break;
      partials[part.partial_at(slice_, row) + first_output_ / 4] =
          make_float4(even[0][i] + odd[0][i], even[0][i + 2] + odd[0][i + 2],
                      even[1][i] + odd[1][i], even[1][i + 2] + odd[1][i + 2]);
    }
  }

 private:
  __device__ static int g() { return threadIdx.x % 32 / 4; }  // the lane's row of the left factor
  __device__ static int t() { return threadIdx.x % 4; }       // its place among those that share it
  __device__ int piece(int j) const { return slice_ * (depth / 8) + 4 * j + t(); }

  int first_output_, slice_;
  uint4 weights_[depth / 32][4];
};
// [endregion]

using Rung = Persistent<WarpTile, GlobalExchange>;

}  // namespace

bool persistent_tensor_cores_accepts(const Context& context, const LstmShape& shape) {
  return context.type() == Type::bf16 && Rung::accepts(context, shape);
}

const Recurrence persistent_tensor_cores{Rung::forward, Rung::backward};

}  // namespace pop::fast
