// A warp's matmul instruction for each type of input, and a kernel that repeats it.
#pragma once

#include "tools/emulator/calibrate/measure.cuh"

namespace pop::calibrate {

enum class Input { fp16, bf16, tf32, fp8, int8, fp64 };

constexpr bool toolkit_has_fp8 = __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204;

// The m × n × k of the instruction that mma() uses, or 0 if the architecture has none.
__host__ __device__ constexpr int multiply_adds(Input input, int architecture) {
  const bool turing = architecture < 80;
  switch (input) {
    case Input::fp16: return turing ? 16 * 8 * 8 : 16 * 8 * 16;
    case Input::bf16: return turing ? 0 : 16 * 8 * 16;
    case Input::tf32: return turing ? 0 : 16 * 8 * 8;
    case Input::fp8: return architecture < 89 || !toolkit_has_fp8 ? 0 : 16 * 8 * 32;
    case Input::int8: return turing ? 8 * 8 * 16 : 16 * 8 * 32;
    case Input::fp64: return turing ? 0 : 8 * 8 * 4;
  }
  return 0;
}

// A lane's part of the result, as bits: it is floats, integers or doubles.
struct Sums {
  uint32_t words[4];
  double doubles[2];
};

#define MMA(instruction)                                                        \
  asm volatile("mma.sync.aligned." instruction ";"                              \
               : "+r"(sums.words[0]), "+r"(sums.words[1]), "+r"(sums.words[2]), \
                 "+r"(sums.words[3])                                            \
               : "r"(in.x), "r"(in.y), "r"(in.z), "r"(in.w))
#define OPERANDS " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%4, %5}, {%0, %1, %2, %3}"

template <Input input>
__device__ void mma(Sums& sums, uint4 in) {
#if __CUDA_ARCH__ >= 800
  if constexpr (input == Input::fp16) MMA("m16n8k16.row.col.f32.f16.f16.f32" OPERANDS);
  if constexpr (input == Input::bf16) MMA("m16n8k16.row.col.f32.bf16.bf16.f32" OPERANDS);
  if constexpr (input == Input::tf32) MMA("m16n8k8.row.col.f32.tf32.tf32.f32" OPERANDS);
  if constexpr (input == Input::int8) MMA("m16n8k32.row.col.s32.s8.s8.s32" OPERANDS);
  if constexpr (input == Input::fp8 && multiply_adds(input, __CUDA_ARCH__ / 10) > 0) {
    // sm_90 imitates this with several instructions, of which the compiler would move most out of
    // the loop. So the sums are an operand too.
    MMA("m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0, %1, %2, %3}, {%0, %1, %2, %3}, {%4, %5}, "
        "{%0, %1, %2, %3}");
  }
  if constexpr (input == Input::fp64) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%2}, {%0, %1};"
                 : "+d"(sums.doubles[0]), "+d"(sums.doubles[1])
                 : "d"(__hiloint2double(in.x, in.y)));
  }
#else
  if constexpr (input == Input::fp16) {
    MMA("m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3}");
  }
  if constexpr (input == Input::int8) {
    MMA("m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%4}, {%5}, {%0, %1}");
  }
#endif
}

#undef OPERANDS
#undef MMA

// Bits that are small finite numbers in every one of the types. Zeros would take less power, and
// can run faster than real data.
__device__ inline uint32_t small_numbers(uint32_t seed) {
  return scatter(seed, UINT32_MAX) & 0xb7b7b7b7;
}

constexpr int mmas_in_round = 64;

template <Input input, int chains>
__global__ void mma_kernel(int rounds, void* sink) {
  const uint32_t seed = 4 * threadIdx.x;
  const uint4 in = {small_numbers(seed), small_numbers(seed + 1), small_numbers(seed + 2),
                    small_numbers(seed + 3)};
  Sums sums[chains];
  for (uint32_t chain = 0; chain < chains; ++chain) sums[chain] = {{chain}, {1.0 * chain}};
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < mmas_in_round; ++i) mma<input>(sums[i % chains], in);
  }
  for (const Sums& chain : sums) {
    for (const uint32_t word : chain.words) keep(word, sink);
    for (const double sum : chain.doubles) keep(bits_of(sum), sink);
  }
}

// Of one warp.
template <Input input, int chains>
double mmas_per_second(const Gpu& gpu, int blocks, int threads) {
  return mmas_in_round * rounds_per_second([&](int rounds) {
           mma_kernel<input, chains><<<blocks, threads>>>(rounds, gpu.other_array);
         });
}

}  // namespace pop::calibrate
