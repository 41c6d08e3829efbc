// The rewriter turns    kernel<T><<<grid, block>>>(a, b)
// into                  POP_LAUNCH(kernel<T>)(grid, block)(a, b).
#pragma once

#include "api/streams.h"
#include "vectors.h"

#define POP_LAUNCH(...)                                                                \
  ::pop_emulator::kernel<__LINE__>(                                                    \
      #__VA_ARGS__,                                                                    \
      [&](auto pop_pick) -> decltype(pop_pick(__VA_ARGS__)) { return (__VA_ARGS__); }, \
      [&](auto&... pop_arguments) { __VA_ARGS__(pop_arguments...); }, 0)

namespace pop_emulator {

struct Parameter {
  size_t bytes, alignment;
};

struct Launch {
  const char* name;
  const void* function;  // null if overloading or deduction chooses it
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
  dim3 cluster;  // in blocks
  bool cooperative;

  void (*run_thread)(const void* function, const void* arguments);
  const void* arguments;  // may be copied byte by byte
  size_t argument_bytes;
  const Parameter* parameters;  // as they lie in the arguments, up to one of 0 bytes; or null
};

void run(const Launch& launch);

// The way from the emulator into a kernel, which is no business of the checker's.
#ifdef __clang__
#define POP_UNWATCHED __attribute__((no_sanitize("thread", "undefined", "coverage")))
#else
#define POP_UNWATCHED __attribute__((no_sanitize("thread", "undefined"), no_sanitize_coverage))
#endif

// While it poisons local variables, g++ 12 also clears the padding of a closure. After a long array
// of padded structs it does so at the wrong offset, and spoils a kernel's arguments.
#if defined(POP_CHECKED) && !defined(__clang__) && __GNUC__ >= 12
#define POP_UNPOISONED __attribute__((optimize("trivial-auto-var-init=uninitialized")))
#else
#define POP_UNPOISONED
#endif

template <int Line, class Closure>  // the line keeps the names of two lambdas apart
POP_UNWATCHED void run_closure(const void* function, const void* closure) {
  (*static_cast<const Closure*>(closure))(function);
}

template <int Line = 0, class Closure>
void run(Launch launch, const Closure& closure) {
  launch.run_thread = run_closure<Line, Closure>;
  launch.arguments = &closure;
  launch.argument_bytes = sizeof closure;
  run(launch);
}

// A kernel gets the bytes of its arguments: no thread constructs or destroys one. C++ passes an
// object that has such functions by the address of a copy, so we pass that of its bytes instead.
template <class T>
struct BytesOf {
  alignas(T) char bytes[sizeof(T)];
  BytesOf(const T& object) {
    __builtin_memcpy(bytes, (const void*)__builtin_addressof(object), sizeof(T));
  }
};

template <class T>
constexpr bool has_own_copying = std::is_class_v<T> &&
                                 (!std::is_trivially_destructible_v<T> ||
                                  std::is_copy_constructible_v<T> !=
                                      std::is_trivially_copy_constructible_v<T>);

template <class T>
struct Argument {  // a lambda would copy what a reference refers to
  using Held = std::conditional_t<has_own_copying<T>, BytesOf<T>, T>;
  using Passed = std::conditional_t<has_own_copying<T>, BytesOf<T>&&, T>;
  Held value;
};

template <class... Parameters>
constexpr Parameter parameter_list[] = {
    {sizeof(Argument<Parameters>), alignof(Argument<Parameters>)}..., {}};

template <class... Parameters>
POP_UNPOISONED auto bind_arguments(Argument<Parameters>... arguments) {
  return [arguments...](const void* function) POP_UNWATCHED __attribute__((always_inline)) {
    using Kernel = void (*)(typename Argument<Parameters>::Passed...);
    reinterpret_cast<Kernel>(const_cast<void*>(function))(
        static_cast<typename Argument<Parameters>::Held>(arguments.value)...);
  };
}

// Launches launch.function, whose parameters these are.
template <class... Parameters>
POP_UNPOISONED void run_with(Launch launch, Argument<Parameters>... arguments) {
  launch.parameters = parameter_list<Parameters...>;
  run(launch, bind_arguments(arguments...));
}

// A kernel of unknown signature. The arguments are evaluated once, and every thread makes the
// call anew with copies of them. An object in the GPU's memory stays there, in case the kernel
// takes a reference.
template <class T>
struct CopyOrReference {
  std::remove_const_t<T> copy;
  T* original;

  POP_UNWATCHED T& get() const { return original ? *original : const_cast<T&>(copy); }
};

bool is_managed(const volatile void* address);

template <int Line, class Call>
struct AnyKernel {
  Launch launch;
  Call call;

  template <class... Arguments>
  void operator()(Arguments&&... arguments) const {
    start(keep<Arguments>(arguments)...);
  }

  template <class Given, class T = std::remove_reference_t<Given>>
  static auto keep(T& argument) {
    if constexpr (std::is_class_v<T> && std::is_lvalue_reference_v<Given>) {
      T* const address = __builtin_addressof(argument);
      return CopyOrReference<T>{argument, is_managed(address) ? address : nullptr};
    } else {
      return CopyOrReference<std::decay_t<T>>{argument, nullptr};
    }
  }

  template <class... Kept>
  POP_UNPOISONED void start(Kept... kept) const {
    run<Line>(launch, [call = call, kept...](const void*) POP_UNWATCHED { call(kept.get()...); });
  }
};

// Where the signature is known, the host also converts the arguments, so that NULL, {1, 2} and
// objects that convert to a pointer work.
template <int Line, class Call, class... Parameters>
struct KnownKernel {
  Launch launch;
  Call call;

  void operator()(Parameters... arguments) const {
    run_with<Parameters...>(launch, {arguments}...);
  }

  template <class... Fewer, class = std::enable_if_t<(sizeof...(Fewer) < sizeof...(Parameters))>>
  void operator()(Fewer... arguments) const {  // the rest have default values
    AnyKernel<Line, Call>{launch, call}(arguments...);
  }
};

template <class Kernel>
struct Chevrons {
  Kernel kernel;

  Kernel operator()(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
    kernel.launch.grid = grid;
    kernel.launch.block = block;
    kernel.launch.shared_bytes = shared_bytes;
    kernel.launch.stream = stream;
    return kernel;
  }
};

struct PickFunction {
  template <class Function>  // given a pack of parameters, g++ would pick one of two overloads
  Function* operator()(Function* function) const;
};

template <int Line, class Call, class... Parameters>
Chevrons<KnownKernel<Line, Call, Parameters...>> known_kernel(const char* name, Call call,
                                                              void (*function)(Parameters...)) {
  return {{{name, reinterpret_cast<const void*>(function)}, call}};
}

template <int Line, class Pick, class Call>
auto kernel(const char* name, Pick pick, Call call, int)
    -> decltype(known_kernel<Line>(name, call, pick(PickFunction{}))) {
  return known_kernel<Line>(name, call, pick(PickFunction{}));
}

template <int Line, class Pick, class Call>
Chevrons<AnyKernel<Line, Call>> kernel(const char* name, Pick, Call call, long) {
  return {{{name}, call}};
}

}  // namespace pop_emulator
