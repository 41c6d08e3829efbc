// SwiGLU and its gradient for all the tuned kernels, with one quick sigmoid for each element.
#pragma once

#include "02_lstm_cell/fast/lstm/unit.hpp"
#include "common/gpu/packed.cuh"

namespace pop::fast {

__device__ inline float quick_swiglu(float gate, float up) {
  return up * (gate * quick_sigmoid(gate));
}

template <int Size>
__device__ Vec<float, Size> quick_swiglu(const Vec<float, Size>& gate, Vec<float, Size> up) {
#pragma unroll
  for (int i = 0; i < Size; ++i) up[i] = quick_swiglu(gate[i], up[i]);
  return up;
}

template <int Size>
struct SwigluGradients {
  Vec<float, Size> gate, up;
};

template <int Size>
__device__ SwigluGradients<Size> quick_swiglu_backward(const Vec<float, Size>& d_out,
                                                       const Vec<float, Size>& gate,
                                                       const Vec<float, Size>& up) {
  SwigluGradients<Size> d{};
#pragma unroll
  for (int i = 0; i < Size; ++i) {
    const float sigmoid = quick_sigmoid(gate[i]), passed = d_out[i] * sigmoid;
    d.gate[i] = passed * up[i] * (1 + gate[i] * (1 - sigmoid));
    d.up[i] = passed * gate[i];
  }
  return d;
}

}  // namespace pop::fast
