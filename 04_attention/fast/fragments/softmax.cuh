// Online softmax on fragments, with a lazy maximum.
//
// Softmax gives the same whatever is subtracted from a row's scores. The maximum is subtracted
// only so that nothing overflows, and fp32 and bf16 have room to spare. So we take the maximum of
// the first tile as the reference, and keep it until a later tile's weights add up to more than
// 2^32. Most tiles then need no search, no shuffle and no rescaling of the output. f16 ends just
// short of 2^16, so there the limit is 2^15.
#pragma once

#include "04_attention/fast/fragments/problem.cuh"

namespace pop::fast::flash {

template <class Element = bf16>
class LazySoftmax {
 public:
  static constexpr float limit = std::is_same_v<Element, f16> ? 0x1p15f : 0x1p32f;

  __device__ explicit LazySoftmax(float scale_log2) : scale_(scale_log2) {}

  // The weights of the next tile of keys, not yet divided by their sum. `out` is the weighted sum
  // of the values so far, which shrinks if the reference rises.
  // [region weigh]
  template <int Keys, int HeadSize>
  __device__ Operand<Keys, Element> weigh(const Fragment<Keys>& scores, Fragment<HeadSize>& out,
                                          bool first) {
    Operand<Keys, Element> weights;
    float added[2];
    if (first) raise_reference(scores, out);
    exponentiate(weights, added, scores);
    if (__any_sync(all_lanes, added[0] + added[1] > limit)) {
      raise_reference(scores, out);
      exponentiate(weights, added, scores);
    }
    sum_[0] += added[0];
    sum_[1] += added[1];
    return weights;
  }
  // [endregion]

  // After the last tile: saves the log of each row's sum, and returns the finished output.
  template <int HeadSize>
  __device__ Operand<HeadSize, Element> finish(const Fragment<HeadSize>& out, float dropout_scale,
                                               const Problem& problem, const Head& head,
                                               int first_query) {
    float scale[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const float sum = quad_sum(sum_[half]);
      const int query = first_query + row_of(half);
      scale[half] = sum == 0 ? 0 : __fdividef(dropout_scale, sum);
      if (problem.saved && lane() % 4 == 0 && query < problem.n.queries) {
        head.saved(problem)[query] =
            sum == 0 ? 0 : (reference_[half] + __log2f(sum)) * (1 / log2_e);
      }
    }
    return rounded<Element>(out, {scale[0], scale[1]});
  }

 private:
  template <int Keys>
  __device__ void exponentiate(Operand<Keys, Element>& weights, float (&added)[2],
                               const Fragment<Keys>& scores) const {
    each_pair<Keys>([&](int block, int half) {
      const float x = fast_exp2(fmaf(scores.pair[block][half].x, scale_, -reference_[half]));
      const float y = fast_exp2(fmaf(scores.pair[block][half].y, scale_, -reference_[half]));
      weights.pair[block][half] = pack_pair<Element>(x, y);
      added[half] = block == 0 ? x + y : added[half] + (x + y);
    });
  }

  template <int Keys, int HeadSize>
  __device__ void raise_reference(const Fragment<Keys>& scores, Fragment<HeadSize>& out) {
    float largest[2] = {-INFINITY, -INFINITY}, shrink[2];
    each_pair<Keys>([&](int block, int half) {
      const float2 x = scores.pair[block][half];
      largest[half] = fmaxf(largest[half], fmaxf(x.x, x.y));
    });
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const float raised = fmaxf(reference_[half], quad_max(largest[half]) * scale_);
      shrink[half] = fast_exp2(reference_[half] - raised);
      reference_[half] = raised;
      sum_[half] *= shrink[half];
    }
    each_pair<HeadSize>([&](int block, int half) {
      out.pair[block][half].x *= shrink[half];
      out.pair[block][half].y *= shrink[half];
    });
  }

  float scale_;
  // For the lane's two rows. The start is finite, so that a hidden score's weight is 0, not NaN.
  float reference_[2] = {-1e30f, -1e30f};
  float sum_[2] = {0, 0};  // of this lane's columns only
};

}  // namespace pop::fast::flash
