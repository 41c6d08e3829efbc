// A stack on which a function can be paused and resumed. Each CUDA thread that waits holds one.
#pragma once

#include <cstddef>

#ifndef POP_HAS_BOOST_CONTEXT
#include <ucontext.h>
#endif

namespace pop_emulator {

class Fiber {
 public:
  static constexpr size_t stack_bytes = 640 << 10;  // a GPU gives a thread at most 512 KiB

  Fiber() = default;                // stands for the stack that is running now
  explicit Fiber(void (*entry)());  // which starts at the first switch, and never returns
  Fiber(const Fiber&) = delete;
  ~Fiber();

  void switch_to(Fiber& next);  // from this one, which must be running
  const char* stack() const { return stack_; }
  const char* top() const { return top_; }  // from where the stack grows down

 private:
  char* stack_ = nullptr;
  char* top_ = nullptr;
#ifdef POP_HAS_BOOST_CONTEXT
  void (*entry_)() = nullptr;
  void* context_ = nullptr;
#else
  ucontext_t context_;
#endif
};

}  // namespace pop_emulator
