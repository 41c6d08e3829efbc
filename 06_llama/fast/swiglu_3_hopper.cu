// Rung 3: SwiGLU and its gradient inside stage 02's matmul for Hopper. They work on a finished tile
// while the tensor cores multiply the next one. A warp gets its 16 rows of the tile in pieces of 64
// columns, and a lane has eight of those columns in each of four rows.
#include "02_lstm_cell/fast/matmul_hopper_persistent.cuh"
#include "06_llama/fast/quick_swiglu.cuh"
#include "06_llama/fast/versions.hpp"

namespace pop::fast {
namespace {

using namespace hopper;
using Eight = Vec<float, 8>;
using Pack = Packed128<bf16>;

constexpr int cluster = 2;

// [region forward]
// A gate and its up lie `inner` columns apart, and so in different tiles. But the producer may
// fetch the weights in any order. It takes turns: 64 gates, their 64 ups, the next 64 gates.
struct TakingTurns : Factors {
  int inner;

  __device__ static unsigned within_half(unsigned column) {
    return column / (2 * box) * box + column % box;
  }
  __device__ int column_of_b(unsigned column) const {
    return column / box % 2 * inner + within_half(column);
  }
};

// So a lane gets the gates in one piece, and holds them until their ups come in the next.
struct SwigluWriter {
  const MatrixOf<bf16>&gated, &hidden;
  static constexpr float product_scale = 1;
  Pack gates[4] = {};
  bool at_ups = false;

  __device__ void begin(int) {}
  __device__ void write(int i, bool exists, int row, int column, const Eight& product) {
    const int inner = gated.columns, own = TakingTurns::within_half(column);
    exists = exists && own < inner;
    const Pack pack = Pack::of(product);
    store_streaming_if(exists, address_in<uint4>(hidden, row, at_ups ? inner + own : own),
                       pack.bits);
    if (at_ups) {
      const Pack result = Pack::of(quick_swiglu(gates[i].floats(), product));
      store_if(exists, address_in<uint4>(gated, row, own), result.bits);
    } else {
      gates[i] = pack;
    }
  }
  __device__ void finish(int piece, int, int) { at_ups = piece % 2 == 0; }
};
// [endregion]

__global__ void __cluster_dims__(cluster) __launch_bounds__(persistent_threads, 1)
    linear_swiglu_kernel(const __grid_constant__ MatrixOf<bf16> gated,
                         const __grid_constant__ MatrixOf<bf16> hidden,
                         const __grid_constant__ Destination product,
                         const __grid_constant__ TakingTurns factors, Schedule<cluster> schedule) {
  PersistentShared& shared = aligned_shared<PersistentShared>();
  share_roles<Operands::b_transposed>(shared.ring, factors, schedule, [&](int warp) {
    SwigluWriter writer{gated, hidden};
    FinishedTile<Unchanged, SwigluWriter> finished(product, writer, shared.staging[warp]);
    consume<Operands::b_transposed>(shared.ring, warp, factors.steps, schedule, finished);
  });
}

// The product is d_gated, which is never stored. A lane has 16 packs of it in a tile, and asks for
// the gates and ups of each well before its turn. The more it has stored, the more registers are
// free, and the further ahead it asks.
struct GradientWriter {
  const MatrixOf<bf16>&d_hidden, &hidden;
  static constexpr float product_scale = 1;
  static constexpr int packs = 4 * pieces;
  Pack gates[packs] = {}, ups[packs] = {};
  int piece = 0;  // that is being stored

  __device__ static constexpr int asked_before(int turn) { return 2 + turn + turn / 4; }
  __device__ int inner() const { return static_cast<int>(hidden.columns) / 2; }

  // `row` and `column` are those of the lane's first pack.
  __device__ void fetch(int first, int end, int row, int column) {
#pragma unroll
    for (int turn = 0; turn < packs; ++turn) {
      if (turn < first || turn >= end) continue;
      const int own_row = row + turn % 4, own_column = column + turn / 4 * box;
      const bool exists = own_row < static_cast<int>(hidden.rows) && own_column < inner();
      gates[turn] = {load_streaming_if(exists, address_in<uint4>(hidden, own_row, own_column))};
      ups[turn] = {
          load_streaming_if(exists, address_in<uint4>(hidden, own_row, inner() + own_column))};
    }
  }

