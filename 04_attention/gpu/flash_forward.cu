#include <cfloat>
#include <cmath>

#include "04_attention/gpu/flash.hpp"
#include "04_attention/gpu/tiles.cuh"
#include "common/gpu/warp.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// A block owns 64 queries, and walks over the keys 64 at a time. For each query it keeps the
// largest score so far, and two sums of exp(score - largest): plain, and times the values.
template <class Element>
__global__ void __launch_bounds__(threads, 2)
    flash_forward_kernel(Heads<Element> out, float* log_sums, Heads<const Element> q,
                         Heads<const Element> k, Heads<const Element> v, AttentionSizes n,
                         AttentionOptions options) {
  __shared__ Staging staging;
  const Place place(n);
  const int first_query = (gridDim.y - 1 - blockIdx.y) * tile;  // the longest walks start first
  const auto queries = place.rows(q, first_query, n.queries);
  const int end_of_keys = options.visible(first_query + queries.count - 1, n.keys);
  const DropoutMask mask = options.dropout.mask(place.sequence, place.head);

  Patch mixed = {};
  float largest[patch], sum[patch] = {};
  for (int r = 0; r < patch; ++r) largest[r] = -FLT_MAX;

  for (int first_key = 0; first_key < end_of_keys; first_key += tile) {
    Patch s = {};
    add_dot_products(s, queries, place.rows(k, first_key, end_of_keys), staging);

    for (int r = 0; r < patch; ++r) {
      const int i = first_query + patch_row(r), visible = options.visible(i, end_of_keys);
      float new_largest = largest[r];
      for (int c = 0; c < patch; ++c) {
        s[r][c] = first_key + patch_column(c) < visible ? n.scale * s[r][c] : -INFINITY;
        new_largest = fmaxf(new_largest, s[r][c]);
      }
      new_largest = warp_max(new_largest, side);

      // What was summed so far is measured from the old maximum: move it to the new one.
      const float shrink = expf(largest[r] - new_largest);
      largest[r] = new_largest;
      sum[r] *= shrink;
      for (int c = 0; c < patch; ++c) {
        mixed[r][c] *= shrink;
        const float weight = expf(s[r][c] - new_largest);
        sum[r] += weight;
        s[r][c] = weight * mask.factor(dropout_element(i, first_key + patch_column(c)));
      }
    }
    add_mixture(mixed, s, place.rows(v, first_key, end_of_keys), place.slice, staging);
  }

  for (int r = 0; r < patch; ++r) {
    const int i = first_query + patch_row(r);
    const float total = warp_sum(sum[r], side);  // 0 if the query sees no key
    for (int c = 0; c < patch; ++c) mixed[r][c] = total == 0 ? 0 : mixed[r][c] / total;
    if (log_sums && i < n.queries && place.slice == 0 && threadIdx.x == 0) {
      log_sums[place.map * n.queries + i] = total == 0 ? 0 : largest[r] + logf(total);
    }
  }
  store(place.rows(out, first_query, n.queries), place.slice, mixed);
}
// [endregion]

template <class Element>
void launch(Tensor out, Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  using In = Heads<const Element>;
  const AttentionSizes n = sizes_of(qkv);
  flash_forward_kernel<Element><<<tile_grid(n, n.queries), dim3(side, side)>>>(
      Heads<Element>(out), saved.floats(), In(qkv.q), In(qkv.k, n.group), In(qkv.v, n.group), n,
      options);
  CUDA_CHECK_LAUNCH();
}

}  // namespace

void flash_attention(Context&, Tensor out, Tensor saved, const Qkv& qkv,
                     const AttentionOptions& options) {
  with_element(out.type,
               [&](auto element) { launch<decltype(element)>(out, saved, qkv, options); });
}

}  // namespace pop::gpu
