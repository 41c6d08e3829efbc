// libcu++'s atomics, for kernels and for the host. An order that releases is a fence before the
// atomic. The checker takes every atomic read to acquire.
#pragma once
#pragma GCC system_header

#include "../groups/support.h"

namespace cuda {
namespace std {

using namespace ::std;

enum memory_order {
  memory_order_relaxed,
  memory_order_consume,
  memory_order_acquire,
  memory_order_release,
  memory_order_acq_rel,
  memory_order_seq_cst
};

}  // namespace std

using std::memory_order, std::memory_order_relaxed, std::memory_order_consume,
    std::memory_order_acquire, std::memory_order_release, std::memory_order_acq_rel,
    std::memory_order_seq_cst;

enum thread_scope {
  thread_scope_system,
  thread_scope_device,
  thread_scope_block,
  thread_scope_thread = 10
};

}  // namespace cuda

namespace pop_emulator {

POP_INLINE constexpr Scope scope_of(cuda::thread_scope scope) {
  return scope >= cuda::thread_scope_block ? Scope::block : Scope::device;
}

// An atomic of a kernel goes to the emulator. One of the host, or on a local variable, does not.
template <class T, cuda::thread_scope Reach>
struct AtomicAt {
  static_assert(sizeof(T) == 1 || sizeof(T) == 2 || sizeof(T) == 4 || sizeof(T) == 8,
                "the emulator does not cover atomics of more than 8 bytes, or of odd sizes");
  using Word =
      std::conditional_t<(sizeof(T) > 2),
                         std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>,
                         std::conditional_t<sizeof(T) == 2, unsigned short, unsigned char>>;
  static constexpr Scope scope = scope_of(Reach);

  static POP_INLINE Word word(T value) { return __builtin_bit_cast(Word, value); }
  static POP_INLINE T value(Word word) { return __builtin_bit_cast(T, word); }

  POP_INLINE void release(cuda::memory_order order) const {
    if (order >= cuda::memory_order_release && in_kernel) fence(scope);
  }

  POP_INLINE T load() const {
    if (!in_kernel) return value(__atomic_load_n(at, __ATOMIC_SEQ_CST));
    Word now;
    atomic_load(&now, at, sizeof now, scope);
    return value(now);
  }

  POP_INLINE void store(T desired) const {
    const Word next = word(desired);
    if (!in_kernel) return __atomic_store_n(at, next, __ATOMIC_SEQ_CST);
    atomic_store(at, &next, sizeof next, scope);
  }

  POP_INLINE bool swap_if(T& expected, T desired) const {
    const Word wanted = word(expected);
    const Word old = in_kernel ? atomic<Word>(AtomicOp::swap_if, scope, at, word(desired), wanted)
                               : __sync_val_compare_and_swap(at, wanted, word(desired));
    if (old != wanted) expected = value(old);
    return old == wanted;
  }

  template <AtomicOp op>
  POP_INLINE T update(T operand) const {
    constexpr bool compares = op == AtomicOp::min || op == AtomicOp::max;
    if constexpr (op == AtomicOp::exchange || (std::is_integral_v<T> && !compares)) {
      if (in_kernel) return value(atomic<Word>(op, scope, at, word(operand), 0));
    } else if constexpr (std::is_floating_point_v<T> && op == AtomicOp::add) {
      if (in_kernel) return atomic<T>(op, scope, reinterpret_cast<T*>(at), operand, 0);
    }
    T old = load();
    while (!swap_if(old, apply<op>(old, operand))) continue;
    return old;
  }

  template <AtomicOp op>
  static POP_INLINE T apply(T old, T operand) {
    if constexpr (op == AtomicOp::exchange) return operand;
    if constexpr (op == AtomicOp::add) return old + operand;
    if constexpr (op == AtomicOp::min) return operand < old ? operand : old;
    if constexpr (op == AtomicOp::max) return old < operand ? operand : old;
    if constexpr (op == AtomicOp::bit_and) return old & operand;
    if constexpr (op == AtomicOp::bit_or) return old | operand;
    if constexpr (op == AtomicOp::bit_xor) return old ^ operand;
  }

  Word* at;
  bool in_kernel;
};

// The members of atomic and atomic_ref. Self::address() says where the value is.
template <class Self, class T, cuda::thread_scope Reach>
class AtomicMembers {
  using Order = cuda::memory_order;
  using Step = std::conditional_t<std::is_pointer_v<T>, ptrdiff_t, T>;
  static constexpr Order strongest = cuda::memory_order_seq_cst;

  template <class As = T>
  POP_INLINE AtomicAt<As, Reach> place(Order order) const volatile {
    using At = AtomicAt<As, Reach>;
    const void* const address = ((const Self*)this)->address();
    const At at{(typename At::Word*)address, is_kernel_access(address)};
    at.release(order);
    return at;
  }

 public:
  using value_type = T;
  static constexpr bool is_always_lock_free = true;
  POP_INLINE bool is_lock_free() const volatile { return true; }

  POP_INLINE T load(Order = strongest) const volatile {
    return place(cuda::memory_order_relaxed).load();
  }
  POP_INLINE operator T() const volatile { return load(); }
  POP_INLINE void store(T value, Order order = strongest) const volatile {
    place(order).store(value);
  }

#define POP_UPDATE(name, op)                                           \
  POP_INLINE T name(T value, Order order = strongest) const volatile { \
    return place(order).template update<AtomicOp::op>(value);          \
  }
  POP_UPDATE(exchange, exchange)
  POP_UPDATE(fetch_min, min)
  POP_UPDATE(fetch_max, max)
  POP_UPDATE(fetch_and, bit_and)
  POP_UPDATE(fetch_or, bit_or)
  POP_UPDATE(fetch_xor, bit_xor)
#undef POP_UPDATE