  __device__ void write(int i, bool exists, int row, int column, const Eight& d_gated) {
    const int turn = 4 * piece + i;
    const auto d = quick_swiglu_backward(d_gated, gates[turn].floats(), ups[turn].floats());
    store_streaming_if(exists, address_in<uint4>(d_hidden, row, column), Pack::of(d.gate).bits);
    store_streaming_if(exists, address_in<uint4>(d_hidden, row, inner() + column),
                       Pack::of(d.up).bits);
    fetch(asked_before(turn), asked_before(turn + 1), row - i, column - piece * box);
  }
  __device__ void finish(int, int, int) {}
};

// A piece's gates and ups come into the L2 cache one piece before their turn. Any earlier, and the
// gradients that are being written would push them out again.
struct GradientTile : FinishedTile<Unchanged, GradientWriter> {
  GradientWriter& writer;

  __device__ GradientTile(const Destination& product, GradientWriter& writer, Piece& staging)
      : FinishedTile(product, writer, staging), writer(writer) {}

  __device__ void prepare_for(int row, int column) {
    prefetch(row, column);
    writer.fetch(0, GradientWriter::asked_before(0), row + own_row(0), own_column(column));
  }

  __device__ void store(int piece) {
    if (piece + 1 < pieces) prefetch(row_, column_ + (piece + 1) * box);
    writer.piece = piece;
    FinishedTile::store(piece);
  }

  // Of two neighbouring lanes, one asks for a row's gates and the other for its ups.
  __device__ void prefetch(int row, int column) const {
    row += lane() / 2;
    if (row >= static_cast<int>(writer.hidden.rows) || column >= writer.inner()) return;
    prefetch_to_l2(address_in<uint4>(writer.hidden, row, lane() % 2 * writer.inner() + column));
  }
};

__global__ void __cluster_dims__(cluster) __launch_bounds__(persistent_threads, 1)
    linear_swiglu_backward_kernel(const __grid_constant__ MatrixOf<bf16> d_hidden,
                                  const __grid_constant__ MatrixOf<bf16> hidden,
                                  const __grid_constant__ Destination product,
                                  const __grid_constant__ Factors factors,
                                  Schedule<cluster> schedule) {
  PersistentShared& shared = aligned_shared<PersistentShared>();
  share_roles<Operands::plain>(shared.ring, factors, schedule, [&](int warp) {
    GradientWriter writer{d_hidden, hidden};
    GradientTile finished(product, writer, shared.staging[warp]);
    consume<Operands::plain>(shared.ring, warp, factors.steps, schedule, finished);
  });
}

// Only the writers store anything, so the product needs sizes and no memory.
template <class Kernel, class Source>
void launch(const Context& context, Kernel kernel, Tensor result, Tensor hidden, int64_t columns,
            const Source& factors) {
  const Destination product{{nullptr, hidden.size(0), columns}};
  const Schedule<cluster> schedule({hidden.size(0), columns});
  constexpr int shared_bytes = shared_bytes_for<PersistentShared>;
  allow_shared_bytes(kernel, shared_bytes);
  kernel<<<schedule.blocks(context), persistent_threads, shared_bytes>>>(
      as_matrix<bf16>(result), as_matrix<bf16>(hidden), product, factors, schedule);
  CUDA_CHECK_LAUNCH();
}

}  // namespace

void linear_swiglu_hopper(Context& context, Tensor gated, Tensor hidden, Tensor in,
                          Tensor gate_up) {
  const int inner = gated.size(1);
  launch(context, linear_swiglu_kernel, gated, hidden, int64_t{2} * box * blocks_for(inner, box),
         TakingTurns{describe_factors(in, gate_up.transposed()), inner});
}

void linear_swiglu_backward_hopper(Context& context, Tensor d_hidden, Tensor d_out, Tensor hidden,
                                   Tensor down) {
  launch(context, linear_swiglu_backward_kernel, d_hidden, hidden, down.size(1),
         describe_factors(d_out, down));
}

}  // namespace pop::fast
