// Stage 02's matmul for Hopper, storing the powers of the logits and adding them up as it goes.
#pragma once

#include "02_lstm_cell/fast/matmul_hopper_persistent.cuh"
#include "03_training_loop/fast/head/rows.cuh"

namespace pop::fast::head {

// [region writer]
// A lane has eight columns in each of four rows, and eight lanes share those rows.
struct PowersWriter {
  const Rows& p;
  float product_scale;  // 1, but in fp8
  Vec<float, 4> shifts = {}, sums = {};

  __device__ void begin(int row) {  // the next tile, once the last is stored
    shifts = Packed128<float>::load(p.shifts + row + lane() / 8 * 4).floats();
    sums = {};
  }

  __device__ void write(int i, bool exists, int row, int column, Vec<float, 8> z) {
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      const float padding = column + j < p.vocabulary ? 0 : -INFINITY;
      z[j] = fast_exp2((z[j] - shifts[i]) * log2_e + padding);
    }
    const Pack powers = Pack::of(z);
    store_if(exists, hopper::address_in<uint4>(p.powers, row, column), powers.bits);
    const auto stored = powers.floats();  // so that a row of the gradient adds up to 0
#pragma unroll
    for (int j = 0; j < 8; ++j) sums[i] += stored[j];
  }
  // [endregion]

  __device__ void finish(int piece, int row, int left) {
    if (piece + 1 < hopper::pieces) return;
#pragma unroll
    for (float& sum : sums.values) sum = warp_sum(sum, 8);
    const int tile = left / hopper::tile_columns, first = row + lane() / 8 * 4;
    store_if(lane() % 8 == 0 && first < static_cast<int>(p.powers.rows),
             hopper::address_in<uint4>(p.tile_sums, tile, first), Packed128<float>::of(sums).bits);
  }
};

constexpr int cluster = 2;

struct Scales {  // of the two factors, in fp8
  const float *a = nullptr, *b = nullptr;
};

template <Operands operands>
__global__ void __cluster_dims__(cluster) __launch_bounds__(hopper::persistent_threads, 1)
    powers_kernel(const __grid_constant__ Rows p, const __grid_constant__ hopper::Destination to,
                  const __grid_constant__ hopper::Factors factors,
                  hopper::Schedule<cluster> schedule, Scales scales) {
  using namespace hopper;
  PersistentShared& shared = aligned_shared<PersistentShared>();
  share_roles<operands>(shared.ring, factors, schedule, [&](int warp) {
    PowersWriter writer{p, operands == Operands::e4m3 ? *scales.a * *scales.b : 1};
    FinishedTile<Unchanged, PowersWriter> finished(to, writer, shared.staging[warp]);
    consume<operands>(shared.ring, warp, factors.steps, schedule, finished);
  });
}

template <Operands operands>
void make_powers(Context& context, const Rows& p, const hopper::Factors& factors,
                 Scales scales = {}) {
  using namespace hopper;
  const Span span(context, "matmul with exp");
  const Schedule<cluster> schedule({p.powers.rows, p.powers.columns});
  const int blocks = schedule.blocks(context);
  constexpr auto kernel = powers_kernel<operands>;
  constexpr int shared_bytes = shared_bytes_for<PersistentShared>;
  allow_shared_bytes(kernel, shared_bytes);
  kernel<<<blocks, persistent_threads, shared_bytes>>>(p, Destination{p.powers}, factors, schedule,
                                                       scales);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast::head
