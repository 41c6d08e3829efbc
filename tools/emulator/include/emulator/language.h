// CUDA's keywords, and what the rewriter turns the harder ones into.
#pragma once

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __cluster_dims__(...)
#define __maxnreg__(...)
#define __inline_hint__
#define __nv_pure__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__ __align__
#ifndef __clang__
#define __builtin_assume(condition) static_cast<void>(sizeof(!(condition)))
#endif

// The compute capability to imitate, as __CUDA_ARCH__ gives it. The rewriter renames that macro,
// which would mislead the system's headers. As with nvcc, the pass for the host does not see it.
#ifndef POP_ARCH
#define POP_ARCH 750
#endif
#ifndef POP_HOST_PASS
#define POP_CUDA_ARCH POP_ARCH
#if POP_ARCH == 900
#define POP_CUDA_ARCH_90A 1
#endif
#define POP_FUNCTOR_ASKS_FOR_ITS_THREAD
#else
#define POP_FUNCTOR_ASKS_FOR_ITS_THREAD ::pop_emulator::refuse_within_library(__FILE__, __LINE__);
#endif
#define POP_NVCC_MAJOR (CUDART_VERSION / 1000)
#define POP_NVCC_MINOR (CUDART_VERSION % 1000 / 10)
#define POP_NVCC_BUILD 0

namespace pop_emulator {

void refuse_within_library(const char* file, int line);
bool imitate(int architecture);  // a program gets the newest that any of its files asks for
#if POP_ARCH > 750
[[maybe_unused]] static const bool imitated = imitate(POP_ARCH / 10);
#endif

bool give_each_thread_a_default_stream();  // in the whole program, if any of its files asks
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
[[maybe_unused]] static const bool streams_given = give_each_thread_a_default_stream();
#endif

enum class Space { global, managed, pinned, constant, shared };

struct Variable {
  const char* name;
  size_t bytes, element_bytes;
  size_t row_length;  // of an array of two dimensions, or 0
};

template <class T>
constexpr Variable variable(const char* name) {
  return {name, sizeof(T), std::is_array_v<T> ? sizeof(std::remove_all_extents_t<T>) : 0,
          std::rank_v<T> == 2 ? std::extent_v<T, 1> : 0};
}

void* place_variable(Space space, const Variable& variable, const void* initial_value);
void* place_dynamic_shared(const char* name, size_t element_bytes);

// `__device__ int n = 1;` becomes a reference to a copy in the emulated GPU's memory.
template <class T>
T& device_variable(Space space, const char* name, T& initial_value) {
  return *static_cast<T*>(place_variable(space, variable<T>(name), (const void*)&initial_value));
}

// `__shared__ float tile[32];` becomes a static reference. A core runs one block at a time, so it
// has one copy. Blocks that take turns swap its contents: see runtime/shared_memory.cpp.
template <class T>
T& shared_variable(const char* name) {
  static_assert(sizeof(T) <= 48 * 1024, "a __shared__ array of fixed size holds at most 48 KiB");
  return *static_cast<T*>(place_variable(Space::shared, variable<T>(name), nullptr));
}

template <class T>
T& dynamic_shared_variable(const char* name) {
  return *static_cast<T*>(place_dynamic_shared(name, sizeof(std::remove_all_extents_t<T>)));
}

bool use_shared(const volatile void* variable);  // each time that a thread passes its declaration
void declare_cluster(unsigned x = 0, unsigned y = 1, unsigned z = 1);  // for __cluster_dims__

// What the rewriter adds to a kernel for the checker's sake.
struct KernelTraits {
  const char* name;
  bool restricted;                            // it has __restrict__ parameters
  int most_threads = 1024, least_blocks = 0;  // from __launch_bounds__
};
bool enter_kernel(const char* name, bool restricted, int most_threads = 1024, int least_blocks = 0,
                  int = 0);  // true once
void name_pointer(const char* name, const volatile void* pointer, size_t element_bytes);
void name_pointers_in(const char* name, const volatile void* object, size_t bytes);
void return_early();
bool add_source(const char* file);
bool start_checker(bool sees_floats_compared);

template <class T, size_t ElementBytes = sizeof(T)>
void name_argument(const char* name, T* pointer, int) {
  name_pointer(name, pointer, ElementBytes);
}
template <class T>
void name_argument(const char* name, const T& value, long) {
  if constexpr (std::is_class_v<T> || std::is_pointer_v<T>) {  // a struct, or a void*
    name_pointers_in(name, __builtin_addressof(value), sizeof value);
  }
}

}  // namespace pop_emulator

// Host files have their own copy of an inline __host__ __device__ function, without the checker's
// hooks and without __CUDA_ARCH__. Another name keeps the linker from choosing that one.
#define POP_HOST_DEVICE __attribute__((abi_tag("emulated")))

#ifdef POP_CHECKED

#define POP_PER_BLOCK static  // the checker runs on one core
#define POP_IF_CHECKED(...) __VA_ARGS__

namespace pop_emulator {
#ifdef __clang__
inline const bool checker_started = start_checker(false);
#else
inline const bool checker_started = start_checker(true);
#endif
}  // namespace pop_emulator

// The C library is not instrumented, so this file's calls to it go to the checker first.
#ifdef __ELF__
asm("memcpy = __tsan_memcpy\n"
    "memmove = __tsan_memmove\n"
    "memset = __tsan_memset\n"
    "printf = pop_emulator_printf\n"
    "puts = pop_emulator_puts\n"
    "putchar = pop_emulator_putchar\n"
    "__stack_chk_fail = pop_emulator_stack_smashed\n"
    "__assert_fail = pop_emulator_assert_fail");
#endif

#else

#define POP_PER_BLOCK static thread_local
#define POP_IF_CHECKED(...)

#ifdef __ELF__
asm("printf = pop_emulator_printf\n"
    "puts = pop_emulator_puts\n"
    "putchar = pop_emulator_putchar\n"
    "__assert_fail = pop_emulator_assert_fail");
#endif

#endif
