// Arithmetic on the shorts or bytes of a word. See include/emulator/simd.h.
#include <cuda_runtime.h>

namespace pop_emulator::packed {
namespace {

// clang-format off
enum Op {
  add, add_clamped, subtract, subtract_clamped, distance, distance_clamped, sum_of_distances,
  average, half_sum, smaller, larger, equal, unequal, less, less_or_equal,
};
// clang-format on

struct Lanes {
  int bits;
  bool is_signed;

  int lowest() const { return is_signed ? -(1 << (bits - 1)) : 0; }
  int mask() const { return (1 << bits) - 1; }
  int clamp(int x) const { return max(lowest(), min(x, lowest() + mask())); }
  int at(unsigned word, int lane) const {
    return static_cast<int>(((word >> bits * lane) - lowest()) & mask()) + lowest();
  }
};

constexpr Lanes s2{16, true}, s4{8, true}, u2{16, false}, u4{8, false};

int in_one_lane(Op op, Lanes lanes, int a, int b) {  // a comparison that holds gives all ones
  switch (op) {
    case add: return a + b;
    case add_clamped: return lanes.clamp(a + b);
    case subtract: return a - b;
    case subtract_clamped: return lanes.clamp(a - b);
    case distance:
    case sum_of_distances: return abs(a - b);
    case distance_clamped: return lanes.clamp(abs(a - b));
    case average: return (a + b + (a + b >= 0)) >> 1;  // a tie goes away from zero
    case half_sum: return (a + b) >> 1;
    case smaller: return min(a, b);
    case larger: return max(a, b);
    case equal: return -(a == b);
    case unequal: return -(a != b);
    case less: return -(a < b);
    default: return -(a <= b);
  }
}

__attribute__((noinline)) unsigned in_all_lanes(Op op, const Lanes& lanes, unsigned a, unsigned b) {
  unsigned result = 0;
  for (int i = 0; i < 32 / lanes.bits; ++i) {
    const unsigned value = in_one_lane(op, lanes, lanes.at(a, i), lanes.at(b, i)) & lanes.mask();
    result += op == sum_of_distances ? value : value << lanes.bits * i;
  }
  return result;
}

__attribute__((noinline)) unsigned dot(const Lanes& lanes, unsigned a, unsigned bytes,
                                       unsigned sum) {
  for (int i = 0; i < 32 / lanes.bits; ++i) {
    sum += lanes.at(a, i) * Lanes{8, lanes.is_signed}.at(bytes, i);
  }
  return sum;
}

}  // namespace
}  // namespace pop_emulator::packed

#define POP_LANES(op, lanes, ...)                                                           \
  pop_emulator::packed::in_all_lanes(pop_emulator::packed::op, pop_emulator::packed::lanes, \
                                     __VA_ARGS__)
#define POP_UNARY(name, op)                                        \
  unsigned name##2(unsigned x) { return POP_LANES(op, s2, 0, x); } \
  unsigned name##4(unsigned x) { return POP_LANES(op, s4, 0, x); }
#define POP_BINARY(name, op, sign, ...)                                                    \
  unsigned name##2(unsigned a, unsigned b) { return POP_LANES(op, sign##2, __VA_ARGS__); } \
  unsigned name##4(unsigned a, unsigned b) { return POP_LANES(op, sign##4, __VA_ARGS__); }
