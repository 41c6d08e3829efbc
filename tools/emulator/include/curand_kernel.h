// The emulator's stand-in for NVIDIA's header of this name. Every kind of state is Philox here, so
// the numbers differ from a GPU's. The checker sees each access to a state, whose size is the real
// one.
#pragma once
#pragma GCC system_header
#define CURAND_KERNEL_H_

#include "curand.h"
#include "emulator/random.h"

struct curandStateXORWOW {
  uint64_t seed, sequence, position;
  unsigned words[4];  // of the block that holds `position`, unless that is the first of its block
  float spare_normal;
  int has_spare;
};
struct curandStateMRG32k3a : curandStateXORWOW {};
struct alignas(16) curandStatePhilox4_32_10 : curandStateXORWOW {
  uint64_t unused[2];
};

using curandState = curandStateXORWOW;
using curandState_t = curandStateXORWOW;
using curandStateXORWOW_t = curandStateXORWOW;
using curandStateMRG32k3a_t = curandStateMRG32k3a;
using curandStatePhilox4_32_10_t = curandStatePhilox4_32_10;

namespace pop_emulator::libraries {

POP_INLINE void fetch_block(curandState* state, uint64_t position) {
  const uint4 block = philox(state->seed, state->sequence, position / 4);
  state->words[0] = block.x;
  state->words[1] = block.y;
  state->words[2] = block.z;
  state->words[3] = block.w;
}

}  // namespace pop_emulator::libraries

POP_INLINE void skipahead(unsigned long long n, curandState* state) {
  pop_emulator::libraries::fetch_block(state, state->position += n);
}

POP_INLINE void skipahead_sequence(unsigned long long n, curandState* state) {
  state->sequence += n;
  skipahead(0, state);
}

POP_INLINE void skipahead_subsequence(unsigned long long n, curandStateMRG32k3a* state) {
  skipahead_sequence(n, state);
}

POP_INLINE void curand_init(unsigned long long seed, unsigned long long sequence,
                            unsigned long long offset, curandState* state) {
  state->seed = seed;
  state->sequence = sequence;
  state->position = offset;
  state->spare_normal = 0;
  state->has_spare = 0;
  pop_emulator::libraries::fetch_block(state, offset);
}

POP_INLINE void curand_init(unsigned long long seed, unsigned long long sequence,
                            unsigned long long offset, curandStatePhilox4_32_10* state) {
  state->unused[0] = state->unused[1] = 0;
  curand_init(seed, sequence, offset, static_cast<curandState*>(state));
}

POP_INLINE unsigned curand(curandState* state) {
  const uint64_t position = state->position++;
  if (position % 4 == 0) pop_emulator::libraries::fetch_block(state, position);
  return state->words[position % 4];
}

POP_INLINE float curand_uniform(curandState* state) {
  return pop_emulator::libraries::uniform_float(curand(state));
}

POP_INLINE double curand_uniform_double(curandState* state) {
  const unsigned low = curand(state);
  return pop_emulator::libraries::uniform_double(low, curand(state));
}

POP_INLINE float2 curand_normal2(curandState* state) {
  const float first = curand_uniform(state);
  const double2 pair = pop_emulator::libraries::normal_pair(first, curand_uniform(state));
  return {float(pair.x), float(pair.y)};
}

POP_INLINE double2 curand_normal2_double(curandState* state) {
  const double first = curand_uniform_double(state);
  return pop_emulator::libraries::normal_pair(first, curand_uniform_double(state));
}

POP_INLINE float curand_normal(curandState* state) {
  state->has_spare = !state->has_spare;
  if (!state->has_spare) return state->spare_normal;
  const float2 pair = curand_normal2(state);
  state->spare_normal = pair.y;
  return pair.x;
}

POP_INLINE double curand_normal_double(curandState* state) {
  return curand_normal2_double(state).x;
}

POP_INLINE float curand_log_normal(curandState* state, float mean, float deviation) {
  return expf(mean + deviation * curand_normal(state));
}

POP_INLINE double curand_log_normal_double(curandState* state, double mean, double deviation) {
  return exp(mean + deviation * curand_normal_double(state));
}

POP_INLINE float2 curand_log_normal2(curandState* state, float mean, float deviation) {
  return {curand_log_normal(state, mean, deviation), curand_log_normal(state, mean, deviation)};
}

POP_INLINE double2 curand_log_normal2_double(curandState* state, double mean, double deviation) {
  return {curand_log_normal_double(state, mean, deviation),
          curand_log_normal_double(state, mean, deviation)};
}

POP_INLINE unsigned curand_poisson(curandState* state, double lambda) {
  return pop_emulator::libraries::poisson(lambda, curand_uniform_double(state));
}

// Only Philox has these. What stands in braces is evaluated from left to right.
#define POP_FOUR(Result, name, draw, ...)                                  \
  POP_INLINE Result name(curandStatePhilox4_32_10* state, ##__VA_ARGS__) { \
    return {draw, draw, draw, draw};                                       \
  }
POP_FOUR(uint4, curand4, curand(state))
POP_FOUR(float4, curand_uniform4, curand_uniform(state))
POP_FOUR(float4, curand_normal4, curand_normal(state))
POP_FOUR(double4, curand_uniform4_double, curand_uniform_double(state))
POP_FOUR(double4, curand_normal4_double, curand_normal_double(state))
POP_FOUR(uint4, curand_poisson4, curand_poisson(state, lambda), double lambda)
POP_FOUR(float4, curand_log_normal4, curand_log_normal(state, mean, deviation), float mean,
         float deviation)
POP_FOUR(double4, curand_log_normal4_double, curand_log_normal_double(state, mean, deviation),
         double mean, double deviation)
#undef POP_FOUR

POP_INLINE double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
  return {curand_uniform_double(state), curand_uniform_double(state)};
}
