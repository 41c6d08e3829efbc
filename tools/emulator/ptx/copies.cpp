// The instructions that start copies in the background, and wait for them.
#include "tools/emulator/ptx/reductions.hpp"
#include "tools/emulator/ptx/spaces.hpp"
#include "tools/emulator/ptx/tma.hpp"

namespace pop_emulator::ptx {
namespace {

constexpr std::string_view counts_bytes = "mbarrier::complete_tx::bytes";

// Its fourth operand is the number of bytes to read, or a predicate that says to read none.
Run decode_cp_async(Decoder& decoder) {
  const bool only_16 = decoder.need_one_of("ca cg") == 1, has_policy = take_cache_hints(decoder);
  decoder.need_one_of("shared shared::cta");
  decoder.need_one_of("global");
  const Slot to = decoder.address(), from = decoder.address(), size = decoder.value();
  const bool may_skip = decoder.next_is_predicate();
  Slot read = decoder.value_or(size);
  if (has_policy && decoder.value_or(-1) < 0) read = size;  // that one was the policy
  return [=](Machine& m) {
    const int bytes = m.integer(size);
    if (bytes != 16 && (only_16 || (bytes != 4 && bytes != 8))) {
      reject(m.call, {Rejection::malformed, words("asks cp.async for ", bytes,
                                                  " bytes: .cg copies 16, and .ca 4, 8 or 16")});
    }
    copy_async(pointer_in(m.call, StateSpace::shared, m[to]), as_pointer(m[from]), bytes,
               may_skip ? (m.holds(read) ? 0 : bytes) : m.integer(read));
  };
}

Run decode_hand_over(Decoder& decoder) {
  const bool is_arrival = decoder.take("noinc");
  const StateSpace space = take_space(decoder);
  const Slot barrier = decoder.address();
  return [=](Machine& m) { hand_copies_to(pointer_in(m.call, space, m[barrier]), is_arrival); };
}

struct BulkOperands {
  int rank;  // of a tensor, or 0 for plain bytes
  Slots to, from;
  Slot bytes = zero_slot;
};

BulkOperands take_bulk_operands(Decoder& decoder, bool loads) {
  BulkOperands operands{};
  if (decoder.take("tensor")) operands.rank = 1 + decoder.need_one_of("1d 2d 3d 4d 5d");
  decoder.ignore("tile");
  operands.to = decoder.address_and_coordinates(loads ? 0 : operands.rank);
  operands.from = decoder.address_and_coordinates(loads ? operands.rank : 0);
  if (operands.rank == 0) operands.bytes = decoder.value();
  return operands;
}

struct Corner {
  const CUtensorMap* map;
  int coordinates[5] = {};

