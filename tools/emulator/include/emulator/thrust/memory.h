// How Thrust allocates the GPU's memory, and reaches single elements of it.
#pragma once

#include <thrust/detail/pointer.h>
#include <thrust/detail/raw_pointer_cast.h>
#include <thrust/detail/reference.h>
#include <thrust/mr/allocator.h>
#include <thrust/mr/memory_resource.h>
#include <thrust/system_error.h>

#include <new>

THRUST_NAMESPACE_BEGIN
namespace detail {
template <class T, class Allocator>
class vector_base;
}

namespace system::emulated {

template <class T>
using pointer = thrust::pointer<T, tag, tagged_reference<T, tag>>;
template <class T>
using universal_pointer = thrust::pointer<T, tag, std::add_lvalue_reference_t<T>>;

inline void* allocate(pop_emulator::Space space, size_t bytes) {
  void* memory = nullptr;
  if (pop_emulator::allocate_for_library(&memory, space, bytes)) throw std::bad_alloc();
  return memory;
}

template <class Pointer, pop_emulator::Space Where>
struct resource final : mr::memory_resource<Pointer> {
  Pointer do_allocate(size_t bytes, size_t = 0) override {
    return Pointer(emulated::allocate(Where, bytes));
  }
  void do_deallocate(Pointer memory, size_t, size_t = 0) override {
    pop_emulator::free_for_library(memory.get(), Where);
  }
};

using memory_resource = resource<pointer<void>, pop_emulator::Space::global>;
using universal_memory_resource = resource<universal_pointer<void>, pop_emulator::Space::managed>;
using universal_host_pinned_memory_resource =
    resource<universal_pointer<void>, pop_emulator::Space::pinned>;

template <class T>
using allocator = mr::stateless_resource_allocator<T, memory_resource>;
template <class T>
using universal_allocator = mr::stateless_resource_allocator<T, universal_memory_resource>;
template <class T>
using universal_host_pinned_allocator =
    mr::stateless_resource_allocator<T, universal_host_pinned_memory_resource>;

template <class T, class Allocator = allocator<T>>
using vector = thrust::detail::vector_base<T, Allocator>;
template <class T, class Allocator = universal_allocator<T>>
using universal_vector = vector<T, Allocator>;
template <class T>
using universal_host_pinned_vector = vector<T, universal_host_pinned_allocator<T>>;

template <class Policy>
void* malloc(execution_policy<Policy>&, size_t bytes) {
  return allocate(pop_emulator::Space::global, bytes);
}

template <class Policy, class Pointer>
void free(execution_policy<Policy>&, Pointer memory) {
  pop_emulator::free_for_library(thrust::raw_pointer_cast(memory), pop_emulator::Space::global);
}

template <class Policy, class Pointer>
POP_INLINE auto get_value(execution_policy<Policy>&, Pointer from) {
  const pop_emulator::LibraryCall copy = call(tag(), "device_reference");
  const auto value = *thrust::raw_pointer_cast(from);
  return value;
}

template <class Policy, class To, class From>
POP_INLINE void assign_value(execution_policy<Policy>&, To to, From from) {
  const pop_emulator::LibraryCall copy = call(tag(), "device_reference");
  *thrust::raw_pointer_cast(to) = *thrust::raw_pointer_cast(from);
}

template <class Policy, class A, class B>
POP_INLINE void iter_swap(execution_policy<Policy>&, A a, B b) {
  const pop_emulator::LibraryCall copy = call(tag(), "device_reference");
  std::swap(*thrust::raw_pointer_cast(a), *thrust::raw_pointer_cast(b));
}

}  // namespace system::emulated

namespace system {

inline const error_category& cuda_category() {
  static const struct : error_category {
    const char* name() const override { return "cuda"; }
    std::string message(int error) const override { return cudaGetErrorString(cudaError_t(error)); }
  } category{};
  return category;
}

}  // namespace system
using system::cuda_category;
THRUST_NAMESPACE_END
