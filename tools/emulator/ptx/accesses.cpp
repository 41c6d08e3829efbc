// Loads, stores and atomics.
#include "tools/emulator/checker/watch.hpp"
#include "tools/emulator/ptx/reductions.hpp"
#include "tools/emulator/ptx/spaces.hpp"

namespace pop_emulator::ptx {
namespace {

enum class Strength { weak, is_volatile, relaxed, acquire, release, both };

struct Transfer {
  Strength strength;
  Scope scope;
  StateSpace space;
  Type type;
  Slot address;
  Slots values;

  size_t bytes() const { return values.size() * type.bytes(); }
  bool releases() const { return strength >= Strength::release; }
};

Transfer take_transfer(Decoder& decoder) {
  Transfer transfer{};
  const int strength = decoder.take_one_of("weak volatile relaxed acquire release acq_rel");
  transfer.strength = static_cast<Strength>(std::max(strength, 0));
  transfer.scope = take_scope(decoder);
  transfer.space = take_space(decoder);
  transfer.values.resize(decoder.vector_size());
  transfer.type = decoder.type();
  if (transfer.bytes() == 0 || transfer.bytes() > 16) decoder.not_covered();
  return transfer;
}

// Returns false if the access is an atomic one, which is still to be made.
bool check_transfer(const Call& call, const Transfer& transfer, const char* pointer, bool loads) {
  if (transfer.strength >= Strength::relaxed && is_device_address(pointer)) return false;
  const bool is_volatile = transfer.strength == Strength::is_volatile && is_device_address(pointer);
  if (!call.block.checked) {
    trace(!loads ? Deed::store : is_volatile ? Deed::poll : Deed::load, pointer, transfer.bytes());
    if (is_volatile && loads && ++call.thread.polls % 16 == 0) call.block.yield();
    return true;
  }
  if (is_device_address(pointer)) checker::expect_aligned(pointer, transfer.bytes());
  if (is_volatile) {
    check_access(pointer, transfer.bytes(), loads ? Touch::volatile_read : Touch::volatile_write,
                 call.pc());
  } else {
    check_operand(call, pointer, transfer.bytes(), loads ? Touch::read : Touch::write);
  }
  return true;
}

Run decode_load(Decoder& decoder) {
  const bool has_policy = take_cache_hints(decoder);
  Transfer load = take_transfer(decoder);
  load.values = decoder.list(load.values.size());
  load.address = decoder.address();
  if (has_policy) decoder.value();
  return [load](Machine& m) {
    const char* const from = pointer_in(m.call, load.space, m[load.address]);
    char bytes[16 + sizeof(uint64_t)] = {};
    if (check_transfer(m.call, load, from, true)) {
      memcpy(bytes, from, load.bytes());
    } else {
      atomic_load(bytes, from, load.bytes(), load.scope);
    }
    for (size_t i = 0; i < load.values.size(); ++i) {
      uint64_t value;
      memcpy(&value, bytes + i * load.type.bytes(), sizeof value);
      m[load.values[i]] = widened(value, load.type);
    }
  };
}

Run decode_store(Decoder& decoder) {
  const bool has_policy = take_cache_hints(decoder);
  Transfer store = take_transfer(decoder);
  store.address = decoder.address();
  store.values = decoder.list(store.values.size(), store.type);
  if (has_policy) decoder.value();
  return [store](Machine& m) {
    char* const to = pointer_in(m.call, store.space, m[store.address]);
    char bytes[16 + sizeof(uint64_t)];
    for (size_t i = 0; i < store.values.size(); ++i) {
      memcpy(bytes + i * store.type.bytes(), &m[store.values[i]], sizeof(uint64_t));
    }
    if (store.releases()) fence(store.scope);
    if (check_transfer(m.call, store, to, false)) {
      memcpy(to, bytes, store.bytes());
    } else {
      atomic_store(to, bytes, store.bytes(), store.scope);
    }
  };
}

Run decode_atomic(Decoder& decoder, bool returns_old) {
  const bool has_policy = take_cache_hints(decoder);
  const AtomicOp op = take_atomic_op(decoder);
  Transfer update = take_transfer(decoder);
  const size_t count = update.values.size();
  const Slots olds = returns_old ? decoder.list(count) : Slots(count, sink_slot);
  update.address = decoder.address();
  const Slot expected = op == AtomicOp::swap_if ? decoder.value() : zero_slot;
  update.values = decoder.list(count, update.type);
  if (has_policy) decoder.value();
  return [=](Machine& m) {
    const Call& call = m.call;
    char* at = pointer_in(call, update.space, m[update.address]);
    if (update.releases()) fence(update.scope);
    if (call.block.checked) checker::expect_aligned(at, update.bytes());
    trace(deed_of(op, update.type.is_float()), at, update.bytes());
    bool idle = false;  // a thread that changes nothing may be waiting for another
    for (size_t i = 0; i < count; ++i, at += update.type.bytes()) {
      if (call.block.checked) checker::atomic(op, update.scope, at, update.type.bytes(), call.pc());
      const Change change =
          update_atomically(op, update.type, at, m[update.values[i]], m[expected]);
      m[olds[i]] = change.before;
      idle = !update.type.is_float() && change.before == change.after;
    }
    if (idle || ++call.thread.polls % 64 == 0) call.block.yield();
  };
}

}  // namespace

Run decode_access(Decoder& decoder) {
  if (decoder.is("ld") || decoder.is("ldu")) return decode_load(decoder);
  if (decoder.is("st")) return decode_store(decoder);
  if (decoder.is("atom")) return decode_atomic(decoder, true);
  if (decoder.is("red")) return decode_atomic(decoder, false);
  return {};
}

}  // namespace pop_emulator::ptx
