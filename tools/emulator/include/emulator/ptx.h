// What the rewriter makes of inline PTX. It works token by token, so any part of a statement may
// come from a macro:
//
//   asm volatile("..." : "=f"(y) : "f"(x) : "memory")
//   POP_PTX("..." POP_PTX_COLON POP_PTX_OUT('f', y) POP_PTX_COLON POP_PTX_IN('f', x) POP_PTX_COLON)
//
// Each operand becomes two arguments: its role, and its bits or its address. A colon begins a role
// of 0, to which the next operand, if there is one, adds its own. The checker has no hooks on
// arguments, so an instruction with 130 operands stays quick.
#pragma once

namespace pop_emulator {

enum PtxRole { ptx_end = -1, ptx_read = 1, ptx_written = 2, ptx_number = 4, ptx_text = 8 };
constexpr int ptx_byte = 16;  // the rest of an output's role is its size

void run_ptx(const char* text, ...);

template <char Letter>
constexpr int ptx_size = Letter == 'h' ? 2 : (Letter == 'l' || Letter == 'd' ? 8 : 4);

template <char Letter>
constexpr int ptx_role = ptx_read + (Letter == 'n' ? ptx_number : (Letter == 'C' ? ptx_text : 0));

template <char Letter, class T>
constexpr bool fits_ptx() {
  constexpr bool is_float = Letter == 'f' || Letter == 'd';
  static_assert(Letter == 'n' || Letter == 'C' ||
                    (sizeof(T) == ptx_size<Letter> && std::is_scalar_v<T> &&
                     std::is_floating_point_v<T> == is_float),
                "this operand's type does not fit its letter: h, r and l are integers of 16, 32 "
                "and 64 bits, f is a float and d a double. A pointer is l");
  return true;
}

template <char Letter, class T>
POP_INLINE uint64_t ptx_input(T value) {
  static_assert(fits_ptx<Letter, T>());
  if constexpr (Letter == 'f' || Letter == 'r') {
    return __builtin_bit_cast(uint32_t, value);
  } else if constexpr (Letter == 'd') {
    return __builtin_bit_cast(uint64_t, value);
  } else {
    return (std::conditional_t<Letter == 'h', uint16_t, uint64_t>)value;
  }
}

template <char Letter, class T>
POP_INLINE uint64_t ptx_output(T* address) {
  static_assert(fits_ptx<Letter, T>() && !std::is_const_v<T>, "an output cannot be const");
  return reinterpret_cast<uintptr_t>(address);
}

}  // namespace pop_emulator

#define POP_PTX(...) ::pop_emulator::run_ptx(__VA_ARGS__, int{::pop_emulator::ptx_end})
#define POP_PTX_COLON , 0
#define POP_PTX_IN(letter, ...) \
  +::pop_emulator::ptx_role<letter>, ::pop_emulator::ptx_input<letter>((__VA_ARGS__))
#define POP_PTX_OUT(letter, ...)                                                             \
  +::pop_emulator::ptx_written + ::pop_emulator::ptx_size<letter>* ::pop_emulator::ptx_byte, \
      ::pop_emulator::ptx_output<letter>(&(__VA_ARGS__))
#define POP_PTX_IN_OUT(...) +::pop_emulator::ptx_read POP_PTX_OUT(__VA_ARGS__)
