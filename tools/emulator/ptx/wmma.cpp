// nvcuda::wmma. A fragment is one or two of mma's, side by side. The shape 8 × 32 × 16 is the
// transpose of 32 × 8 × 16, with a and b in each other's place.
#include <mma.h>

#include "tools/emulator/ptx/spaces.hpp"
#include "tools/emulator/ptx/tensor_core.hpp"

namespace pop_emulator {
namespace ptx {
namespace {

Type type_of(const WmmaKind& kind) {
  static constexpr Type types[] = {{Type::f16, 16},
                                   {Type::bf16, 16},
                                   {Type::tf32, 32},
                                   float_type,
                                   double_type,
                                   {Type::signed_int, 8},
                                   {Type::unsigned_int, 8},
                                   {Type::signed_int, 4},
                                   {Type::unsigned_int, 4},
                                   {Type::untyped, 1},
                                   {Type::signed_int, 32}};
  return types[static_cast<int>(kind.type)];
}

// Hands over 1, 2, 4 or 8 as a constant, so that a memcpy of that size becomes one instruction.
template <class Use>
POP_INLINE void with_constant(int bytes, const Use& use) {
  switch (bytes) {
    case 1: return use(std::integral_constant<int, 1>());
    case 2: return use(std::integral_constant<int, 2>());
    case 4: return use(std::integral_constant<int, 4>());
    default: return use(std::integral_constant<int, 8>());
  }
}

bool is_swapped(const WmmaKind& kind) { return kind.n == 32; }

MmaForm form_of(const WmmaKind& kind) {
  const Type type = type_of(kind);
  return {std::max(kind.m, kind.n), std::min(kind.m, kind.n), kind.k, type, type, type, type};
}

Place size_of(const WmmaKind& kind) {
  return {kind.use == WmmaUse::b ? kind.k : kind.m, kind.use == WmmaUse::a ? kind.k : kind.n};
}

int distinct_elements(const WmmaKind& kind) {
  return size_of(kind).row * size_of(kind).column / warpSize;
}

// Where a lane's x[index] lies in the matrix.
Place place_of(const WmmaKind& kind, int lane, int index) {
  const MmaForm form = form_of(kind);
  const int packed = per_register(form.a), along_k = lane % 4 * packed + index % packed;
  Place place{};
  if (kind.use == WmmaUse::sums) {
    place = place_in_sums(form, index);
    place = {place.row + lane / 4, place.column + lane % 4 * 2};
  } else if ((kind.use == WmmaUse::a) != is_swapped(kind)) {
    place = place_in_a(form, index / packed);
    place = {place.row + lane / 4, place.column + along_k};
  } else {
    place = place_in_b(form, index / packed);
    place = {place.row + along_k, place.column + lane / 4};
  }
  return is_swapped(kind) ? Place{place.column, place.row} : place;
}

struct FragmentMove {
  const Call& call;
  const WmmaKind& kind;
  char *x, *matrix;
  unsigned stride;
  bool by_columns, loads;

