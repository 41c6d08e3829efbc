// The versions of this stage's operations, by name. versions.cpp puts them in tables.
#pragma once

#include "06_llama/rms_norm.hpp"
#include "06_llama/rope.hpp"
#include "06_llama/swiglu.hpp"

namespace pop {

namespace cpu {
RmsNorm rms_norm;
RmsNormBackward rms_norm_backward;
RopeTable rope_table;
Rope rope, rope_backward;
Swiglu swiglu;
SwigluBackward swiglu_backward;
}  // namespace cpu

namespace gpu {
RmsNorm rms_norm;
RmsNormBackward rms_norm_backward;
RopeTable rope_table;
Rope rope, rope_backward;
Swiglu swiglu;
SwigluBackward swiglu_backward;
}  // namespace gpu

namespace fast {
// On the CPU: threads and vector instructions.
RmsNorm rms_norm_vectors;
RmsNormBackward rms_norm_backward_vectors;
Rope rope_vectors, rope_backward_vectors;
Swiglu swiglu_vectors;
SwigluBackward swiglu_backward_vectors;

// On the GPU: 16 bytes at a time, in f32, bf16 or f16. They take any shape, and use no atomics.
RmsNorm rms_norm_wide;
RmsNormBackward rms_norm_backward_wide;
Rope rope_wide, rope_backward_wide;
Swiglu swiglu_wide;
SwigluBackward swiglu_backward_wide;
}  // namespace fast

}  // namespace pop
