#include <cmath>

#include "04_attention/gpu/flash.hpp"
#include "04_attention/gpu/tiles.cuh"
#include "common/gpu/warp.cuh"

namespace pop::gpu {
namespace {

// A block owns 64 queries, and walks over the keys as forward did.
//
//   p[i][j]       = exp(score[i][j] - log_sum[i])
//   d_score[i][j] = p[i][j] * (dropout[i][j] * (d_out[i] . v[j]) - mean[i])
//   d_q[i]        = scale * sum over j of d_score[i][j] * k[j]
template <class Element>
__global__ void __launch_bounds__(threads, 2)
    flash_backward_queries_kernel(Heads<Element> d_q, float* means, const float* log_sums,
                                  Heads<const Element> d_out, Heads<const Element> out,
                                  Heads<const Element> q, Heads<const Element> k,
                                  Heads<const Element> v, AttentionSizes n,
                                  AttentionOptions options) {
  __shared__ Staging staging;
  const Place place(n);
  const int first_query = (gridDim.y - 1 - blockIdx.y) * tile;
  const auto queries = place.rows(q, first_query, n.queries);
  const auto d_outs = place.rows(d_out, first_query, n.queries);
  const auto outs = place.rows(out, first_query, n.queries);
  const int end_of_keys = options.visible(first_query + queries.count - 1, n.keys);
  const DropoutMask mask = options.dropout.mask(place.sequence, place.head);

  // mean[i], the sum over j of p * d_p, is also d_out[i] . out[i], which needs no keys.
  float log_sum[patch], mean[patch] = {};
  for (int r = 0; r < patch; ++r) {
    const int row = patch_row(r);
    const bool real = row < queries.count;
    for (int d = threadIdx.x; real && d < n.head_size; d += side) {
      mean[r] += read(d_outs[row] + d) * read(outs[row] + d);
    }
    mean[r] = warp_sum(mean[r], side);
    const int64_t index = place.map * n.queries + first_query + row;
    if (real && place.slice == 0 && threadIdx.x == 0) means[index] = mean[r];
    log_sum[r] = real ? log_sums[index] : 0;
  }

  Patch d_queries = {};
  for (int first_key = 0; first_key < end_of_keys; first_key += tile) {
    const auto keys = place.rows(k, first_key, end_of_keys);
    Patch s = {}, d_s = {};
    add_dot_products(s, queries, keys, staging);
    add_dot_products(d_s, d_outs, place.rows(v, first_key, end_of_keys), staging);
    for (int r = 0; r < patch; ++r) {
      const int i = first_query + patch_row(r), visible = options.visible(i, end_of_keys);
      for (int c = 0; c < patch; ++c) {
        const int j = first_key + patch_column(c);
        const float p = j < visible ? expf(n.scale * s[r][c] - log_sum[r]) : 0;
        d_s[r][c] = n.scale * p * (mask.factor(dropout_element(i, j)) * d_s[r][c] - mean[r]);
      }
    }
    add_mixture(d_queries, d_s, keys, place.slice, staging);
  }
  store(place.rows(d_q, first_query, n.queries), place.slice, d_queries);
}

template <class Element>
void launch(Tensor d_q, Tensor means, const FlashBackward& pass) {
  using In = Heads<const Element>;
  const AttentionSizes n = sizes_of(pass.qkv);
  flash_backward_queries_kernel<Element><<<tile_grid(n, n.queries), dim3(side, side)>>>(
      Heads<Element>(d_q), means.floats(), pass.log_sums.floats(), In(pass.d_out), In(pass.out),
      In(pass.qkv.q), In(pass.qkv.k, n.group), In(pass.qkv.v, n.group), n, pass.options);
  CUDA_CHECK_LAUNCH();
}

}  // namespace

void flash_backward_queries(Tensor d_q, Tensor means, const FlashBackward& pass) {
  with_element(d_q.type, [&](auto element) { launch<decltype(element)>(d_q, means, pass); });
}

}  // namespace pop::gpu
