// The instructions that nvcc makes of each operation, by the pipe of the SM that takes them.
#pragma once

namespace pop_emulator::profiler {

// Adding integers counts as `other`: either of two pipes can do it, so only issuing it takes time.
enum Pipe { fp32, fp64, fp16, integer, multiply, special, convert, other, pipe_count };

struct Recipe {
  float instructions[pipe_count];
  float depth;  // how many of them wait for each other, those of `special` and `convert` aside
  float flops = 0;
};

// clang-format off
namespace recipes {
//                                      fp32 fp64 fp16  int  mul  spec conv other depth flops
inline constexpr Recipe nothing        {{0,   0,   0,   0,   0,   0,   0,   0},   0};
inline constexpr Recipe one_other      {{0,   0,   0,   0,   0,   0,   0,   1},   1};
inline constexpr Recipe local_access   {{0,   0,   0,   0,   0,   0,   0,   1},   8};
inline constexpr Recipe prologue       {{0,   0,   0,   0,   0,   0,   0,   7},   0};
inline constexpr Recipe branch         {{0,   0,   0,   0,   0,   0,   0,   1},   2};

inline constexpr Recipe sum            {{0,   0,   0,   0,   0,   0,   0,   1},   1};
inline constexpr Recipe wide_sum       {{0,   0,   0,  .5,   0,   0,   0, 1.25},  1.5};
inline constexpr Recipe logic          {{0,   0,   0,   1,   0,   0,   0,   0},   1};
inline constexpr Recipe wide_logic     {{0,   0,   0,   2,   0,   0,   0,   0},   1.5};
inline constexpr Recipe product        {{0,   0,   0,   0,   1,   0,   0,   0},   1};
inline constexpr Recipe wide_product   {{0,   0,   0,   0,   3,   0,   0,   0},   2};
inline constexpr Recipe bit_count      {{0,   0,   0,   0,   0,   1,   0,   0},   0};
inline constexpr Recipe by_constant    {{0,   0,   0,   2,   1,   0,   0,   0},   3};
inline constexpr Recipe reciprocal     {{0,   0,   0,   2,   3,   1,   2,   4},   5};
inline constexpr Recipe quotient       {{0,   0,   0,   6,   3,   0,   0,   3},   7};
inline constexpr Recipe wide_quotient  {{0,   0,   0,   9,   7,   1,   2,   2},  13};
inline constexpr Recipe conversion     {{0,   0,   0,   0,   0,   0,   1,   0},   0};
inline constexpr Recipe to_float       {{0,   0,   0,   1,   0,   0,   0,   0},   1};
inline constexpr Recipe to_double      {{0,   0,   0,   0,   0,   0,   1,   0},   0};

inline constexpr Recipe add32          {{1,   0,   0,   0,   0,   0,   0,   0},   1,  1};
inline constexpr Recipe multiply32     {{1,   0,   0,   0,   0,   0,   0,   0},   1,  1};
inline constexpr Recipe fma32          {{1,   0,   0,   0,   0,   0,   0,   0},   1,  2};
inline constexpr Recipe divide32       {{5,   0,   0,   1,   0,   1,   0,   3},   7,  1};
inline constexpr Recipe sqrt32         {{4,   0,   0,   2,   0,   1,   0,   4},   6,  1};
inline constexpr Recipe rsqrt32        {{2,   0,   0,   1,   0,   1,   0,   0},   3,  1};
inline constexpr Recipe exp32          {{6,   0,   0,   1,   0,   1,   0,   0},   6,  1};
inline constexpr Recipe exp2_32        {{2,   0,   0,   1,   0,   1,   0,   0},   3,  1};
inline constexpr Recipe log32          {{16,  0,   0,   8,   0,   0,   0,   0},  17,  1};
inline constexpr Recipe pow32          {{40,  0,   0,  14,   0,   2,   2,   6},  35,  1};
inline constexpr Recipe sin32          {{12,  0,   0,   9,   1,   0,   1,   5},  14,  1};
inline constexpr Recipe tan32          {{14,  0,   0,   6,   0,   1,   1,   4},  16,  1};
inline constexpr Recipe tanh32         {{10,  0,   0,   4,   0,   2,   0,   0},   7,  1};
inline constexpr Recipe erf32          {{11,  0,   0,  10,   0,   1,   0,   0},  12,  1};
inline constexpr Recipe rare32         {{22,  0,   0,   8,   0,   2,   0,   3},  20,  1};
inline constexpr Recipe quick          {{1,   0,   0,   0,   0,   1,   0,   0},   1,  1};
inline constexpr Recipe quick_scaled   {{3,   0,   0,   1,   0,   1,   0,   0},   4,  1};
inline constexpr Recipe quick_pair     {{4,   0,   0,   1,   0,   2,   0,   0},   4,  1};
inline constexpr Recipe one_special    {{0,   0,   0,   0,   0,   1,   0,   0},   0,  1};

inline constexpr Recipe add64          {{0,   1,   0,   0,   0,   0,   0,   0},   1,  1};
inline constexpr Recipe multiply64     {{0,   1,   0,   0,   0,   0,   0,   0},   1,  1};
inline constexpr Recipe fma64          {{0,   1,   0,   0,   0,   0,   0,   0},   1,  2};
inline constexpr Recipe compare64      {{0,   1,   0,   0,   0,   0,   0,   0},   1};
inline constexpr Recipe divide64       {{1,   8,   0,   3,   0,   1,   0,   3},   9,  1};
inline constexpr Recipe sqrt64         {{0,   8,   0,   4,   1,   1,   0,   3},   8,  1};
inline constexpr Recipe exp64          {{0,  15,   0,   4,   8,   0,   0,  10},  15,  1};
inline constexpr Recipe log64          {{0,  30,   0,  10,   8,   1,   0,  12},  24,  1};
inline constexpr Recipe sin64          {{0,  14,   0,   9,   6,   0,   2,  10},  14,  1};
inline constexpr Recipe pow64          {{0,  85,   0,  25,  20,   1,   0,  30},  60,  1};
inline constexpr Recipe rare64         {{0,  35,   0,  10,  10,   1,   0,  12},  30,  1};

inline constexpr Recipe half           {{0,   0,   1,   0,   0,   0,   0,   0},   1.5, 1};
inline constexpr Recipe half_pair      {{0,   0,   1,   0,   0,   0,   0,   0},   1.5, 2};
inline constexpr Recipe half_pair_fma  {{0,   0,   1,   0,   0,   0,   0,   0},   1.5, 4};
inline constexpr Recipe half_function  {{1,   0,   3,   1,   0,   1,   0,   0},   5,  1};
inline constexpr Recipe widen_half     {{0,   0,   1,   0,   0,   0,   0,   0},   1.5};
inline constexpr Recipe narrow_to_half {{0,   0,   0, .75,   0,   0,   0,   0},   1.5};
}  // namespace recipes
// clang-format on

}  // namespace pop_emulator::profiler
