// A checked file is compiled as if for ThreadSanitizer, UndefinedBehaviorSanitizer and a fuzzer,
// so the compiler calls a function before each access and at each branch. We link these instead of
// the sanitizers' own.
#include <algorithm>

#include "tools/emulator/checker/budget.hpp"
#include "tools/emulator/checker/counter.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/listener.hpp"
#include "tools/emulator/checker/repeats.hpp"
#include "tools/emulator/checker/sanitizer.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/checker/watch.hpp"
#include "tools/emulator/runtime/predictor.hpp"

namespace pop_emulator {
namespace {

bool within(const void* address, const void* begin, size_t bytes) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(begin) < bytes;
}

bool is_argument_or_index(const void* address) {
  const Launch& launch = *running_block->launch;
  return within(address, launch.arguments, launch.argument_bytes) ||
         within(address, &threadIdx, sizeof threadIdx) ||
         within(address, &blockIdx, sizeof blockIdx) || within(address, &gridDim, sizeof gridDim);
}

bool is_static_data(const char* address) {
  static const char *low = reinterpret_cast<const char*>(&hot), *high = low;  // known to be static
  if (address < low || address > high) {
    const Unwatched unwatched;
    if (!is_in_static_storage(address)) return false;
    if (address < low && low - address < INT_MAX) low = address;
    if (address > high && address - high < INT_MAX) high = address;
  }
  return true;
}

// Constants, and the references that stand for shared and device variables, are static data that a
// kernel may read. A static array that the host passed as an argument is not.
bool is_own_static_data(const char* address, size_t size) {
  if (!is_static_data(address)) return false;
  if (!hot.static_argument) return true;
  const Unwatched unwatched;
  if (size == sizeof(void*) && is_device_address(*reinterpret_cast<void* const*>(address)))
    return true;
  return std::none_of(
      watch->arguments.begin(), watch->arguments.end(),
      [&](const PointerArgument& p) { return within(address, p.address, 1 << 16); });
}

__attribute__((noinline)) void on_passing(const void* pc) {
  const Unwatched unwatched;
  listener->passes(pc);
}

__attribute__((noinline)) void on_other_access(const void* address, size_t size, Touch touch,
                                               const void* pc) {
  if (!is_device_address(address)) {
    if (!watched->stack && within(address, watched->fiber->stack(), Fiber::stack_bytes)) {
      const Unwatched unwatched;
      return unwatched.thread->guard(address, size, touch, pc);
    }
    if (is_argument_or_index(address)) {
      if (is_heard()) on_passing(pc);
      return;
    }
    if (is_own_static_data(static_cast<const char*>(address), size)) {
      if (!is_read(touch) && !std::exchange(hot.binding, false)) ++effects_outside_memory;
      return;
    }
  }
  const Unwatched unwatched;
  check_access(address, size, touch, pc);
}

__attribute__((noinline)) void trace_access(const void* address, size_t size, Touch touch,
                                            const void* pc) {
  const Unwatched unwatched;
  tracer->note(pc, deed_of(touch), address, size);
}

POP_INLINE void on_access(const void* address, size_t size, Touch touch, const void* pc) {
  const Thread* const thread = watched;
  if (predictor) {
    if (thread && !within(address, thread->stack, Fiber::stack_bytes)) {
      trace_access(address, size, touch, pc);
    }
    return;
  }
  if (!is_device_address(address)) {
    if (!thread) return;
    hot.spent += local_access_cost;
    if (!within(address, thread->stack, Fiber::stack_bytes) &&
        !within(address, &blockDim, sizeof blockDim)) {
      on_other_access(address, size, touch, pc);
    }
  } else if (!thread) {
    if (!running_block) check_host_access(address, size, touch, pc);
  } else if (touch == Touch::read) {
    (size == 4 ? check_plain<Touch::read, 4>
               : check_plain<Touch::read, 0>)(static_cast<const char*>(address), size, pc,
                                              thread->number);
  } else if (touch == Touch::write) {
    (size == 4 ? check_plain<Touch::write, 4>
               : check_plain<Touch::write, 0>)(static_cast<const char*>(address), size, pc,
                                               thread->number);
  } else {
    on_other_access(address, size, touch, pc);
  }
}

__attribute__((noinline)) void on_last_step(const void* pc, const char* frame,
                                            const char* outer_frame) {
  const Unwatched unwatched;
  if (is_heard()) listener->step(pc, outer_frame);
  on_step(pc, frame);
}

template <class T>
POP_INLINE void on_comparison(const void* pc, T a, T b) {
  if (!hot.detour || !watched) return;
  if (is_heard()) on_passing(pc);
  if (!hot.searching) return;
  const Unwatched unwatched;
  note_value(pc, bits_of(a), bits_of(b));
}

[[noreturn]] void stop_with(Fault fault, const char* title, const std::string& what,
                            const char* explanation, cudaError_t error) {
  checker::thread_fails(fault, title, what, explanation);
  running_block->stop(error);
}

}  // namespace

