// From an instruction's address to a pointer, and the checks on it.
#pragma once

#include "tools/emulator/ptx/decoder.hpp"

namespace pop_emulator::ptx {

enum class StateSpace { generic, global, shared, cluster, other };  // other: local or constant

StateSpace take_space(Decoder& decoder);
bool take_cache_hints(Decoder& decoder);  // true if an operand with a policy follows the others
Scope take_scope(Decoder& decoder);

inline char* as_pointer(uint64_t address) {
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr)
}

char* pointer_in(const Call& call, StateSpace space, uint64_t address);

inline bool is_local(const Call& call, const void* pointer) {
  const char* const stack = call.thread.fiber->stack();
  return static_cast<size_t>(static_cast<const char*>(pointer) - stack) < Fiber::stack_bytes;
}

// For a checked thread: an access that may also be to a local variable or a kernel's parameter.
void check_operand(const Call& call, const void* pointer, size_t size, Touch touch);

// Ends the kernel unless the address is a multiple of `alignment`, as a GPU does.
void need_alignment(const Call& call, uint64_t address, size_t alignment, const char* what,
                    const char* advice);

// Where shared memory keeps the 16 bytes at `address`, in a tile with rows of `span` bytes: from
// 16, which changes nothing, to 128. The pattern begins anew at every 1,024 bytes, plus 128
// `shift`.
inline uint32_t swizzled(uint32_t address, uint32_t span, uint32_t shift = 0) {
  return address ^ (((address >> 7) - shift) << 4 & (span - 16));
}

// The last thread to reach a collective does the work of all. While one of these lives, the checker
// takes its accesses for those of another thread of the block.
class OnBehalfOf {
 public:
  explicit OnBehalfOf(Thread& thread) : actual_(std::exchange(running_block->current, &thread)) {}
  OnBehalfOf(const OnBehalfOf&) = delete;
  ~OnBehalfOf() { running_block->current = actual_; }

 private:
  Thread* const actual_;
};

}  // namespace pop_emulator::ptx
