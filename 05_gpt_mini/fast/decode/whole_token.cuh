// All the steps of a token in one kernel. The weights of a step do not depend on the steps before,
// so they are fetched into the L2 cache while those run.
#pragma once

#include "05_gpt_mini/fast/decode/steps.cuh"

namespace pop::fast {

// The grid shares out the cache lines. No thread waits for them.
__device__ inline void prefetch(const void* start, int64_t bytes) {
  constexpr int line = 128;
  for (int64_t at = (blockIdx.x * decode_threads + threadIdx.x) * line; at < bytes;
       at += gridDim.x * decode_threads * line) {
    prefetch_to_l2(static_cast<const char*>(start) + at);
  }
}

template <class Element, class Between>
__device__ void whole_token(const Decode<Element>& d, Between between_steps) {
  const auto prefetch_rows = [&](const Element* first, int64_t rows, int64_t columns) {
    prefetch(first, min(d.most_prefetched, int64_t{sizeof(Element)} * rows * columns));
  };
  const auto prefetch_weights = [&](const Matvec<Element>& p) {
    prefetch_rows(p.weight, p.outputs, p.inputs);
  };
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
    prefetch_weights(d.down.of_layer(layer));
    take_step<Step::projection>(d, layer);
    between_steps();
    prefetch_weights(layer + 1 < d.layers ? d.qkv.of_layer(layer + 1) : d.head);
    take_step<Step::up>(d, layer);
    between_steps();
    if (layer + 1 < d.layers) prefetch_rows(d.cache_row(layer + 1, 0), d.position, 2 * d.width);
    take_step<Step::down>(d, layer);
    between_steps();
  }
  take_step<Step::head>(d, d.layers);
}

// One block per SM: the launch bounds and under 48 KiB of shared memory let it fit on any GPU. A
// cooperative launch promises that all of them run at once: otherwise those that wait could do so
// for ever, for one that has not started.
template <class Element, void (*kernel)(Decode<Element>)>
void launch_together(const Context& context, const Decode<Element>& d) {
  void* arguments[] = {const_cast<Decode<Element>*>(&d)};
  CUDA_CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(kernel),
                                         context.properties().sm_count, decode_threads, arguments,
                                         0, cudaStreamPerThread));
}

}  // namespace pop::fast