bool checker::may_touch_on_host(const void* address, size_t size) {
  return is_argument_or_index(address) || within(address, &blockDim, sizeof blockDim) ||
         within(address, running_block->current->fiber->stack(), Fiber::stack_bytes) ||
         find_registered(address, size) || is_static_data(static_cast<const char*>(address));
}

}  // namespace pop_emulator

using namespace pop_emulator;

#define POP_HOOK(name, size, touch) \
  void __tsan_##name(const void* address) { on_access(address, size, Touch::touch, POP_CALLER); }
#define POP_HOOKS(size)                                        \
  POP_HOOK(read##size, size, read)                             \
  POP_HOOK(write##size, size, write)                           \
  POP_HOOK(unaligned_read##size, size, read)                   \
  POP_HOOK(unaligned_write##size, size, write)                 \
  POP_HOOK(volatile_read##size, size, volatile_read)           \
  POP_HOOK(volatile_write##size, size, volatile_write)         \
  POP_HOOK(unaligned_volatile_read##size, size, volatile_read) \
  POP_HOOK(unaligned_volatile_write##size, size, volatile_write)

// The host's own atomics, as in std::shared_ptr, become calls too. They only need to work.
#define POP_UPDATE(bits, name, builtin)                                                        \
  uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t value, int) { \
    return builtin(at, value, __ATOMIC_SEQ_CST);                                               \
  }
#define POP_HOST_ATOMICS(bits, T)                                                            \
  T __tsan_atomic##bits##_load(T* at, int) { return __atomic_load_n(at, __ATOMIC_SEQ_CST); } \
  void __tsan_atomic##bits##_store(T* at, T value, int) {                                    \
    __atomic_store_n(at, value, __ATOMIC_SEQ_CST);                                           \
  }                                                                                          \
  int __tsan_atomic##bits##_compare_exchange_strong(T* at, T* expected, T value, int, int) { \
    return __atomic_compare_exchange_n(at, expected, value, false, __ATOMIC_SEQ_CST,         \
                                       __ATOMIC_SEQ_CST);                                    \
  }                                                                                          \
  int __tsan_atomic##bits##_compare_exchange_weak(T* at, T* expected, T value, int, int) {   \
    return __tsan_atomic##bits##_compare_exchange_strong(at, expected, value, 0, 0);         \
  }                                                                                          \
  T __tsan_atomic##bits##_compare_exchange_val(T* at, T expected, T value, int, int) {       \
    return __sync_val_compare_and_swap(at, expected, value);                                 \
  }                                                                                          \
  POP_UPDATE(bits, exchange, __atomic_exchange_n)                                            \
  POP_UPDATE(bits, fetch_add, __atomic_fetch_add)                                            \
  POP_UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                            \
  POP_UPDATE(bits, fetch_and, __atomic_fetch_and)                                            \
  POP_UPDATE(bits, fetch_or, __atomic_fetch_or)                                              \
  POP_UPDATE(bits, fetch_xor, __atomic_fetch_xor)

extern "C" {

POP_HOOKS(1)
POP_HOOKS(2)
POP_HOOKS(4)
POP_HOOKS(8)
POP_HOOKS(16)
POP_HOST_ATOMICS(8, uint8_t)
POP_HOST_ATOMICS(16, uint16_t)
POP_HOST_ATOMICS(32, uint32_t)
POP_HOST_ATOMICS(64, uint64_t)

void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_vptr_read(void* pointer) {
  on_access(pointer, sizeof pointer, Touch::read, POP_CALLER);
}
void __tsan_vptr_update(void* pointer, void*) {
  on_access(pointer, sizeof pointer, Touch::write, POP_CALLER);
}
void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence(int) {}

void __tsan_read_range(const void* address, size_t size) {
  if (size) on_access(address, size, Touch::read, POP_CALLER);
}

void __tsan_write_range(const void* address, size_t size) {
  if (size) on_access(address, size, Touch::write, POP_CALLER);
}

void* __tsan_memmove(void* to, const void* from, size_t size) {
  if (size) on_access(from, size, Touch::read, POP_CALLER);
  if (size) on_access(to, size, Touch::write, POP_CALLER);
  return memmove(to, from, size);
}

void* __tsan_memcpy(void*, const void*, size_t) __attribute__((alias("__tsan_memmove")));

void* __tsan_memset(void* to, int value, size_t size) {
  if (size) on_access(to, size, Touch::write, POP_CALLER);
  return memset(to, value, size);
}

// One step: a stretch of code without a branch begins.
void __sanitizer_cov_trace_pc() {
  constexpr ptrdiff_t reserve = 120 << 10;  // of stack, which the report of an overflow may need
  const char* const frame = static_cast<const char*>(__builtin_frame_address(0));
  if (watched && tracer) {
    const Unwatched unwatched;
    tracer->step(POP_CALLER, frame);
  } else if (const Thread* thread = watched) {
    if (--hot.fuel < 0 || frame - thread->stack < reserve) {
      on_last_step(POP_CALLER, frame, *reinterpret_cast<const char* const*>(frame));
    }
  } else if (pending_signal && !running_block) {
    stop_program();
  }
}

#define POP_COMPARE_HOOK(name, T) \
  void __sanitizer_cov_trace_##name(T a, T b) { on_comparison(POP_CALLER, a, b); }
#define POP_COMPARE_HOOKS(bytes, T) \
  POP_COMPARE_HOOK(cmp##bytes, T) POP_COMPARE_HOOK(const_cmp##bytes, T)
POP_COMPARE_HOOKS(1, uint8_t)
POP_COMPARE_HOOKS(2, uint16_t)
POP_COMPARE_HOOKS(4, uint32_t)
POP_COMPARE_HOOKS(8, uint64_t)
POP_COMPARE_HOOK(cmpf, float)
POP_COMPARE_HOOK(cmpd, double)
void __sanitizer_cov_trace_switch(uint64_t value, void*) {
  on_comparison(POP_CALLER, value, value);
}

void __ubsan_handle_out_of_bounds(const sanitizer::TwoTypes* check, uintptr_t index) {
  if (!watched) return;
  const Unwatched unwatched;
  const sanitizer::Type& type = *check->second;
  const std::string number = type.is_signed() ? words(type.integer(index)) : words(index);
  stop_with(Fault::out_of_bounds, "out-of-bounds access to an array",
            words("uses index ", number, " of a ", +check->first->name),
            "Indices run from 0 to one less than the size, in each dimension. Check the bounds of "
            "the loop, and that the block is no larger than the array was made for.",
            cudaErrorIllegalAddress);
}

void __ubsan_handle_type_mismatch_v1(const sanitizer::Alignment* check, const void* address) {
  if (!watched || tracer) return;
  if (!is_device_address(address)) return;  // where a local lies is up to the compiler
  const Unwatched unwatched;
  misaligned(address, size_t{1} << check->log_alignment);
}

void __ubsan_handle_divrem_overflow(const void*, uintptr_t, uintptr_t) {
  if (!watched) return;
  const Unwatched unwatched;
  stop_with(Fault::division_by_zero, "division by zero", "divides an integer by 0",
            "A GPU would go on with a meaningless result.", cudaErrorLaunchFailure);
}

void __ubsan_handle_alignment_assumption(const void*, uintptr_t, uintptr_t, uintptr_t) {}

// The function that calls this has found its own frame overwritten, and cannot return.
[[noreturn]] void pop_emulator_stack_smashed() {
  const Unwatched unwatched;
  // clang gives the call itself no line, so we add the code just before it.
  const char* const caller = static_cast<const char*>(POP_CALLER);
  report({Fault::out_of_bounds,
          "out-of-bounds access to an array",
          {{{caller, caller - 5},
            current_thread_name() +
                " wrote past the end of a local array of the function that ends here"}},
          "It did so through a pointer. Look at the functions that the array is passed to."});
  if (!running_block) abort();
  running_block->stop(cudaErrorIllegalAddress);
}

[[noreturn]] void pop_emulator_assert_fail(const char* condition, const char* file, unsigned line,
                                           const char* function) {
  const Unwatched unwatched;
  if (!running_block) {
    fprintf(stderr, "%s:%u: %s: Assertion `%s' failed.\n", file, line, function, condition);
    abort();
  }
  if (running_block->checked) {
    checker::assertion_fails(words("assert(", condition, ")").c_str());
  } else if (tracer) {
    tracer->fails(Fault::assertion, words("fails assert(", condition, ")"));
  } else {
    fprintf(stderr, "%s:%u: in a kernel: Assertion `%s' failed.\n", file, line, condition);
  }
  running_block->stop(cudaErrorAssert);
}

}  // extern "C"
