// Rung 8's kernel with fp8 on both sides: it multiplies rounded matrices, and rounds its result
// into both layouts for the matmuls that come next. So that result is never stored in bf16.
#pragma once

#include "02_lstm_cell/fast/fp8/round_kernel.cuh"
#include "02_lstm_cell/fast/matmul_hopper_persistent.cuh"
#include "02_lstm_cell/versions.hpp"

namespace pop::fast::fp8 {

// A warpgroup's piece of 64 × 64 bytes, column by column, 16 rows to an element.
using Exchange = uint4[hopper::box * 4];

// Takes the place of hopper::Bf16Writer. A lane writes its four rows as they come. A warp has only
// half a sector of each column, so the four warps put theirs together before they write those.
template <Format format>
struct Writer {
  const Copies& to;
  Exchange (&exchanges)[2];  // used in turn, so that one barrier for each piece is enough
  int warp;
  float product_scale, factor;
  float largest = 0;
  uint2 rounded[4] = {};

  __device__ void begin(int) {}

  __device__ void write(int i, bool exists, int row, int column, const Vec<float, 8>& result) {
    largest = largest_of(result, largest);
    rounded[i] = round_eight<format>(result, factor);
    store_if(exists, hopper::address_in<uint2>(to.rows, row, column), rounded[i]);
  }

  __device__ void finish(int piece, int row, int left) {
    Exchange& exchange = exchanges[piece % 2];
    const int x = threadIdx.x % 8, y = threadIdx.x % 32 / 8;
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      (&exchange[((8 * x + j) * 4 + warp % 4) ^ x].x)[y] = column_of(rounded, j);
    }
    sync_warpgroup(warp / 4);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int i = half * warpgroup_threads + threadIdx.x % warpgroup_threads;
      const int column = left + i / 4, top = row + 16 * (i % 4 - warp % 4);
      const bool exists = column < static_cast<int>(to.transposed.rows) &&
                          top < static_cast<int>(to.transposed.columns);
      store_if(exists, hopper::address_in<uint4>(to.transposed, column, top), exchange[i ^ i / 32]);
    }
  }
};

struct MatmulShared : hopper::PersistentShared {
  Exchange exchanges[hopper::consumers][2];
};

struct FactorScales {
  const float *a, *b;
  float growth;  // how much larger than a's elements the sums are expected to be, before scaling
};

constexpr int cluster = 2;

template <class Epilogue, Format format>
__global__ void __cluster_dims__(cluster) __launch_bounds__(hopper::persistent_threads, 1)
    matmul_kernel(const __grid_constant__ Copies out,
                  const __grid_constant__ hopper::Destination to,
                  const __grid_constant__ hopper::Factors factors,
                  hopper::Schedule<cluster> schedule, FactorScales scales, Scaling scaling) {
  using namespace hopper;
  const float product_scale = *scales.a * *scales.b;
  const float factor = scaling.begin<format>([&] { return product_scale * scales.growth; });
  if (factor == 0) return;

  constexpr Operands operands = format == Format::e4m3 ? Operands::e4m3 : Operands::e5m2_by_e4m3;
  MatmulShared& shared = aligned_shared<MatmulShared>();
  share_roles<operands>(shared.ring, factors, schedule, [&](int warp) {
    Writer<format> writer{out, shared.exchanges[warp / 4], warp, product_scale, factor};
    FinishedTile<Epilogue, Writer<format>> finished(to, writer, shared.staging[warp]);
    consume<operands>(shared.ring, warp, factors.steps, schedule, finished);
    scaling.end(blockIdx.x * consumer_warps + warp, writer.largest);
  });
}

inline hopper::Factors describe_factors(const Rounded& a, const Rounded& b) {
  const auto in_pairs = [](Tensor bytes) {  // the copy engine only moves them
    return Tensor(bytes.data, {bytes.size(0), bytes.size(1) / 2}, Type::bf16, bytes.device);
  };
  return hopper::describe_factors(in_pairs(a.rows), in_pairs(b.columns.transposed()).transposed());
}

// out = Epilogue{}(a · b, to.operand), in both layouts and in a's format. b is e4m3. Of `to.out`
// only the shape counts.
template <class Epilogue, Format format>
void multiply_and_round(Context& context, const Rounded& out, const hopper::Destination& to,
                        const Rounded& a, const Rounded& b) {
  using namespace hopper;
  expect(a.format == format && out.format == format && b.format == Format::e4m3 && out.rows &&
             out.columns,
         "this kernel is for other formats or layouts");
  const Factors factors = describe_factors(a, b);
  const Schedule<cluster> schedule(out.shape());
  const int blocks = schedule.blocks(context);

  // k terms of random signs grow by the square root of k, and a typical element of b is near 2.
  const FactorScales scales{a.scale, b.scale, 2 * std::sqrt(static_cast<float>(a.rows.size(1)))};
  constexpr auto kernel = matmul_kernel<Epilogue, format>;
  constexpr int shared_bytes = shared_bytes_for<MatmulShared>;
  allow_shared_bytes(kernel, shared_bytes);
  launch_twice(context, out.scale, blocks * consumer_warps, [&](Scaling scaling) {
    kernel<<<blocks, persistent_threads, shared_bytes>>>(Copies(out), to, factors, schedule, scales,
                                                         scaling);
  });
}

}  // namespace pop::fast::fp8