  int64_t offset(int lane, int index) const {  // in bytes
    const Place place = place_of(kind, lane, index);
    const int64_t element = by_columns ? int64_t{place.column} * stride + place.row
                                       : int64_t{place.row} * stride + place.column;
    return element * type_of(kind).bits / 8;
  }
  const char* name() const { return loads ? "load_matrix_sync" : "store_matrix_sync"; }
};

void check_alignment(const FragmentMove& move) {
  const int bits = type_of(move.kind).bits;
  const int length = move.by_columns ? size_of(move.kind).row : size_of(move.kind).column;
  const int alignment = std::min(length * bits / 8, 32), step = std::min(alignment, 16) * 8 / bits;
  if (move.stride % step) {
    complain(move.call, Fault::misaligned, "misaligned stride of a fragment",
             words("gives ", move.name(), " a stride of ", move.stride, " elements"),
             words("It must be a multiple of ", step,
                   " for this type. Pad the matrix's rows to such a length."));
  } else if (const size_t past = reinterpret_cast<uintptr_t>(move.matrix) % alignment) {
    complain(
        move.call, Fault::misaligned, "misaligned fragment",
        words("gives ", move.name(), " an address ", past, " bytes past a multiple of ", alignment),
        words("A fragment's first element lies at a multiple of ", alignment,
              " bytes. Let tiles begin at multiples of their own size."));
  }
}

POP_INLINE void copy_piece(char* to, const char* from, int bytes) {
  if (bytes == 16) return void(memcpy(to, from, 16));
  with_constant(bytes, [&](auto size) { memcpy(to, from, size); });
}

// Each lane moves its own elements, and those that are neighbours in memory at once.
void move_fragments(void* const* lanes) {
  const auto& first = *static_cast<const FragmentMove*>(lanes[0]);
  const int bits = type_of(first.kind).bits, count = distinct_elements(first.kind);
  int together = first.kind.use == WmmaUse::sums ? 2 : per_register(type_of(first.kind));
  if (bits >= 8 && first.offset(0, 1) != bits / 8) together = 1;
  const int bytes = together * bits / 8, pieces = count / together;
  int64_t offsets[16];
  for (int i = 0; i < pieces; ++i) offsets[i] = first.offset(0, i * together);
  const int64_t per_lane = first.offset(1, 0), per_group = first.offset(4, 0);

  for (int lane = 0; lane < warpSize; ++lane) {
    const auto& move = *static_cast<const FragmentMove*>(lanes[lane]);
    const OnBehalfOf owner(move.call.thread);
    if (move.matrix != first.matrix || move.stride != first.stride) {
      complain(move.call, Fault::collective, "lanes that disagree on their fragment",
               words("gives ", move.name(), " another address or stride than lane 0 does"),
               "The whole warp moves one tile, and all lanes name its first element. Compute the "
               "address from the warp's number, threadIdx.x / 32, and not from the thread's.");
    }
    char* const own = first.matrix + lane % 4 * per_lane + lane / 4 * per_group;
    for (int i = 0; i < pieces; ++i) {
      char *const stored = own + offsets[i], *const held = move.x + i * bytes;
      if (running_block->checked)
        checker::access(stored, bytes, move.loads ? Touch::read : Touch::write);
      move.loads ? copy_piece(held, stored, bytes) : copy_piece(stored, held, bytes);
    }
    for (int at = count * bits / 8; move.loads && at < move.kind.bytes; at *= 2) {
      copy_piece(move.x + at, move.x, at);
    }
  }
}

void need_tensor_cores(const Call& call, const WmmaKind& kind) {
  const bool of_ampere =
      kind.type == WmmaType::bf16 || kind.type == WmmaType::tf32 || kind.type == WmmaType::f64;
  if (!of_ampere || model().architecture >= 80) return;
  reject(call, {Rejection::too_new, "uses a fragment of a type that needs sm_80, on an sm_75"});
}

// nvcc takes factors of 16 bits from shared memory with ldmatrix: a row of 16 bytes for each lane.
void trace_move(const FragmentMove& move) {
  const Deed deed = move.loads ? Deed::load : Deed::store;
  const int lane = move.call.thread.lane(), bits = type_of(move.kind).bits;
  if (move.kind.use != WmmaUse::sums && bits == 16 && is_shared(move.matrix)) {
    const Place size = size_of(move.kind);
    const int rows = move.by_columns ? size.column : size.row;
    for (int n = lane; n < size.row * size.column / 8; n += warpSize) {
      trace(deed, move.matrix + size_t{2} * move.stride * (n % rows) + n / rows * 16, 16);
    }
    return;
  }
  int together = move.kind.use == WmmaUse::sums ? 2 : per_register(type_of(move.kind));
  if (bits >= 8 && move.offset(0, 1) != bits / 8) together = 1;
  for (int i = 0; i < distinct_elements(move.kind); i += together) {
    trace(deed, move.matrix + move.offset(lane, i), together * bits / 8);
  }
}

void move_fragment(FragmentMove move) {
  need_tensor_cores(move.call, move.kind);
  if (tracer) trace_move(move);
  if (move.call.block.checked) {
    check_operand(move.call, move.x, move.kind.bytes, move.loads ? Touch::write : Touch::read);
    if (move.call.thread.lane() == 0) check_alignment(move);
  }
  run_collective(move.name(), warpSize, &move, move_fragments, true);
}

// Each of `bytes` bytes.
void read_registers(uint64_t* to, const void* x, int count, int bytes) {
  with_constant(bytes, [&](auto size) {
    for (int i = 0; i < count; ++i) {
      uint64_t value = 0;
      memcpy(&value, static_cast<const char*>(x) + i * size, size);
      to[i] = value;
    }
  });
}

void write_registers(void* x, const uint64_t* from, int count, int bytes) {
  with_constant(bytes, [&](auto size) {
    for (int i = 0; i < count; ++i) memcpy(static_cast<char*>(x) + i * size, &from[i], size);
  });
}

struct WmmaCall {  // of one lane
  const WmmaKind &of_d, &of_a, &of_b, &of_c;
  void* d;
  const void *a, *b, *c;
  bool saturate, exclusive_or;
};

void multiply_wmma(void* const* lanes) {
  const auto call_of = [&](int lane) -> auto& {
    return *static_cast<const WmmaCall*>(lanes[lane]);
  };
  const WmmaCall& first = call_of(0);
  MmaForm form = form_of(first.of_a);
  form.c = type_of(first.of_c);
  form.d = type_of(first.of_d);
  form.saturate = first.saturate;
  form.exclusive_or = first.exclusive_or;
  const int in_a = distinct_elements(first.of_a) / per_register(form.a),
            in_b = distinct_elements(first.of_b) / per_register(form.a),
            sums = distinct_elements(first.of_c), bytes = std::max(form.a.bytes(), 4);
  const bool swapped = is_swapped(first.of_a);

  Fragments fragments[warpSize];
  void* all[warpSize];
  for (int lane = 0; lane < warpSize; ++lane) {
    Fragments& own = fragments[lane];
    own.form = &form;
    read_registers(swapped ? own.b : own.a, call_of(lane).a, in_a, bytes);
    read_registers(swapped ? own.a : own.b, call_of(lane).b, in_b, bytes);
    read_registers(own.sums, call_of(lane).c, sums, form.c.bytes());
    all[lane] = &own;
  }
  multiply_fragments(all);
  for (int lane = 0; lane < warpSize; ++lane)
    write_registers(call_of(lane).d, fragments[lane].sums, sums, form.d.bytes());
}

}  // namespace
}  // namespace ptx

void wmma_load(const WmmaKind& kind, void* x, const void* from, unsigned stride, bool by_columns) {
  const Call call(POP_CALLER);
  ptx::move_fragment({call, kind, static_cast<char*>(x),
                      static_cast<char*>(const_cast<void*>(from)), stride, by_columns, true});
}

void wmma_store(const WmmaKind& kind, const void* x, void* to, unsigned stride, bool by_columns) {
  const Call call(POP_CALLER);
  ptx::move_fragment({call, kind, static_cast<char*>(const_cast<void*>(x)), static_cast<char*>(to),
                      stride, by_columns, false});
}

void wmma_multiply(const WmmaKind& of_d, void* d, const WmmaKind& of_a, const void* a,
                   const WmmaKind& of_b, const void* b, const WmmaKind& of_c, const void* c,
                   bool saturate, bool exclusive_or) {
  using namespace ptx;
  const Call call(POP_CALLER);
  need_tensor_cores(call, of_a);
  if (tracer) trace(Deed::mma, nullptr, work_of_a_warp(form_of(of_a), 1));
  WmmaCall mine{of_d, of_a, of_b, of_c, d, a, b, c, saturate, exclusive_or};
  run_collective("mma_sync", warpSize, &mine, multiply_wmma);
}

}  // namespace pop_emulator
