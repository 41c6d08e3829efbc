// One unit's step and its gradient, for all the tuned versions. The formulas are those of
// cpu/gates.cpp and cpu/gates_backward.cpp; only e^x is cheaper.
#pragma once

#include <math.h>

#include <cstdint>
#include <cstring>

#include "common/host_device.hpp"

namespace pop::fast {

// A compiler cannot put a call of expf into vector instructions, but it can plain arithmetic:
// e^x = 2^n e^r with n whole and |r| <= 0.35, where a short Taylor series is as exact as a float.
inline float polynomial_exp(float x) {
  constexpr float rounder = 0x1.8p23f;  // adding it rounds a float to a whole number
  const float shifted = x * 1.44269504f + rounder, n = shifted - rounder;
  const float r = x - n * 0.693359375f + n * 2.12194440e-4f;  // x - n ln 2, with ln 2 in two parts

  float series = 1.0f / 720;
  series = series * r + 1.0f / 120;
  series = series * r + 1.0f / 24;
  series = series * r + 1.0f / 6;
  series = series * r + 0.5f;
  series = series * r * r + r + 1;

  uint32_t bits;
  std::memcpy(&bits, &shifted, sizeof bits);
  bits = (bits + 127) << 23;  // n, from the last bits into the exponent
  float power;
  std::memcpy(&power, &bits, sizeof power);
  return series * power;
}

HOST_DEVICE inline float quick_sigmoid(float x) {
#ifdef __CUDA_ARCH__
  return __fdividef(1.0f, 1.0f + __expf(-x));  // a few instructions of the special function unit
#else
  x = x < -40 ? -40 : x;  // keeps n within an exponent's range, and lets NaN through
  x = x > 40 ? 40 : x;
  return 1.0f / (1.0f + polynomial_exp(-x));
#endif
}

HOST_DEVICE inline float quick_tanh(float x) { return 2 * quick_sigmoid(2 * x) - 1; }

struct alignas(16) PerGate {
  float i, f, g, o;

  HOST_DEVICE void operator+=(const PerGate& other) {
    i += other.i;
    f += other.f;
    g += other.g;
    o += other.o;
  }
};

// A unit's four numbers lie `width` apart in a row of sums.
HOST_DEVICE inline PerGate load_gates(const float* first, int64_t width) {
  return {first[0], first[width], first[2 * width], first[3 * width]};
}

template <class Element>
HOST_DEVICE void store_gates(Element* first, int64_t width, const PerGate& values) {
  first[0] = values.i;
  first[width] = values.f;
  first[2 * width] = values.g;
  first[3 * width] = values.o;
}

struct UnitStep {
  float i, f, g, o, cell_before, cell, s;

  HOST_DEVICE UnitStep(const PerGate& sums, float cell_before)
      : i(quick_sigmoid(sums.i)),
        f(quick_sigmoid(sums.f)),
        g(quick_tanh(sums.g)),
        o(quick_sigmoid(sums.o)),
        cell_before(cell_before),
        cell(f * cell_before + i * g),
        s(quick_tanh(cell)) {}

  HOST_DEVICE float hidden() const { return o * s; }

  // Returns the gradient of the sums, and turns d_cell into that of cell_before.
  HOST_DEVICE PerGate backward(float& d_cell, float d_hidden) const {
    const float dc = d_cell + d_hidden * (o * (1 - s * s));
    d_cell = dc * f;
    return {dc * (g * i * (1 - i)), dc * (cell_before * f * (1 - f)), dc * (i * (1 - g * g)),
            d_hidden * (s * o * (1 - o))};
  }
};

// The same from memory to memory. `sums` and `d_sums` point at the unit's input gate.
template <class Element>
HOST_DEVICE inline void step_unit(Element& hidden, float& cell, const float* sums,
                                  float cell_before, int64_t width) {
  const UnitStep step(load_gates(sums, width), cell_before);
  cell = step.cell;
  hidden = step.hidden();
}

template <class Element>
HOST_DEVICE inline void step_unit_backward(Element* d_sums, float& d_cell, float d_hidden,
                                           const float* sums, float cell_before, int64_t width) {
  const UnitStep step(load_gates(sums, width), cell_before);
  store_gates(d_sums, width, step.backward(d_cell, d_hidden));
}

}  // namespace pop::fast
