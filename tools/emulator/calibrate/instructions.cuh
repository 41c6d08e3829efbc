// One machine instruction of each kind, and a kernel that repeats it. Many independent chains of it
// show its rate, and a single chain its latency.
#pragma once

#include <cuda_fp16.h>

#include "common/gpu/ptx.cuh"
#include "tools/emulator/calibrate/measure.cuh"

namespace pop::calibrate {

// In each, the result depends on x in a way that leaves the compiler no two steps to merge.
template <class Number>
struct MultiplyAdd {
  using Value = Number;
  static __device__ Value step(Value x, Value y) { return x * x + y; }
};

struct PairOfHalves {
  using Value = uint32_t;
  static __device__ Value step(Value x, Value y) {
    asm("fma.rn.f16x2 %0, %0, %0, %1;" : "+r"(x) : "r"(y));
    return x;
  }
};

struct Shift {
  using Value = uint32_t;
  static __device__ Value step(Value x, Value y) { return __funnelshift_l(x, y, x); }
};

struct Exponential {
  using Value = float;
  static __device__ Value step(Value x, Value) { return fast::fast_exp2(-x); }
};

struct Convert {
  using Value = uint32_t;
  static __device__ Value step(Value x, Value) { return __float2int_rz(__uint_as_float(x)); }
};

struct Shuffle {
  using Value = uint32_t;
  static __device__ Value step(Value x, Value y) { return __shfl_xor_sync(all_lanes, x, y); }
};

// Two instructions for different units, so that only the schedulers limit them.
struct MultiplyAddAndShift {
  using Value = uint32_t;
  static __device__ Value step(Value x, Value y) {
    return Shift::step(bits_of(MultiplyAdd<float>::step(__uint_as_float(x), 1)), y);
  }
};

constexpr int steps_in_round = 256;

template <class Instruction, int chains>
__global__ void repeat_kernel(typename Instruction::Value y, int rounds, void* sink) {
  typename Instruction::Value x[chains];
  for (int chain = 0; chain < chains; ++chain) x[chain] = threadIdx.x + chain;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < steps_in_round; ++i) x[i % chains] = Instruction::step(x[i % chains], y);
  }
  for (int chain = 0; chain < chains; ++chain) keep(bits_of(x[chain]), sink);
}

// Of one thread.
template <class Instruction, int chains>
double steps_per_second(const Gpu& gpu, int blocks, int threads) {
  return steps_in_round * rounds_per_second([&](int rounds) {
           repeat_kernel<Instruction, chains><<<blocks, threads>>>(1, rounds, gpu.other_array);
         });
}

}  // namespace pop::calibrate
