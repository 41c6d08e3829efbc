// mov, the special registers, conversions of addresses, and instructions that change no result.
#include "tools/emulator/ptx/spaces.hpp"
#include "tools/emulator/runtime/memory.hpp"

namespace pop_emulator::ptx {
namespace {

constexpr int rank_bits = 24;  // where a shared address has its block's rank

// mov.b64 {low, high}, whole takes a register apart, and the reverse joins one.
Run decode_mov(Decoder& decoder) {
  const int vector = decoder.vector_size();
  const Type type = decoder.type();
  const Slots to = decoder.list(0), from = decoder.list(0, type);
  const int total = type.bits * vector;
  if (to.size() == from.size()) {
    return [=](Machine& m) {
      for (size_t i = 0; i < to.size(); ++i) m[to[i]] = low_bits(m[from[i]], type.bits);
    };
  }
  if (total > 64 || std::min(to.size(), from.size()) > 1) decoder.not_covered();
  const int to_bits = total / static_cast<int>(to.size());
  const int from_bits = total / static_cast<int>(from.size());
  return [=](Machine& m) {
    uint64_t whole = 0;
    for (size_t i = 0; i < from.size(); ++i)
      whole |= low_bits(m[from[i]], from_bits) << i * from_bits;
    for (size_t i = 0; i < to.size(); ++i) m[to[i]] = low_bits(whole >> i * to_bits, to_bits);
  };
}

Run decode_cvta(Decoder& decoder) {
  const bool from_generic = decoder.take("to");
  const StateSpace space = decoder.take("param") ? StateSpace::other : take_space(decoder);
  const bool shared = space == StateSpace::shared || space == StateSpace::cluster;
  decoder.type();
  const Slot to = decoder.value(), from = decoder.value();
  return [=](Machine& m) {
    m[to] = !shared        ? m[from]
            : from_generic ? shared_address(as_pointer(m[from]))
                           : reinterpret_cast<uintptr_t>(shared_pointer(m.word(from), true));
  };
}

Run decode_isspacep(Decoder& decoder) {
  const bool local = decoder.take("local"), constant = decoder.take("const");
  const StateSpace space = take_space(decoder);
  const Slot to = decoder.value(), from = decoder.value();
  return [=](Machine& m) {
    const char* const pointer = as_pointer(m[from]);
    const Region* const region = region_near(pointer);
    if (local || constant) {
      m[to] = local ? is_local(m.call, pointer) : region && region->space == Space::constant;
    } else if (is_shared(pointer)) {
      m[to] = space == StateSpace::cluster || (space == StateSpace::shared && !region->home);
    } else {
      m[to] = space == StateSpace::global && region;
    }
  };
}

Run decode_rank_operation(Decoder& decoder, bool maps) {
  const bool generic = take_space(decoder) == StateSpace::generic;
  decoder.type();
  const Slot to = decoder.value(), from = decoder.value(), rank = maps ? decoder.value() : 0;
  return [=](Machine& m) {
    if (!maps) {
      m[to] = generic ? owner_of_shared(as_pointer(m[from])) : m.word(from) >> rank_bits;
    } else if (generic) {
      m[to] = reinterpret_cast<uintptr_t>(shared_in_block(as_pointer(m[from]), m.integer(rank)));
    } else {
      m[to] = low_bits(m[from], rank_bits) | m.word(rank) << rank_bits;
    }
  };
}

Run decode_setmaxnreg(Decoder& decoder) {
  decoder.ignore("inc dec sync aligned u32");
  const Slot count = decoder.value();
  return [=](Machine& m) {
    if (m[count] % 8 == 0 && m[count] >= 24 && m[count] <= 256) return;
    reject(m.call, {Rejection::malformed, words("asks setmaxnreg for ", m[count],
                                                " registers, not a multiple of 8 from 24 to 256")});
  };
}

uint64_t below_lane(const Call& call, int more) {
  return low_bits(~uint64_t{0}, call.thread.lane() + more);
}

uint3 place_in_cluster(const Call& call) { return position(call.block.rank, cluster_size()); }

uint64_t sm_of(const Call& call) {
  const uint3 index = call.block.index;
  return (index.x + uint64_t{gridDim.x} * (index.y + uint64_t{gridDim.y} * index.z)) % model().sms;
}

}  // namespace

SpecialRegister special_register(std::string_view name) {
#define POP_SPECIAL(spelling, value) \
  if (name == "%" spelling)          \
  return []([[maybe_unused]] const Call& call) -> uint64_t { return value; }
#define POP_SPECIAL_IN(axis)                                            \
  POP_SPECIAL("tid." #axis, threadIdx.axis);                            \
  POP_SPECIAL("ntid." #axis, blockDim.axis);                            \
  POP_SPECIAL("ctaid." #axis, blockIdx.axis);                           \
  POP_SPECIAL("nctaid." #axis, gridDim.axis);                           \
  POP_SPECIAL("cluster_ctaid." #axis, place_in_cluster(call).axis);     \
  POP_SPECIAL("cluster_nctaid." #axis, cluster_size().axis);            \
  POP_SPECIAL("clusterid." #axis, blockIdx.axis / cluster_size().axis); \
  POP_SPECIAL("nclusterid." #axis, gridDim.axis / cluster_size().axis)
  POP_SPECIAL_IN(x);
  POP_SPECIAL_IN(y);
  POP_SPECIAL_IN(z);
  POP_SPECIAL("cluster_ctarank", call.block.rank);
  POP_SPECIAL("cluster_nctarank", volume(cluster_size()));
  POP_SPECIAL("laneid", call.thread.lane());
  POP_SPECIAL("warpid", call.thread.warp());
  POP_SPECIAL("nwarpid", model().threads_per_sm / warpSize);
  POP_SPECIAL("smid", sm_of(call));
  POP_SPECIAL("nsmid", model().sms);
  POP_SPECIAL("lanemask_eq", uint64_t{1} << call.thread.lane());
  POP_SPECIAL("lanemask_lt", below_lane(call, 0));
  POP_SPECIAL("lanemask_le", below_lane(call, 1));
  POP_SPECIAL("lanemask_ge", below_lane(call, 0) ^ 0xffffffff);
  POP_SPECIAL("lanemask_gt", below_lane(call, 1) ^ 0xffffffff);
  POP_SPECIAL("dynamic_smem_size", call.block.launch->shared_bytes);
  POP_SPECIAL("clock", low_bits(ticks(), 32));
  POP_SPECIAL("clock_hi", ticks() >> 32);
  POP_SPECIAL("clock64", ticks());
  POP_SPECIAL("globaltimer", ticks());
  POP_SPECIAL("globaltimer_lo", low_bits(ticks(), 32));
  POP_SPECIAL("globaltimer_hi", ticks() >> 32);
#undef POP_SPECIAL_IN
#undef POP_SPECIAL
  return nullptr;
}

Run decode_move(Decoder& decoder) {
  if (decoder.is("mov")) return decode_mov(decoder);
  if (decoder.is("cvta")) return decode_cvta(decoder);
  if (decoder.is("isspacep")) return decode_isspacep(decoder);
  if (decoder.is("mapa")) return decode_rank_operation(decoder, true);
  if (decoder.is("getctarank")) return decode_rank_operation(decoder, false);
  if (decoder.is("setmaxnreg")) return decode_setmaxnreg(decoder);
  if (decoder.is("trap")) return [](Machine&) { trap(); };
  if (decoder.is("nanosleep.u32")) {
    decoder.value();
    return [](Machine&) { let_others_run(); };
  }
  if (decoder.is("prefetch") || decoder.is("prefetchu")) {
    decoder.ignore("global local const param tensormap L1 L2 L2::evict_last L2::evict_normal");
    decoder.address();
    return do_nothing;
  }
  if (decoder.is("createpolicy.fractional.b64")) {
    while (decoder.take_one_of("L2::evict_last L2::evict_normal L2::evict_first "
                               "L2::evict_unchanged") >= 0) {
    }
    while (decoder.has_operand()) decoder.value();
    return do_nothing;
  }
  // A kernel starts only when the one before it has ended.
  if (decoder.is("griddepcontrol.wait") || decoder.is("griddepcontrol.launch_dependents")) {
    return do_nothing;
  }
  return {};
}

}  // namespace pop_emulator::ptx