#define POP_BOTH_SIGNS(name, op)   \
  POP_BINARY(name##s, op, s, a, b) \
  POP_BINARY(name##u, op, u, a, b)
#define POP_COMPARISON(name, op, sign, ...)                                                       \
  POP_BINARY(__vcmp##name, op, sign, __VA_ARGS__)                                                 \
  unsigned __vset##name##2(unsigned a, unsigned b) { return __vcmp##name##2(a, b) & 0x00010001; } \
  unsigned __vset##name##4(unsigned a, unsigned b) { return __vcmp##name##4(a, b) & 0x01010101; }
#define POP_ORDERS(sign)                              \
  POP_COMPARISON(lt##sign, less, sign, a, b)          \
  POP_COMPARISON(le##sign, less_or_equal, sign, a, b) \
  POP_COMPARISON(gt##sign, less, sign, b, a)          \
  POP_COMPARISON(ge##sign, less_or_equal, sign, b, a)
POP_UNARY(__vabs, distance)
POP_UNARY(__vabsss, distance_clamped)
POP_UNARY(__vneg, subtract)
POP_UNARY(__vnegss, subtract_clamped)
POP_BINARY(__vadd, add, u, a, b)
POP_BINARY(__vaddss, add_clamped, s, a, b)
POP_BINARY(__vaddus, add_clamped, u, a, b)
POP_BINARY(__vsub, subtract, u, a, b)
POP_BINARY(__vsubss, subtract_clamped, s, a, b)
POP_BINARY(__vsubus, subtract_clamped, u, a, b)
POP_BINARY(__vhaddu, half_sum, u, a, b)
POP_BOTH_SIGNS(__vabsdiff, distance)
POP_BOTH_SIGNS(__vsad, sum_of_distances)
POP_BOTH_SIGNS(__vavg, average)
POP_BOTH_SIGNS(__vmin, smaller)
POP_BOTH_SIGNS(__vmax, larger)
POP_COMPARISON(eq, equal, u, a, b)
POP_COMPARISON(ne, unequal, u, a, b)
POP_ORDERS(s)
POP_ORDERS(u)

#define POP_DOT(T, name, A, B, lanes, shift)                                             \
  T name(T a, T b, T sum) {                                                              \
    return pop_emulator::packed::dot(pop_emulator::packed::lanes, a, b >> (shift), sum); \
  }                                                                                      \
  T name(A a, B b, T sum) { return name(__builtin_bit_cast(T, a), __builtin_bit_cast(T, b), sum); }
POP_DOT(int, __dp4a, char4, char4, s4, 0)
POP_DOT(int, __dp2a_lo, short2, char4, s2, 0)
POP_DOT(int, __dp2a_hi, short2, char4, s2, 16)
POP_DOT(unsigned, __dp4a, uchar4, uchar4, u4, 0)
POP_DOT(unsigned, __dp2a_lo, ushort2, uchar4, u2, 0)
POP_DOT(unsigned, __dp2a_hi, ushort2, uchar4, u2, 16)

#define POP_WRAPPING_SUM(a, b) (static_cast<unsigned>(a) + (b))
#define POP_EXTREMES(T, which, lanes, choose, add)                           \
  T __vi##which##3##lanes(T a, T b, T c) { return choose(choose(a, b), c); } \
  T __viadd##which##lanes(T a, T b, T c) { return choose(static_cast<T>(add(a, b)), c); }
#define POP_RELU(T, which, lanes, choose, larger)                           \
  T __vi##which##lanes##_relu(T a, T b) { return larger(choose(a, b), 0); } \
  T __vi##which##3##lanes##_relu(T a, T b, T c) {                           \
    return larger(__vi##which##3##lanes(a, b, c), 0);                       \
  }                                                                         \
  T __viadd##which##lanes##_relu(T a, T b, T c) {                           \
    return larger(__viadd##which##lanes(a, b, c), 0);                       \
  }
#define POP_DPX(which)                                           \
  POP_EXTREMES(int, which, _s32, which, POP_WRAPPING_SUM)        \
  POP_EXTREMES(unsigned, which, _u32, which, POP_WRAPPING_SUM)   \
  POP_EXTREMES(unsigned, which, _s16x2, __v##which##s2, __vadd2) \
  POP_EXTREMES(unsigned, which, _u16x2, __v##which##u2, __vadd2) \
  POP_RELU(int, which, _s32, which, max)                         \
  POP_RELU(unsigned, which, _s16x2, __v##which##s2, __vmaxs2)
POP_DPX(min)
POP_DPX(max)

#undef POP_LANES
#undef POP_UNARY
#undef POP_BINARY
#undef POP_BOTH_SIGNS
#undef POP_COMPARISON
#undef POP_ORDERS
#undef POP_DOT
#undef POP_WRAPPING_SUM
#undef POP_EXTREMES
#undef POP_RELU
#undef POP_DPX
