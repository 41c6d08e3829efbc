#include "tools/emulator/runtime/fiber.hpp"

#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <new>

#if !defined(__x86_64__) && defined(POP_HAS_BOOST_CONTEXT)
// Not boost::context::fiber, whose destructor would throw through a kernel that we abandon.
#include <boost/context/detail/fcontext.hpp>
#endif

namespace pop_emulator {
namespace {

constexpr size_t stack_guard_bytes = 64 << 10;

char* new_stack() {
  void* stack = mmap(nullptr, Fiber::stack_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stack == MAP_FAILED) {
    std::perror("the emulator has no memory for a thread's stack");
    std::_Exit(1);
  }
  mprotect(stack, stack_guard_bytes, PROT_NONE);
  return static_cast<char*>(stack);
}

// Stacks that all began at the same offset in a page would fight for the same cache lines.
size_t staggered_stack_bytes() {
  static thread_local size_t stacks = 0;
  return Fiber::stack_bytes - stacks++ % 64 * 320 % 4096;
}

}  // namespace

Fiber::~Fiber() {
  if (stack_) munmap(stack_, stack_bytes);
}

#if defined(__x86_64__)

// Boost's switch comes back with a jump, after which the CPU mispredicts each return on the way to
// the kernel. This one returns, and so a barrier takes a third of the time.
extern "C" void pop_emulator_switch_stacks(void** from, void* to);
asm(".pushsection .text\n"
    ".globl pop_emulator_switch_stacks\n"
    ".p2align 4\n"
    "pop_emulator_switch_stacks:\n"
    "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "  mov %rsp, (%rdi)\n"
    "  mov %rsi, %rsp\n"
    "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
    "  ret\n"
    ".popsection");

Fiber::Fiber(void (*entry)()) : stack_(new_stack()), top_(stack_ + staggered_stack_bytes()) {
  struct FirstFrame {
    void* registers[6];
    void (*entry)();
    void* caller;  // none, so that a backtrace ends here
  };
  context_ = new (top_ - sizeof(FirstFrame)) FirstFrame{{}, entry, nullptr};
}

void Fiber::switch_to(Fiber& next) { pop_emulator_switch_stacks(&context_, next.context_); }

#elif defined(POP_HAS_BOOST_CONTEXT)

namespace context = boost::context::detail;

struct Handover {
  Fiber *from, *to;
};

Fiber::Fiber(void (*entry)())
    : stack_(new_stack()), top_(stack_ + staggered_stack_bytes()), entry_(entry) {
  context_ = context::make_fcontext(top_, top_ - stack_, [](context::transfer_t transfer) {
    const Handover handover = *static_cast<Handover*>(transfer.data);
    handover.from->context_ = transfer.fctx;
    handover.to->entry_();
  });
}

void Fiber::switch_to(Fiber& next) {
  Handover handover{this, &next};
  const context::transfer_t back = context::jump_fcontext(next.context_, &handover);
  static_cast<Handover*>(back.data)->from->context_ = back.fctx;
}

#else

Fiber::Fiber(void (*entry)()) : stack_(new_stack()), top_(stack_ + staggered_stack_bytes()) {
  getcontext(&context_);
  context_.uc_stack.ss_sp = stack_;
  context_.uc_stack.ss_size = top_ - stack_;
  context_.uc_link = nullptr;
  makecontext(&context_, entry, 0);
}

void Fiber::switch_to(Fiber& next) { swapcontext(&context_, &next.context_); }

#endif

}  // namespace pop_emulator
