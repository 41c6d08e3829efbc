// The two passes of the online softmax, sixteen bytes of logits at a time.
#pragma once

#include "03_training_loop/fast/softmax_rows.cuh"

namespace pop::fast {

// Unpacks the logits from column `first` on. Padding becomes -∞, which has the probability 0.
template <class Element, int Size = Packed128<Element>::size>
__device__ Vec<float, Size> unpack_logits(Packed128<Element> pack, int first, int vocabulary) {
  Vec<float, Size> z;  // pack.floats() would cost seven registers, and one block on each SM
  for (int k = 0; k < Size; ++k) z[k] = float(reinterpret_cast<const Element*>(&pack)[k]);
  if (first + Size <= vocabulary) return z;
  for (int k = 0; k < Size; ++k) z[k] = first + k < vocabulary ? z[k] : -INFINITY;
  return z;
}

// [region passes]
// One block does one row, whose logits it reads from `source`. Thread t reads the packs t,
// t + Threads, and so on, in both passes.
template <int Threads, class Element>
__device__ void cross_entropy_of_packs(const SoftmaxRows<Element>& p, int64_t row, int target,
                                       const Packed128<Element>* source) {
  using P = Packed128<Element>;
  Element* logits = p.logits + row * p.columns;
  const float target_logit = float(logits[target]);
  const int packs = p.columns / P::size;

  OnlineSoftmax softmax;
#pragma unroll 4
  for (int i = threadIdx.x; i < packs; i += Threads) {
    const auto z = unpack_logits(source[i], i * P::size, p.vocabulary);
    float largest = z[0];
    for (const float logit : z.values) largest = fmaxf(largest, logit);
    softmax.raise_to(largest);  // once for the whole pack
    for (const float logit : z.values) softmax.add(logit);
  }
  softmax.merge_block();
  if (threadIdx.x == 0) p.losses[row] = softmax.loss(target_logit);
  if (!p.counted) return;

  const float scale = 1 / *p.counted, share = scale / softmax.sum;
  for (int i = threadIdx.x; i < packs; i += Threads) {
    auto z = unpack_logits(source[i], i * P::size, p.vocabulary);
    for (float& logit : z.values) logit = quick_exp(logit - softmax.largest) * share;
    if (i == target / P::size) {
      for (int k = 0; k < P::size; ++k) z[k] -= k == target % P::size ? scale : 0;
    }
    reinterpret_cast<uint4*>(logits)[i] = P::of(z).bits;
  }
}
// [endregion]

}  // namespace pop::fast
