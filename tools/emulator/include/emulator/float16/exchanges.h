// Shuffles and atomics of floats of 16 bits. __ldg and its kin take any type as they are. See
// all.h.

#define POP_SHUFFLE(name)                                                                \
  POP_INLINE POP_ONE name(unsigned mask, POP_ONE x, int operand, int width = warpSize) { \
    return POP_ONE_OF(name(mask, unsigned{POP_BITS(x)}, operand, width));                \
  }                                                                                      \
  POP_INLINE POP_TWO name(unsigned mask, POP_TWO x, int operand, int width = warpSize) { \
    return POP_TWO_OF(name(mask, POP_PAIR_BITS(x), operand, width));                     \
  }
POP_SHUFFLE(__shfl_sync)
POP_SHUFFLE(__shfl_up_sync)
POP_SHUFFLE(__shfl_down_sync)
POP_SHUFFLE(__shfl_xor_sync)
#undef POP_SHUFFLE

// A template, so that a program's own version for older GPUs takes its place.
#define POP_ATOMIC_ADD(T, Bits, add)                                                            \
  template <class = void>                                                                       \
  POP_INLINE T atomicAdd(T* address, T operand) {                                               \
    const Bits old =                                                                            \
        pop_emulator::add(POP_FORMAT, pop_emulator::Scope::device,                              \
                          reinterpret_cast<Bits*>(address), __builtin_bit_cast(Bits, operand)); \
    return __builtin_bit_cast(T, old);                                                          \
  }
POP_ATOMIC_ADD(POP_ONE, uint16_t, atomic_add_half)
POP_ATOMIC_ADD(POP_TWO, uint32_t, atomic_add_half2)
#undef POP_ATOMIC_ADD
