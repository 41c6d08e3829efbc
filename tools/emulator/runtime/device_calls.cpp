// The functions that kernels call: barriers, warp operations, fences and atomics.
#include <algorithm>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/watch.hpp"
#include "tools/emulator/runtime/block.hpp"

namespace pop_emulator {
namespace {

template <class T>
T apply(AtomicOp op, T old, T operand, T expected) {
  if (op == AtomicOp::exchange) return operand;
  if constexpr (std::is_integral_v<T>) {
    const auto wrapping = static_cast<std::make_unsigned_t<T>>(old);
    switch (op) {
      case AtomicOp::subtract: return static_cast<T>(wrapping - operand);
      case AtomicOp::increment: return old >= operand ? 0 : old + 1;
      case AtomicOp::decrement: return old == 0 || old > operand ? operand : old - 1;
      case AtomicOp::swap_if: return old == expected ? operand : old;
      case AtomicOp::min: return operand < old ? operand : old;
      case AtomicOp::max: return operand > old ? operand : old;
      case AtomicOp::bit_and: return old & operand;
      case AtomicOp::bit_or: return old | operand;
      case AtomicOp::bit_xor: return old ^ operand;
      default: return static_cast<T>(wrapping + operand);
    }
  }
  return old + operand;
}

template <class T>
T update(AtomicOp op, T* address, T operand, T expected) {
  T old, updated;
  __atomic_load(address, &old, __ATOMIC_RELAXED);
  do {
    updated = apply(op, old, operand, expected);
  } while (!__atomic_compare_exchange(address, &old, &updated, true, __ATOMIC_SEQ_CST,
                                      __ATOMIC_RELAXED));
  return old;
}

}  // namespace

// These two are most of the work of an unchecked reduction, which has no use for a Call.
Tally barrier(bool vote) {
  if (Block& block = block_with_all_threads(); !block.checked && !tracer)
    return block.barrier(vote, nullptr);
  const Call call(POP_CALLER);
  trace(Deed::barrier);
  return call.block.barrier(vote, call.pc());
}

uint64_t warp_operation(WarpOp op, unsigned mask, uint64_t value, int operand, int width) {
  Block& block = block_with_all_threads();
  block.current->call = {op, mask, operand, width, value, 0};
  if (!block.checked && !tracer) return block.warp_call(nullptr);
  const Call call(POP_CALLER);
  trace(op == WarpOp::sync || op == WarpOp::ballot ? Deed::vote : Deed::shuffle);
  if (is_scouting()) return op == WarpOp::ballot && value ? mask : value;
  return block.warp_call(call.pc());
}

unsigned active_lanes() {
  const Call call(POP_CALLER);
  return call.block.active_lanes(call.pc());
}

void fence(Scope scope) {
  const Call call(POP_CALLER);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  trace(Deed::fence, nullptr, scope != Scope::block);
  if (call.block.checked) checker::fence(scope, call.pc());
}

void let_others_run() {
  const Call call(POP_CALLER);
  call.block.yield();
}

void next_load_skips_l1() {}

void trap() {
  const Call call(POP_CALLER);
  if (call.block.checked) checker::assertion_fails("__trap()");
  call.block.stop(cudaErrorLaunchFailure);
}

// Time passes only when it is read, and ever faster for a thread that does nothing but wait for it.
long long ticks() {
  constexpr long long first_step = 64, longest_step = 1 << 24;
  static __thread long long now, step;
  static __thread uint3 reader[2];
  const Unwatched unwatched;
  const uint3 caller[] = {threadIdx, blockIdx};
  const bool again = step && memcmp(reader, caller, sizeof caller) == 0;
  memcpy(reader, caller, sizeof caller);
  step = again ? std::min(4 * step, longest_step) : first_step;
  return now += step;
}

clock_t clock_of_caller() { return running_block ? ticks() : clock(); }

void return_early() {
  if (running_block) running_block->current->returned_early = true;
}

template <class T>
T atomic(AtomicOp op, Scope scope, T* address, T operand, T expected) {
  if (HostAsDevice::current) {  // in a function that Thrust or CUB calls
    if (checker::present) check_host_access(address, sizeof(T), Touch::write, POP_CALLER);
    return std::exchange(*address, apply(op, *address, operand, expected));
  }
  // Only a block that makes many may have a thread that waits for a later one.
  if (in_thread_loop && ++running_block->current->polls < 4 * most_threads_per_block) {
    return update(op, address, operand, expected);
  }
  const Call call(POP_CALLER);
  Block& block = call.block;
  trace(deed_of(op, std::is_floating_point_v<T>), address, sizeof(T));
  if (block.checked) checker::atomic(op, scope, address, sizeof(T), call.pc());
  const T old = update(op, address, operand, expected);

  // A thread that changes nothing may be waiting for another, which then needs a turn.
  const bool idle = std::is_integral_v<T> && apply(op, old, operand, expected) == old;
  if (idle || ++block.current->polls % 64 == 0) block.yield();
  return old;
}

void atomic_load(void* value, const void* address, size_t bytes, Scope scope) {
  const Call call(POP_CALLER);
  if (++call.thread.polls % 16 == 0) call.block.yield();  // it may be waiting for a flag
  trace(Deed::poll, address, bytes);
  if (call.block.checked) checker::atomic_load(scope, address, bytes, call.pc());
  memcpy(value, address, bytes);
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
}

void atomic_store(void* address, const void* value, size_t bytes, Scope scope) {
  const Call call(POP_CALLER);
  trace(Deed::store, address, bytes);
  if (call.block.checked) checker::atomic_store(scope, address, bytes, call.pc());
  __atomic_thread_fence(__ATOMIC_RELEASE);
  memcpy(address, value, bytes);
}

template int atomic(AtomicOp, Scope, int*, int, int);
template unsigned atomic(AtomicOp, Scope, unsigned*, unsigned, unsigned);
template float atomic(AtomicOp, Scope, float*, float, float);
template double atomic(AtomicOp, Scope, double*, double, double);
template long long atomic(AtomicOp, Scope, long long*, long long, long long);
using Short = unsigned short;
using Long = unsigned long long;
using Byte = unsigned char;
template Byte atomic(AtomicOp, Scope, Byte*, Byte, Byte);
template Short atomic(AtomicOp, Scope, Short*, Short, Short);
template Long atomic(AtomicOp, Scope, Long*, Long, Long);

}  // namespace pop_emulator
