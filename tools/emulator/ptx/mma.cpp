// A warp's matmul, and the instructions that move its 8 × 8 matrices.
#include "tools/emulator/ptx/spaces.hpp"
#include "tools/emulator/ptx/tensor_core.hpp"
#include "tools/emulator/runtime/memory.hpp"

namespace pop_emulator::ptx {
namespace {

// k is 16 or 32 bytes long, but for doubles. Only integers and doubles have a shape of 8 rows.
bool mma_exists(const MmaForm& form) {
  const int k_bits = form.k * form.a.bits;
  if (form.n != 8 || form.a.bits != form.b.bits || form.c.kind != form.d.kind) {
    return false;
  }
  if (form.a.kind == Type::f64) {
    const bool fits = form.k == 4 || (form.m == 16 && (form.k == 8 || form.k == 16));
    return form.d.kind == Type::f64 && fits && (form.m == 8 || form.m == 16);
  }
  const bool shape_fits = form.m == 16 ? k_bits == 128 || k_bits == 256
                                       : form.m == 8 && k_bits == 128 && !form.a.is_float();
  return shape_fits && can_accumulate(form);
}

Run decode_matmul(Decoder& decoder) {
  MmaForm form{};
  if (!decoder.take_shape(form.m, form.n, form.k)) decoder.malformed("lacks a shape");
  if (!decoder.take_in_order("row", "col")) decoder.malformed("exists only as .row.col");
  for (Type* type : {&form.d, &form.a, &form.b, &form.c}) *type = decoder.type();
  form.saturate = decoder.take("satfinite");
  if (form.a.bits == 1 && decoder.take("popc")) form.exclusive_or = decoder.need_one_of("and xor");
  if (!mma_exists(form)) decoder.malformed("does not exist in this shape and these types");

  const int in_warp = warpSize * per_register(form.a), count = form.m * form.n / warpSize;
  const bool halves = form.d.kind == Type::f16;
  const Slots d = decoder.list(count >> halves);
  const Slots a = decoder.list(form.m * form.k / in_warp, form.a);
  const Slots b = decoder.list(form.n * form.k / in_warp, form.b);
  const Slots c = decoder.list(count >> halves, form.c);
  return [=](Machine& m) {
    Fragments mine;
    mine.form = &form;
    for (size_t i = 0; i < a.size(); ++i) mine.a[i] = m[a[i]];
    for (size_t i = 0; i < b.size(); ++i) mine.b[i] = m[b[i]];
    for (int i = 0; i < count; ++i) mine.sums[i] = halves ? m[c[i / 2]] >> i % 2 * 16 : m[c[i]];
    multiply_in_warp("mma", mine);
    for (size_t i = 0; i < d.size(); ++i) {
      m[d[i]] = halves ? mine.sums[2 * i + 1] << 16 | mine.sums[2 * i] : mine.sums[i];
    }
  };
}

// Lanes 8i to 8i + 7 point at the rows of matrix i. Lane l has columns 2 (l % 4) and the next of
// row l / 4 in its register i, or those rows of that column if the matrices are transposed.
struct MatrixLane {
  Thread* thread;
  int matrices;
  bool transposed, loads;
  char* row;
  uint16_t pairs[4][2];
};

void move_matrices(void* const* lanes) {
  const auto lane = [&](int n) -> MatrixLane& { return *static_cast<MatrixLane*>(lanes[n]); };
  const MatrixLane& all = lane(0);
  if (all.loads) checker::tally(&Counts::ldmatrix_bytes, 128 * all.matrices);
  for (int n = 0; n < 8 * all.matrices; ++n) {
    const int matrix = n / 8, row = n % 8;
    if (running_block->checked) {
      const OnBehalfOf owner(*lane(n).thread);
      checker::access(lane(n).row, 16, all.loads ? Touch::read : Touch::write);
    }
    for (int column = 0; column < 8; ++column) {
      uint16_t* const held = all.transposed ? &lane(4 * column + row / 2).pairs[matrix][row % 2]
                                            : &lane(4 * row + column / 2).pairs[matrix][column % 2];
      char* const stored = lane(n).row + 2 * column;
      all.loads ? memcpy(held, stored, 2) : memcpy(stored, held, 2);
    }
  }
}

Run decode_matrix_move(Decoder& decoder, bool loads) {
  const int matrices = 1 << decoder.need_one_of("x1 x2 x4");
  const bool transposed = decoder.take("trans");
  const StateSpace space = take_space(decoder);
  Slot address = loads ? zero_slot : decoder.address();
  const Slots registers = decoder.list(matrices);
  if (loads) address = decoder.address();
  return [=](Machine& m) {
    MatrixLane mine{&m.call.thread, matrices, transposed, loads, nullptr, {}};
    if (m.call.thread.lane() < 8 * matrices) {
      mine.row = pointer_in(m.call, space, m[address]);
      if (space == StateSpace::generic) shared_address(mine.row);  // refuses any other memory
      need_alignment(m.call, m[address], 16, "row of an 8 × 8 matrix",
                     "Each row is 16 bytes at a multiple of 16. So a tile's padding must be a "
                     "multiple of 8 halves too.");
    }
    if (mine.row) trace(loads ? Deed::load : Deed::store, mine.row, 16);
    for (int i = 0; i < matrices && !loads; ++i) memcpy(mine.pairs[i], &m[registers[i]], 4);
    run_collective(loads ? "ldmatrix" : "stmatrix", warpSize, &mine, move_matrices, true);
    for (int i = 0; i < matrices && loads; ++i) {
      m[registers[i]] = uint32_t{mine.pairs[i][1]} << 16 | mine.pairs[i][0];
    }
  };
}

void transpose_matrix(void* const* lanes) {
  uint16_t matrix[64];
  for (int lane = 0; lane < warpSize; ++lane) memcpy(&matrix[2 * lane], lanes[lane], 4);
  for (int lane = 0; lane < warpSize; ++lane) {
    const uint16_t* const upper = &matrix[lane % 4 * 16 + lane / 4];
    *static_cast<uint32_t*>(lanes[lane]) = uint32_t{upper[8]} << 16 | upper[0];
  }
}

Run decode_movmatrix(Decoder& decoder) {
  const Slot to = decoder.value(), from = decoder.value();
  return [=](Machine& m) {
    uint32_t pair = m.word(from);
    run_collective("movmatrix", warpSize, &pair, transpose_matrix);
    m[to] = pair;
  };
}

}  // namespace

Run decode_mma(Decoder& decoder) {
  if (decoder.is("mma.sync.aligned")) return decode_matmul(decoder);
  if (decoder.is("ldmatrix.sync.aligned.m8n8.b16")) return decode_matrix_move(decoder, true);
  if (decoder.is("stmatrix.sync.aligned.m8n8.b16")) return decode_matrix_move(decoder, false);
  if (decoder.is("movmatrix.sync.aligned.m8n8.trans.b16")) return decode_movmatrix(decoder);
  return {};
}

}  // namespace pop_emulator::ptx