  POP_INLINE T fetch_add(Step step, Order order = strongest) const volatile {
    if constexpr (std::is_pointer_v<T>) {
      const uintptr_t bytes = step * sizeof(std::remove_pointer_t<T>);
      return reinterpret_cast<T>(place<uintptr_t>(order).template update<AtomicOp::add>(bytes));
    } else {
      return place(order).template update<AtomicOp::add>(step);
    }
  }
  POP_INLINE T fetch_sub(Step step, Order order = strongest) const volatile {
    return fetch_add(-step, order);
  }

  POP_INLINE bool compare_exchange_strong(T& expected, T desired, Order order = strongest,
                                          Order = strongest) const volatile {
    return place(order).swap_if(expected, desired);
  }
  POP_INLINE bool compare_exchange_weak(T& expected, T desired, Order order = strongest,
                                        Order = strongest) const volatile {
    return place(order).swap_if(expected, desired);
  }

  POP_INLINE void wait(T old, Order = strongest) const volatile {
    while (AtomicAt<T, Reach>::word(load()) == AtomicAt<T, Reach>::word(old)) continue;
  }
  POP_INLINE void notify_one() const volatile {}
  POP_INLINE void notify_all() const volatile {}

  POP_INLINE T operator++(int) const volatile { return fetch_add(1); }
  POP_INLINE T operator--(int) const volatile { return fetch_sub(1); }
  POP_INLINE T operator++() const volatile { return fetch_add(1) + 1; }
  POP_INLINE T operator--() const volatile { return fetch_sub(1) - 1; }
  POP_INLINE T operator+=(Step step) const volatile { return fetch_add(step) + step; }
  POP_INLINE T operator-=(Step step) const volatile { return fetch_sub(step) - step; }
  POP_INLINE T operator&=(T bits) const volatile { return fetch_and(bits) & bits; }
  POP_INLINE T operator|=(T bits) const volatile { return fetch_or(bits) | bits; }
  POP_INLINE T operator^=(T bits) const volatile { return fetch_xor(bits) ^ bits; }
};

}  // namespace pop_emulator

namespace cuda {

template <class T, thread_scope Scope = thread_scope_system>
class atomic : public pop_emulator::AtomicMembers<atomic<T, Scope>, T, Scope> {
 public:
  atomic() = default;
  POP_INLINE constexpr atomic(T value) : value_(value) {}
  atomic(const atomic&) = delete;
  atomic& operator=(const atomic&) = delete;

  POP_INLINE T operator=(T value) { return this->store(value), value; }
  POP_INLINE const T* address() const { return __builtin_addressof(value_); }

 private:
  alignas(sizeof(T)) T value_;
};

template <class T, thread_scope Scope = thread_scope_system>
class atomic_ref
    : public pop_emulator::AtomicMembers<atomic_ref<T, Scope>, std::remove_cv_t<T>, Scope> {
 public:
  static constexpr size_t required_alignment = sizeof(T);

  POP_INLINE explicit atomic_ref(T& object) : object_(__builtin_addressof(object)) {}
  POP_INLINE T operator=(T value) const { return this->store(value), value; }
  POP_INLINE const void* address() const { return (const void*)object_; }

 private:
  T* object_;
};

POP_INLINE void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system) {
  if (!pop_emulator::is_kernel_access(nullptr)) return __sync_synchronize();
  if (order >= memory_order_release) pop_emulator::fence(pop_emulator::scope_of(scope));
}
POP_INLINE void atomic_signal_fence(memory_order) {}

namespace std {

template <class T>
using atomic = cuda::atomic<T>;
template <class T>
struct atomic_ref : cuda::atomic_ref<T> {
  POP_INLINE explicit atomic_ref(T& object) : cuda::atomic_ref<T>(object) {}
  using cuda::atomic_ref<T>::operator=;
};
using cuda::atomic_signal_fence, cuda::atomic_thread_fence;

using atomic_bool = atomic<bool>;
using atomic_int = atomic<int>;
using atomic_uint = atomic<unsigned>;
using atomic_long = atomic<long>;
using atomic_ulong = atomic<unsigned long>;
using atomic_llong = atomic<long long>;
using atomic_ullong = atomic<unsigned long long>;
using atomic_size_t = atomic<size_t>;
using atomic_int32_t = atomic<int32_t>;
using atomic_uint32_t = atomic<uint32_t>;
using atomic_int64_t = atomic<int64_t>;
using atomic_uint64_t = atomic<uint64_t>;

class atomic_flag {
 public:
  atomic_flag() = default;
  POP_INLINE constexpr atomic_flag(bool set) : set_(set) {}

  POP_INLINE bool test(memory_order = memory_order_seq_cst) const { return set_.load(); }
  POP_INLINE bool test_and_set(memory_order order = memory_order_seq_cst) {
    return set_.exchange(1, order);
  }
  POP_INLINE void clear(memory_order order = memory_order_seq_cst) { set_.store(0, order); }
  POP_INLINE void wait(bool old, memory_order = memory_order_seq_cst) const { set_.wait(old); }
  POP_INLINE void notify_one() {}
  POP_INLINE void notify_all() {}

 private:
  atomic<unsigned> set_;
};

}  // namespace std
}  // namespace cuda
