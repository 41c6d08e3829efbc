// A stack on which a function can be paused and resumed. Each CUDA thread that waits holds one.
#pragma once

#include <cstddef>

#if !defined(__x86_64__) && !defined(POP_HAS_BOOST_CONTEXT)
#include <ucontext.h>
#endif

namespace pop_emulator {

class Fiber {
 public:
  // A GPU gives a thread at most 512 KiB. An odd number of pages spreads the stacks over the TLB.
  static constexpr size_t stack_bytes = 644 << 10;

  Fiber() = default;                // stands for the stack that is running now
  explicit Fiber(void (*entry)());  // which starts at the first switch, and never returns
  Fiber(const Fiber&) = delete;
  ~Fiber();

  void switch_to(Fiber& next);  // from this one, which must be running
  void prefetch() const {       // what a switch to it reads first
#if defined(__x86_64__)
    __builtin_prefetch(context_);
    __builtin_prefetch(static_cast<char*>(context_) + 64);
#endif
  }
  const char* stack() const { return stack_; }
  const char* top() const { return top_; }  // from where the stack grows down

 private:
  char* stack_ = nullptr;
  char* top_ = nullptr;
#if defined(__x86_64__)
  void* context_ = nullptr;
#elif defined(POP_HAS_BOOST_CONTEXT)
  void (*entry_)() = nullptr;
  void* context_ = nullptr;
#else
  ucontext_t context_;
#endif
};

}  // namespace pop_emulator
