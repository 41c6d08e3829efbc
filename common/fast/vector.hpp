// The widest vector of floats that this CPU has registers for. For the files in fast/ only, which
// are compiled for this machine's instructions.
#pragma once

#include <cstring>

namespace pop::fast {

#if defined(__AVX512F__)
constexpr int vector_lanes = 16, vector_registers = 32;
#elif defined(__AVX__)
constexpr int vector_lanes = 8, vector_registers = 16;
#else
constexpr int vector_lanes = 4, vector_registers = 16;
#endif
using Vector = float __attribute__((vector_size(vector_lanes * sizeof(float))));

inline Vector load_vector(const float* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

inline void store_vector(float* to, Vector vector) { std::memcpy(to, &vector, sizeof vector); }

// A sum starts from what is to be added to it, or from zero. The two may be the same memory.
inline void start_row(float* out, const float* plus, size_t count) {
  if (!plus) {
    std::memset(out, 0, count * sizeof(float));
  } else if (plus != out) {
    std::memcpy(out, plus, count * sizeof(float));
  }
}

}  // namespace pop::fast
