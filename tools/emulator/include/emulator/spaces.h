// Which memory an address is in, and the heap of kernels. In device code, the rewriter turns
//
//   malloc(n)    into   ::pop_emulator::heap_malloc(n)
//   new T[n]     into   new (::pop_emulator::Heap{}) T[n]
//   delete[] p   into   ::pop_emulator::DeleteArray{} = p
//
// A function for both sides may run on the host, and then these use the host's heap.
#pragma once

#include "language.h"

namespace pop_emulator {

bool is_in_space(const volatile void* address, Space space);
bool is_local(const volatile void* address);

void* heap_malloc(size_t bytes);
void heap_free(void* block);
void* heap_new(size_t bytes);
void heap_delete(const volatile void* block);

struct Heap {};

struct Delete {
  template <class T>
  POP_INLINE void operator=(T* object) const {
    const volatile void* block = object;
    if constexpr (std::is_polymorphic_v<T>) block = dynamic_cast<const volatile void*>(object);
    if constexpr (std::is_class_v<T>) {
      if (object) object->~T();
    }
    heap_delete(block);
  }
};

// If the elements have a destructor, new has put their number before them.
struct DeleteArray {
  template <class T>
  POP_INLINE void operator=(T* first) const {
    if constexpr (std::is_class_v<T> && !std::is_trivially_destructible_v<T>) {
      if (!first) return;
      for (size_t n = ((const size_t*)first)[-1]; n > 0; --n) first[n - 1].~T();
      heap_delete((const char*)first - (alignof(T) > sizeof(size_t) ? alignof(T) : sizeof(size_t)));
    } else {
      heap_delete(first);
    }
  }
};

}  // namespace pop_emulator

POP_INLINE void* operator new(size_t bytes, pop_emulator::Heap) noexcept {
  return pop_emulator::heap_new(bytes);
}
POP_INLINE void* operator new[](size_t bytes, pop_emulator::Heap) noexcept {
  return pop_emulator::heap_new(bytes);
}

POP_INLINE unsigned __isGlobal(const void* address) {
  return pop_emulator::is_in_space(address, pop_emulator::Space::global);
}
POP_INLINE unsigned __isConstant(const void* address) {
  return pop_emulator::is_in_space(address, pop_emulator::Space::constant);
}
POP_INLINE unsigned __isLocal(const void* address) { return pop_emulator::is_local(address); }

// These spaces have no addresses of their own here.
#define POP_SPACE(name)                                                                       \
  POP_INLINE size_t __cvta_generic_to_##name(const void* address) { return (size_t)address; } \
  POP_INLINE void* __cvta_##name##_to_generic(size_t address) { return (void*)address; }
POP_SPACE(global)
POP_SPACE(constant)
POP_SPACE(local)
#undef POP_SPACE
