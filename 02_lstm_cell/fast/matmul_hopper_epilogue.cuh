// What becomes of a finished tile. A warp rounds its 16 × 256 sums to bf16, which frees the tensor
// cores for the next tile, and then writes them out in four pieces while that one is multiplied.
//
// On the way each element passes through an epilogue, which is how a later stage fuses its own
// arithmetic into the matmul. An epilogue is a struct like AddOperand.
#pragma once

#include "02_lstm_cell/fast/matmul_hopper_stage.cuh"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/ptx.cuh"

namespace pop::fast::hopper {

// [region epilogue]
struct AddOperand {
  static constexpr bool operand_is_bias = false;  // true saves loads
  static constexpr bool keeps_input = false;      // as operator() leaves it, in `kept`
  static constexpr bool sums_columns = false;     // of out, in `column_sums`; 0 and 0 must give 0

  __device__ float operator()(float& product, float operand) const { return product + operand; }
};

struct Destination {
  MatrixOf<bf16> out;
  MatrixOf<bf16> operand = {};  // a bias, a matrix like out, or nothing, which reads as zeros
  MatrixOf<bf16> kept = {};     // like out
  Matrix column_sums = {};      // its row i gets the sum of rows 16 i to 16 i + 15 of out
};
// [endregion]

struct Unchanged {  // for a writer that does all the work
  static constexpr bool operand_is_bias = true, keeps_input = false, sums_columns = false;

  __device__ float operator()(float product, float) const { return product; }
};

// The same as matrix.at(), in 32 bits where that is enough. Left to itself the compiler takes twice
// the instructions, and keeps their results in registers that a consumer cannot spare.
template <class Wide, class Element>
__device__ Wide* address_in(const MatrixOf<Element>& matrix, unsigned row, unsigned column) {
  Wide* address;
  asm volatile("mad.wide.u32 %0, %1, %2, %3;"
               : "=l"(address)
               : "r"(row), "r"(static_cast<unsigned>(matrix.row_stride * sizeof(Element))),
                 "l"(matrix.data + column));
  return address;
}

// Puts the results into memory. fp8/hopper_matmul.cuh has another, which has more to do.
struct Bf16Writer {
  const MatrixOf<bf16>& out;
  static constexpr float product_scale = 1;

  __device__ void begin(int) {}
  __device__ void write(int, bool exists, int row, int column, const Vec<float, 8>& result) {
    store_if(exists, address_in<uint4>(out, row, column), Packed128<bf16>::of(result).bits);
  }
  __device__ void finish(int, int, int) {}
};

constexpr int pieces = tile_columns / box;
using Piece = uint4[16][box / 8];  // in shared memory, one for each warp

// A warp's part of a tile that is multiplied but not yet stored. Within a piece, lane l stores the
// eight columns from 8 (l % 8) on, in four rows from 4 (l / 8) on: so a warp writes whole lines.
template <class Epilogue, class Writer>
class FinishedTile {
 public:
  // Until it takes its first tile, it lies below the matrix and stores nothing.
  __device__ FinishedTile(const Destination& to, Writer& writer, Piece& staging)
      : to_(to), writer_(writer), staging_(staging), row_(to.out.rows + tile_rows) {
    fetch_operand(row_, 0);
  }

  // For the tile that is still being multiplied. Loads that began only in take() would hold up the
  // next tile's first wgmma, since the compiler waits for them before it enters that loop.
  __device__ void prepare_for(int row, int column) {
    fetch_operand(row, column);
    writer_.begin(row);
  }

  __device__ void take(const float (&sums)[128], int row, int column) {
#pragma unroll
    for (int i = 0; i < 64; ++i) pairs_[i] = pack_bf16(sums[2 * i], sums[2 * i + 1]);
    row_ = row;
    column_ = column;
  }

