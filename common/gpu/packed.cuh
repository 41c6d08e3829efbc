// Neighbouring numbers that one thread loads or stores together. A thread can wait for only so many
// loads at once, so wide ones keep more bytes on their way from memory.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "common/gpu/cuda.cuh"
#include "common/tensor.hpp"

namespace pop::fast {

// A short array that is aligned for wide loads: float4, for any type and count.
template <class Element, int Count>
struct alignas(sizeof(Element) * Count < 16 ? sizeof(Element) * Count : 16) Vec {
  Element values[Count];

  __device__ Element& operator[](int i) { return values[i]; }
  __device__ const Element& operator[](int i) const { return values[i]; }
};

using bf16 = __nv_bfloat16;
using f16 = __half;

// Two neighbouring bf16 numbers share a register, the first in its lower half.
__device__ inline uint32_t pack_bf16(float first, float second) {
  const __nv_bfloat162 pair = __floats2bfloat162_rn(first, second);
  return reinterpret_cast<const uint32_t&>(pair);
}
__device__ inline float2 unpack_bf16(uint32_t pair) {
  return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000)};
}

// The same for either 16-bit type.
template <class Element>
__device__ uint32_t pack_pair(float first, float second) {
  if constexpr (std::is_same_v<Element, f16>) {
    const __half2 pair = __floats2half2_rn(first, second);
    return reinterpret_cast<const uint32_t&>(pair);
  } else {
    return pack_bf16(first, second);
  }
}
template <class Element>
__device__ float2 unpack_pair(uint32_t pair) {
  if constexpr (std::is_same_v<Element, f16>) {
    return __half22float2(reinterpret_cast<const __half2&>(pair));
  } else {
    return unpack_bf16(pair);
  }
}

// Sixteen bytes of f32, bf16 or f16: the most that one instruction moves. It keeps its bits as they
// came until floats() is called, so that a row in 16 bits takes half the registers.
template <class Element>
struct Packed128 {
  static constexpr int size = 16 / sizeof(Element);
  using Floats = Vec<float, size>;

  uint4 bits;

  __device__ static Packed128 load(const Element* from) {
    return {*reinterpret_cast<const uint4*>(from)};
  }
  __device__ void store(Element* to) const { *reinterpret_cast<uint4*>(to) = bits; }

  __device__ Floats floats() const {
    if constexpr (size == 4) {
      return {{__uint_as_float(bits.x), __uint_as_float(bits.y), __uint_as_float(bits.z),
               __uint_as_float(bits.w)}};
    } else {
      const float2 a = unpack_pair<Element>(bits.x), b = unpack_pair<Element>(bits.y);
      const float2 c = unpack_pair<Element>(bits.z), d = unpack_pair<Element>(bits.w);
      return {{a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y}};
    }
  }

  __device__ static Packed128 of(const Floats& v) {
    if constexpr (size == 4) {
      return {{__float_as_uint(v[0]), __float_as_uint(v[1]), __float_as_uint(v[2]),
               __float_as_uint(v[3])}};
    } else {
      return {{pack_pair<Element>(v[0], v[1]), pack_pair<Element>(v[2], v[3]),
               pack_pair<Element>(v[4], v[5]), pack_pair<Element>(v[6], v[7])}};
    }
  }

  // As many f32 parameters as a pack has elements; zeros for a null pointer.
  __device__ static Floats parameters(const float* from, int first) {
    Floats values{};
#pragma unroll
    for (int i = 0; i < size; ++i) values[i] = from ? from[first + i] : 0;
    return values;
  }
};

// Calls launch(Element()) with the C++ type that `type` stands for, and checks the launch.
template <class Launch>
void launch_for(Type type, const Launch& launch) {
  type == Type::bf16 ? launch(bf16()) : type == Type::f16 ? launch(f16()) : launch(float());
  CUDA_CHECK_LAUNCH();
}

// The same for a kernel that has no f32 version.
template <class Launch>
void launch_for_16_bits(Type type, const Launch& launch) {
  type == Type::f16 ? launch(f16()) : launch(bf16());
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
