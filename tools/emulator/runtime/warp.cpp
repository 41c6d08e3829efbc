// Shuffles and votes. Each lane leaves its value and waits; the last to arrive hands out results.
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator {

// The lane whose value a shuffle gives to `lane`.
static int source_lane(const WarpCall& call, int lane) {
  const int first = lane & -call.width, last = first + call.width - 1;  // of the lane's group
  const int operand = call.operand & (warpSize - 1);
  switch (call.op) {
    case WarpOp::shuffle: return first + (operand & (call.width - 1));
    case WarpOp::shuffle_up: return lane - operand < first ? lane : lane - operand;
    case WarpOp::shuffle_down: return lane + operand > last ? lane : lane + operand;
    case WarpOp::shuffle_xor: return (lane ^ operand) > last ? lane : lane ^ operand;
    default: return lane;
  }
}

// Of the values of these lanes, which are 32-bit integers made wider.
static int64_t reduction(AtomicOp op, const Thread* lanes, unsigned party) {
  auto all = static_cast<int64_t>(lanes[__builtin_ctz(party)].call.value);
  for_each_lane(party & (party - 1), [&](int n) {
    const auto value = static_cast<int64_t>(lanes[n].call.value);
    switch (op) {
      case AtomicOp::min: all = std::min(all, value); break;
      case AtomicOp::max: all = std::max(all, value); break;
      case AtomicOp::bit_and: all &= value; break;
      case AtomicOp::bit_or: all |= value; break;
      case AtomicOp::bit_xor: all ^= value; break;
      default: all += value;
    }
  });
  return all;
}

uint64_t Block::warp_call(const void* pc) {
  Thread& thread = *current;
  thread.state = Thread::at_warp_call;
  thread.waits_at = pc;
  if (checked) checker::warp_call_begins();
  thread.call.mask |= 1u << thread.lane();
  Warp& warp = warps[thread.warp()];
  warp.waiting |= 1u << thread.lane();
  if (!(thread.call.mask & warp.live & ~warp.waiting)) try_warp_call(thread);
  wait();
  if (checked) checker::warp_call_returns(thread);
  return thread.call.result;
}

void Block::try_warp_call(Thread& thread) {
  Warp& warp = warps[thread.warp()];
  Thread* const lanes = &lane(thread.warp(), 0);
  const WarpCall& call = thread.call;
  const unsigned party = call.mask & warp.live;
  if (thread.state != Thread::at_warp_call || party & ~warp.waiting) return;

  const auto lanes_where = [&](const auto& test) {
    unsigned found = 0;
    for_each_lane(party, [&](int n) { found |= unsigned{test(lanes[n].call)} << n; });
    return found;
  };
  const auto same = [&](const WarpCall& c) { return c.op == call.op && c.mask == call.mask; };
  if (lanes_where(same) != party) return;
  if (checked) checker::warp_call_completes(thread, party);

  const unsigned ballot =
      call.op == WarpOp::ballot ? lanes_where([](const WarpCall& c) { return c.value != 0; }) : 0;
  const int64_t reduced =
      call.op == WarpOp::reduce ? reduction(static_cast<AtomicOp>(call.operand), lanes, party) : 0;
  for (int n = warpSize - 1; n >= 0; --n) {
    if (!(party >> n & 1)) continue;
    WarpCall& own = lanes[n].call;
    if (call.op == WarpOp::ballot) {
      own.result = ballot;
    } else if (call.op == WarpOp::reduce) {
      own.result = reduced;
    } else if (call.op == WarpOp::match) {
      own.result = lanes_where([&](const WarpCall& c) { return c.value == own.value; });
    } else if (call.op != WarpOp::sync) {
      const int source = source_lane(own, n);
      own.result = party >> source & 1 ? lanes[source].call.value
                   : checked           ? checker::undefined_value(lanes[n], source)
                                       : 0;
    }
    lanes[n].state = Thread::ready;
    run_next(lanes[n].id);
  }
  warp.waiting &= ~party;
}

// Gives the other lanes one turn to get here too. The first to resume answers for all that did.
unsigned Block::active_lanes(const void* pc) {
  Thread& thread = *current;
  unsigned& asking = warps[thread.warp()].asking_who_is_active;
  thread.waits_at = pc;
  asking |= 1u << thread.lane();
  yield();
  if (asking >> thread.lane() & 1) {
    unsigned here = 0;
    for_each_lane(asking,
                  [&](int n) { here |= unsigned{lane(thread.warp(), n).waits_at == pc} << n; });
    for_each_lane(here, [&](int n) { lane(thread.warp(), n).call.result = here; });
    asking &= ~here;
  }
  return static_cast<unsigned>(thread.call.result);
}

}  // namespace pop_emulator
