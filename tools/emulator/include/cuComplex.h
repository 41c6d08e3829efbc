// The emulator's stand-in for NVIDIA's header of this name. A complex number is a vector of two.
#pragma once
#pragma GCC system_header
#define CU_COMPLEX_H_

#include <cuda_runtime.h>

using cuFloatComplex = float2;
using cuDoubleComplex = double2;
using cuComplex = cuFloatComplex;

// A quotient is worked out from numbers near 1, so that the squares do not overflow.
#define POP_COMPLEX(Z, Real, f)                                                               \
  POP_INLINE Z make_##Z(Real real, Real imaginary) { return {real, imaginary}; }              \
  POP_INLINE Real cuCreal##f(Z z) { return z.x; }                                             \
  POP_INLINE Real cuCimag##f(Z z) { return z.y; }                                             \
  POP_INLINE Real cuCabs##f(Z z) { return hypot##f(z.x, z.y); }                               \
  POP_INLINE Z cuConj##f(Z z) { return {z.x, -z.y}; }                                         \
  POP_INLINE Z cuCadd##f(Z a, Z b) { return {a.x + b.x, a.y + b.y}; }                         \
  POP_INLINE Z cuCsub##f(Z a, Z b) { return {a.x - b.x, a.y - b.y}; }                         \
  POP_INLINE Z cuCmul##f(Z a, Z b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
  POP_INLINE Z cuCfma##f(Z a, Z b, Z c) { return cuCadd##f(cuCmul##f(a, b), c); }             \
  POP_INLINE Z cuCdiv##f(Z a, Z b) {                                                          \
    const Real size = fabs##f(b.x) + fabs##f(b.y);                                            \
    const Z unit = {b.x / size, -b.y / size};                                                 \
    const Z product = cuCmul##f({a.x / size, a.y / size}, unit);                              \
    const Real square = unit.x * unit.x + unit.y * unit.y;                                    \
    return {product.x / square, product.y / square};                                          \
  }
POP_COMPLEX(cuFloatComplex, float, f)
POP_COMPLEX(cuDoubleComplex, double, )
#undef POP_COMPLEX

POP_INLINE cuComplex make_cuComplex(float real, float imaginary) { return {real, imaginary}; }
POP_INLINE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex z) { return {z.x, z.y}; }
POP_INLINE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex z) {
  return {float(z.x), float(z.y)};
}