  __device__ void store(int piece) {
    // So that each piece works its addresses out anew. Kept from the first, they would be spilled.
    asm volatile("" : "+r"(row_), "+r"(column_));

    uint4 operands[4] = {bias_, bias_, bias_, bias_};
    if constexpr (!Epilogue::operand_is_bias) {
      wait_for_copies<0>();
#pragma unroll
      for (int i = 0; i < 4; ++i) operands[i] = own_pack(i);
    }

    // The tensor cores leave each lane two columns here and two there. A trip through shared
    // memory sorts them. The exclusive or puts a column's eight rows into different banks.
    __syncwarp();
#pragma unroll
    for (int i = 0; i < box / 16; ++i) {
      const uint32_t* four = &pairs_[16 * piece + 4 * i];
      store_matrices(&staging_[lane() % 16][(2 * i + lane() / 16) ^ lane() % 8], four[0], four[1],
                     four[2], four[3]);
    }
    __syncwarp();

    uint4 sorted[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) sorted[i] = own_pack(i);

    const int left = column_ + piece * box;
    Vec<float, 8> total;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = row_ + own_row(i), column = own_column(left);
      const bool exists = inside(row, column);
      Vec<float, 8> product = Packed128<bf16>{sorted[i]}.floats(), result;
      Vec<float, 8> operand = Packed128<bf16>{operands[i]}.floats();
#pragma unroll
      for (int j = 0; j < 8; ++j) {
        product[j] *= writer_.product_scale;
        result[j] = Epilogue{}(product[j], operand[j]);
        total[j] = i == 0 ? result[j] : total[j] + result[j];
      }
      writer_.write(i, exists, row, column, result);
      if constexpr (Epilogue::keeps_input) {
        store_if(exists, address_in<uint4>(to_.kept, row, column),
                 Packed128<bf16>::of(product).bits);
      }
    }
    if (piece + 1 < pieces) fetch_operand(row_, left + box);
    writer_.finish(piece, row_, left);
    if constexpr (Epilogue::sums_columns) store_column_sums(total, own_column(left));
  }

 protected:
  __device__ static int lane() { return threadIdx.x % 32; }
  __device__ static int own_row(int i) { return lane() / 8 * 4 + i; }
  __device__ static int own_column(int left) { return left + lane() % 8 * 8; }
  __device__ uint4& own_pack(int i) { return staging_[own_row(i)][lane() % 8 ^ own_row(i) % 8]; }
  __device__ bool inside(int row, int column) const {
    return row < static_cast<int>(to_.out.rows) && column < static_cast<int>(to_.out.columns);
  }

  // Asks for a piece's operand well before it is needed, since global memory is slow to answer. A
  // matrix waits in the staging area, which is free between pieces, and takes no registers.
  __device__ void fetch_operand(int top, int left) {
    const int column = own_column(left);
#pragma unroll
    for (int i = 0; i < (Epilogue::operand_is_bias ? 1 : 4); ++i) {
      const int row = top + own_row(i);
      const bool exists = to_.operand.data && inside(row, column);
      const uint4* from = address_in<uint4>(to_.operand, row, column);
      if constexpr (Epilogue::operand_is_bias) {
        bias_ = load_if(exists, from);
      } else {
        copy_async(&own_pack(i), from, exists);
      }
    }
    if constexpr (!Epilogue::operand_is_bias) commit_copies();
  }

  // Four lanes hold parts of the same eight sums. In each of two rounds a lane hands half of its
  // columns to a partner and takes over the partner's other half, which leaves it with two.
  __device__ void store_column_sums(Vec<float, 8> total, int column) {
    int first = column;
#pragma unroll
    for (int half = 4; half >= 2; half /= 2) {
      const bool upper = lane() & 4 * half;
#pragma unroll
      for (int j = 0; j < half; ++j) {
        const float kept = upper ? total[half + j] : total[j];
        const float given = upper ? total[j] : total[half + j];
        total[j] = kept + __shfl_xor_sync(all_lanes, given, 4 * half);
      }
      if (upper) first += half;
    }
    store_if(inside(row_, column), address_in<uint2>(to_.column_sums, row_ / 16, first),
             {__float_as_uint(total[0]), __float_as_uint(total[1])});
  }

  const Destination& to_;
  Writer& writer_;
  Piece& staging_;
  int row_, column_ = 0;
  uint32_t pairs_[64] = {};
  uint4 bias_ = {};
};

}  // namespace pop::fast::hopper
