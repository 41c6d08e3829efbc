// Reads and writes a number that is stored as f32, bf16 or f16. The arithmetic in between is always
// f32.
#pragma once

#include "common/bf16.hpp"
#include "common/f16.hpp"
#include "common/tensor.hpp"

namespace pop {

struct Bf16Bits {
  uint16_t bits;
};
struct F16Bits {
  uint16_t bits;
};

HOST_DEVICE inline float read(const float* from) { return *from; }
HOST_DEVICE inline float read(const Bf16Bits* from) { return from_bf16(from->bits); }
HOST_DEVICE inline float read(const F16Bits* from) { return from_f16(from->bits); }

HOST_DEVICE inline void write(float* to, float value) { *to = value; }
HOST_DEVICE inline void write(Bf16Bits* to, float value) { to->bits = to_bf16(value); }
HOST_DEVICE inline void write(F16Bits* to, float value) { to->bits = to_f16(value); }

// Calls visit(Element()) with the one of these three that `type` stands for.
template <class Visit>
void with_element(Type type, const Visit& visit) {
  if (type == Type::bf16) return visit(Bf16Bits());
  if (type == Type::f16) return visit(F16Bits());
  visit(float());
}

// Element `at` of an array whose type is known only at run time; and the way back.
HOST_DEVICE inline float load_float(const void* data, int64_t at, Type type) {
  if (type == Type::bf16) return read(static_cast<const Bf16Bits*>(data) + at);
  if (type == Type::f16) return read(static_cast<const F16Bits*>(data) + at);
  return read(static_cast<const float*>(data) + at);
}

HOST_DEVICE inline void store_float(void* data, int64_t at, Type type, float value) {
  if (type == Type::bf16) return write(static_cast<Bf16Bits*>(data) + at, value);
  if (type == Type::f16) return write(static_cast<F16Bits*>(data) + at, value);
  write(static_cast<float*>(data) + at, value);
}

}  // namespace pop
