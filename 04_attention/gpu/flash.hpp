// Flash attention in plain CUDA: the scores exist one tile at a time, and never reach the GPU's
// memory. It takes any type of float, head size and GPU, and uses no atomics. The fast path
// falls back on it wherever no tensor-core kernel applies.
#pragma once

#include "04_attention/attention.hpp"

namespace pop::gpu {

Attention flash_attention;
AttentionBackward flash_attention_backward;

// What both kernels of the backward pass read.
struct FlashBackward {
  Qkv qkv;
  Tensor out, d_out;
  Tensor log_sums;  // [batch, heads, queries], as forward saved them
  AttentionOptions options;
};

// The first also writes means[i] = d_out[i] . out[i], in the shape of log_sums, for the second.
void flash_backward_queries(Tensor d_q, Tensor means, const FlashBackward& pass);
void flash_backward_keys(Tensor d_k, Tensor d_v, Tensor means, const FlashBackward& pass);

}  // namespace pop::gpu
