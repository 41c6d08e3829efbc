// Barriers of a block and of a cluster, mbarriers, and fences.
#include <emulator/bulk_copies.h>

#include "tools/emulator/ptx/spaces.hpp"

namespace pop_emulator::ptx {
namespace {

Run decode_voting_barrier(Decoder& decoder) {
  const int mode = decoder.need_one_of("popc and or");
  decoder.type();
  const Slot to = decoder.value();
  decoder.value();  // its number, which makes no difference if all threads come
  const Slot vote = decoder.value();
  if (decoder.has_operand()) {
    throw Rejection{Rejection::not_covered, "comes to a bar.red with a count of threads"};
  }
  return [=](Machine& m) {
    const Tally tally = barrier(m.holds(vote));
    m[to] = mode == 0 ? tally.yes : mode == 1 ? tally.yes == tally.threads : tally.yes > 0;
  };
}

Run decode_block_barrier(Decoder& decoder) {
  decoder.ignore("cta aligned");
  if (decoder.take("red")) return decode_voting_barrier(decoder);
  const bool waits = decoder.need_one_of("sync arrive") == 0;
  const Slot number = decoder.value(), threads = decoder.value_or(zero_slot);
  return [=](Machine& m) { arrive_at_named_barrier(m.integer(number), m.integer(threads), waits); };
}

Run decode_cluster_barrier(Decoder& decoder) {
  decoder.ignore("aligned acquire release");
  if (decoder.need_one_of("arrive wait") == 1) return [](Machine&) { wait_at_cluster_barrier(); };
  return [release = !decoder.take("relaxed")](Machine&) { arrive_at_cluster_barrier(release); };
}

struct BarrierOperand {
  StateSpace space;
  Slot address;

  void* in(const Machine& m) const { return pointer_in(m.call, space, m[address]); }
};

// The state that an arrival returns is the number of its phase.
Run decode_arrival(Decoder& decoder, StateSpace space, bool drops_out) {
  const bool expects = decoder.take("expect_tx");
  decoder.ignore("noComplete");
  const Slot state = decoder.value();
  const BarrierOperand barrier{space, decoder.address()};
  const Slot amount = expects ? decoder.value() : decoder.value_or(decoder.slots.add(1));
  return [=](Machine& m) {
    Mbarrier& found = mbarrier_at(m.call, barrier.in(m));
    if (expects) found.expect(m.call, m.integer(amount));
    m[state] = found.arrive(m.call, expects ? 1 : m.integer(amount), drops_out);
  };
}

Run decode_mbarrier_wait(Decoder& decoder, StateSpace space, bool waits) {
  decoder.ignore("parity");
  const Slot over = decoder.value();
  const BarrierOperand barrier{space, decoder.address()};
  const Slot phase = decoder.value();
  if (waits) decoder.value_or(zero_slot);  // for how long
  return [=](Machine& m) {
    trace(Deed::await_mbarrier, barrier.in(m));
    m[over] = mbarrier_at(m.call, barrier.in(m)).test(m.call, m.integer(phase) & 1, waits);
  };
}

Run decode_mbarrier(Decoder& decoder) {
  decoder.ignore("b64 release acquire relaxed cta cluster");
  const StateSpace space = take_space(decoder);
  if (const int kind = decoder.take_one_of("arrive arrive_drop"); kind >= 0) {
    return decode_arrival(decoder, space, kind == 1);
  }
  if (const int kind = decoder.take_one_of("test_wait try_wait"); kind >= 0) {
    return decode_mbarrier_wait(decoder, space, kind == 1);
  }
  const int kind = decoder.need_one_of("init inval expect_tx complete_tx");
  const BarrierOperand barrier{space, decoder.address()};
  if (kind == 1) return [=](Machine& m) { mbarrier_invalidate(barrier.in(m)); };
  const Slot amount = decoder.value();
  if (kind == 0) return [=](Machine& m) { mbarrier_init(barrier.in(m), m.integer(amount)); };
  const int sign = kind == 2 ? 1 : -1;
  return [=](Machine& m) { mbarrier_expect(barrier.in(m), sign * m.integer(amount)); };
}

Run decode_fence(Decoder& decoder) {
  decoder.ignore("sc acq_rel acquire release mbarrier_init");
  const Scope scope = take_scope(decoder);
  if (!decoder.take("proxy")) return [=](Machine&) { fence(scope); };
  if (decoder.take("async")) {
    if (take_space(decoder) == StateSpace::global) return do_nothing;
    return [](Machine&) { fence_async_proxy(); };
  }
  if (decoder.take_one_of("alias tensormap::generic") < 0) decoder.not_covered();
  if (decoder.has_operand()) {
    decoder.address();
    decoder.value();
  }
  return do_nothing;
}

}  // namespace

Run decode_barrier(Decoder& decoder) {
  if (decoder.is("barrier.cluster")) return decode_cluster_barrier(decoder);
  if (decoder.is("bar") || decoder.is("barrier")) return decode_block_barrier(decoder);
  if (decoder.is("mbarrier")) return decode_mbarrier(decoder);
  if (decoder.is("fence") || decoder.is("membar")) return decode_fence(decoder);
  return {};
}

}  // namespace pop_emulator::ptx
