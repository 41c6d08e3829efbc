// What the lanes of a warp exchange: shfl, vote, match, redux and elect.
#include "tools/emulator/ptx/reductions.hpp"

namespace pop_emulator::ptx {
namespace {

unsigned lanes_where(unsigned mask, bool vote) {
  return static_cast<unsigned>(warp_operation(WarpOp::ballot, mask, vote));
}

// The bits 8 to 12 of `limits` split the warp into groups, and its bits 0 to 4 give the last lane
// of a group that may be read; for .up, the first.
Run decode_shfl(Decoder& decoder) {
  const int mode = decoder.need_one_of("up down bfly idx");
  const std::pair<Slot, Slot> to = decoder.two_results();
  const Slot from = decoder.value(), operand = decoder.value(), limits = decoder.value();
  const Slot mask = decoder.value();
  return [=](Machine& m) {
    const int lane = m.call.thread.lane(), b = m.integer(operand) & 31;
    const int group = m.integer(limits) >> 8 & 31, first = lane & group;
    const int limit = first | (m.integer(limits) & 31 & ~group);
    const int sources[] = {lane - b, lane + b, lane ^ b, first | (b & ~group)};
    const bool inside = mode == 0 ? sources[mode] >= limit : sources[mode] <= limit;
    m[to.first] =
        warp_operation(WarpOp::shuffle, m.word(mask), m.word(from), inside ? sources[mode] : lane);
    m[to.second] = inside;
  };
}

Run decode_vote(Decoder& decoder) {
  const int mode = decoder.need_one_of("ballot any all uni");
  decoder.type();
  const Slot to = decoder.value(), vote = decoder.value(), mask = decoder.value();
  return [=](Machine& m) {
    const unsigned yes = mode == 2 ? 0 : lanes_where(m.word(mask), m.holds(vote));
    const unsigned no = mode < 2 ? 0 : lanes_where(m.word(mask), !m.holds(vote));
    const unsigned answers[] = {yes, yes != 0, no == 0, yes == 0 || no == 0};
    m[to] = answers[mode];
  };
}

Run decode_match(Decoder& decoder) {
  const bool all = decoder.need_one_of("any all") == 1;
  const Type type = decoder.type();
  const std::pair<Slot, Slot> to = decoder.two_results();
  const Slot from = decoder.value(), mask = decoder.value();
  return [=](Machine& m) {
    const uint64_t same = warp_operation(WarpOp::match, m.word(mask), low_bits(m[from], type.bits));
    const bool found = !all || same == lanes_where(m.word(mask), true);
    m[to.first] = found ? same : 0;
    m[to.second] = found;
  };
}

Run decode_redux(Decoder& decoder) {
  const AtomicOp op = take_atomic_op(decoder);
  const Type type = decoder.type();
  if (type.is_float()) decoder.not_covered();
  const Slot to = decoder.value(), from = decoder.value(), mask = decoder.value();
  return [=](Machine& m) {
    const unsigned lanes = lanes_where(m.word(mask), true);
    uint64_t result = 0;
    for_each_lane(lanes, [&](int lane) {
      const uint64_t value = warp_operation(WarpOp::shuffle, m.word(mask), m[from], lane);
      result = lane == __builtin_ctz(lanes) ? value : combined(op, type, result, value);
    });
    m[to] = low_bits(result, 32);
  };
}

Run decode_elect(Decoder& decoder) {
  const std::pair<Slot, Slot> to = decoder.two_results();
  const Slot mask = decoder.value();
  return [=](Machine& m) {
    const int leader = __builtin_ctz(lanes_where(m.word(mask), true));
    m[to.first] = leader;
    m[to.second] = leader == m.call.thread.lane();
  };
}

}  // namespace

Run decode_warp_operation(Decoder& decoder) {
  if (decoder.is("shfl.sync.b32")) return decode_shfl(decoder);
  if (decoder.is("vote.sync")) return decode_vote(decoder);
  if (decoder.is("match.sync")) return decode_match(decoder);
  if (decoder.is("redux.sync")) return decode_redux(decoder);
  if (decoder.is("elect.sync")) return decode_elect(decoder);
  if (decoder.is("activemask.b32")) {
    return [to = decoder.value()](Machine& m) { m[to] = active_lanes(); };
  }
  if (decoder.is("bar.warp.sync")) {
    return [mask = decoder.value()](Machine& m) { warp_operation(WarpOp::sync, m.word(mask), 0); };
  }
  return {};
}

}  // namespace pop_emulator::ptx