  Corner(const Machine& m, const Slots& slots)
      : map(reinterpret_cast<const CUtensorMap*>(as_pointer(m[slots[0]]))) {
    for (size_t i = 1; i < slots.size(); ++i) coordinates[i - 1] = m.integer(slots[i]);
  }
};

Run decode_bulk_load(Decoder& decoder) {
  const bool from_global = decoder.take("global"), multicast = decoder.take("multicast::cluster");
  const StateSpace space =
      decoder.take("shared::cluster") ? StateSpace::cluster : StateSpace::shared;
  decoder.ignore("shared::cta");
  const BulkOperands operands = take_bulk_operands(decoder, true);
  const Slot barrier = decoder.address(), blocks = multicast ? decoder.value() : zero_slot;
  return [=](Machine& m) {
    const unsigned ranks = m.word(blocks) & 0xffff;
    if (multicast && ranks == 0) return;
    char* const to = pointer_in(m.call, space, m[operands.to[0]]);
    char* const counter = pointer_in(m.call, space, m[barrier]);
    if (operands.rank > 0) {
      const Corner corner(m, operands.from);
      return copy_box_to_shared(to, corner.map, operands.rank, corner.coordinates, counter, ranks);
    }
    const StateSpace source = from_global ? StateSpace::global : StateSpace::shared;
    copy_bulk_to_shared(to, pointer_in(m.call, source, m[operands.from[0]]), m.word(operands.bytes),
                        counter, ranks);
  };
}

Run decode_bulk_store(Decoder& decoder, bool reduces) {
  decoder.need_one_of("global");
  decoder.need_one_of("shared::cta shared");
  const AtomicOp op = reduces ? take_atomic_op(decoder) : AtomicOp::exchange;
  const BulkOperands operands = take_bulk_operands(decoder, false);
  const Type type = reduces && operands.rank == 0 ? decoder.type() : Type{};
  return [=](Machine& m) {
    const char* const from = pointer_in(m.call, StateSpace::shared, m[operands.from[0]]);
    if (operands.rank > 0) {
      const Corner corner(m, operands.to);
      return store_box(m.call, corner.map, operands.rank, corner.coordinates, from, op);
    }
    store_bytes(m.call, pointer_in(m.call, StateSpace::global, m[operands.to[0]]), from,
                m.word(operands.bytes), op, type);
  };
}

Run decode_bulk_prefetch(Decoder& decoder) {
  decoder.ignore("L2 global tile");
  const int rank = decoder.take("tensor") ? 1 + decoder.need_one_of("1d 2d 3d 4d 5d") : 0;
  decoder.address_and_coordinates(rank);
  if (rank == 0) decoder.value();
  return do_nothing;
}

Run decode_bulk(Decoder& decoder) {
  if (decoder.take("commit_group")) return [](Machine&) { commit_bulk_copies(); };
  if (decoder.take("wait_group")) {
    const bool only_reads = decoder.take("read");
    const Slot pending = decoder.value();
    return [=](Machine& m) { wait_for_bulk_copies(m.integer(pending), only_reads); };
  }
  const bool has_policy = decoder.take("L2::cache_hint"), reduces = decoder.take("reduce");
  Run run;
  if (decoder.take("prefetch")) {
    run = decode_bulk_prefetch(decoder);
  } else if (decoder.take("bulk_group")) {
    run = decode_bulk_store(decoder, reduces);
  } else if (!reduces && decoder.take(counts_bytes)) {
    run = decode_bulk_load(decoder);
  } else {
    decoder.not_covered();
  }
  if (has_policy) decoder.value();
  return run;
}

Run decode_st_async(Decoder& decoder) {
  decoder.ignore("weak cluster");
  decoder.need_one_of(counts_bytes);
  const StateSpace space = take_space(decoder);
  const int count = decoder.vector_size();
  const Type type = decoder.type();
  if (type.bits < 32 || count * type.bytes() > 16) decoder.not_covered();
  const Slot to = decoder.address();
  const Slots values = decoder.list(count, type);
  const Slot barrier = decoder.address();
  return [=](Machine& m) {
    char bytes[16];
    for (int i = 0; i < count; ++i) memcpy(bytes + i * type.bytes(), &m[values[i]], type.bytes());
    store_async(m.call, pointer_in(m.call, space, m[to]), bytes, count * type.bytes(),
                pointer_in(m.call, space, m[barrier]));
  };
}

}  // namespace

Run decode_copy(Decoder& decoder) {
  if (decoder.is("st.async")) return decode_st_async(decoder);
  if (decoder.is("cp.async.bulk")) return decode_bulk(decoder);
  if (decoder.is("cp.async.mbarrier.arrive.b64")) return decode_hand_over(decoder);
  if (decoder.is("cp.async.commit_group")) return [](Machine&) { commit_copies(); };
  if (decoder.is("cp.async.wait_group")) {
    return [pending = decoder.value()](Machine& m) { wait_for_copies(m.integer(pending)); };
  }
  if (decoder.is("cp.async.wait_all")) {
    return [](Machine&) {
      commit_copies();
      wait_for_copies(0);
    };
  }
  return decoder.is("cp.async") ? decode_cp_async(decoder) : Run{};
}

}  // namespace pop_emulator::ptx
