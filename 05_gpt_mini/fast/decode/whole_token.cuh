// All the steps of a token in one kernel. The weights of a step do not depend on the steps before,
// so they are fetched into the L2 cache while those run.
#pragma once

#include "05_gpt_mini/fast/decode/steps.cuh"

namespace pop::fast {

// The grid shares out the cache lines. No thread waits for them.
__device__ inline void prefetch(const void* start, unsigned bytes) {
  constexpr int line = 128;
#pragma unroll 1
  for (unsigned at = (blockIdx.x * decode_threads + threadIdx.x) * line; at < bytes;
       at += gridDim.x * decode_threads * line) {
    prefetch_to_l2(static_cast<const char*>(start) + at);
  }
}

template <class Element>
__device__ void prefetch_cache(const Decode<Element>& d, int layer) {
  const int64_t bytes = int64_t{sizeof(Element)} * d.position * 2 * d.kv_width;
  prefetch(d.cache_row(layer, 0), min(d.most_prefetched, bytes));
}

// `d` is a Decode, or a type made from one that has a take_step() of its own.
template <class Arguments, class Between>
__device__ void whole_token(const Arguments& d, Between between_steps) {
  const auto prefetch_weights = [&](const auto& p) {
    prefetch(p.row(0), min(d.most_prefetched, p.bytes()));
  };
  // A large MLP's first matmul would push out of the cache all that was fetched for later steps.
  const bool survives_up = d.up.bytes() <= d.most_prefetched;
  take_step<Step::embed>(d, 0);
  prefetch(d.mail, sizeof(float) * d.mail_count());
  between_steps();
  for (int layer = 0; layer < d.layers; ++layer) {
    prefetch_weights(d.projection.of_layer(layer));
    take_step<Step::qkv>(d, layer);
    between_steps();
    prefetch_weights(d.up.of_layer(layer));
    take_step<Step::attention>(d, layer);
    between_steps();
    if (survives_up) prefetch_weights(d.down.of_layer(layer));
    take_step<Step::projection>(d, layer);
    between_steps();
    if (survives_up) prefetch_weights(layer + 1 < d.layers ? d.qkv.of_layer(layer + 1) : d.head);
    take_step<Step::up>(d, layer);
    between_steps();
    if (layer + 1 < d.layers) prefetch_cache(d, layer + 1);
    take_step<Step::down>(d, layer);
    between_steps();
  }
  take_step<Step::head>(d, d.layers);
}

// One block per SM. A cooperative launch promises that all of them run at once: otherwise those
// that wait could do so for ever, for one that has not started.
template <class Arguments>
void launch_cooperatively(const Context& context, void (*kernel)(Arguments), Arguments d,
                          int threads, int shared_bytes) {
  void* arguments[] = {&d};
  CUDA_CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(kernel),
                                         context.properties().sm_count, threads, arguments,
                                         shared_bytes, cudaStreamPerThread));
}

// The launch bounds, and under 48 KiB of shared memory, let such a block fit on any GPU.
template <class Arguments, void (*kernel)(Arguments)>
void launch_together(const Context& context, const Arguments& d) {
  launch_cooperatively(context, kernel, d, decode_threads, 0);
}

}  // namespace pop::fast
