#include <cmath>

#include "04_attention/gpu/flash.hpp"
#include "04_attention/gpu/tiles.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// A block owns 64 keys, and walks over the queries that see them. Its tiles are the transposes of
// forward's: a row is a key, and a column a query.
//
//   d_v[j] = sum over i of p[i][j] * dropout[i][j] * d_out[i]
//   d_k[j] = scale * sum over i of d_score[i][j] * q[i]
template <class Element>
__global__ void __launch_bounds__(threads, 2)
    flash_backward_keys_kernel(Heads<Element> d_k, Heads<Element> d_v, const float* means,
                               const float* log_sums, Heads<const Element> d_out,
                               Heads<const Element> q, Heads<const Element> k,
                               Heads<const Element> v, AttentionSizes n, AttentionOptions options) {
  __shared__ Staging staging;
  const Place place(n);
  const int first_key = blockIdx.y * tile, end_of_keys = options.visible(n.queries - 1, n.keys);
  const auto keys = place.rows(k, first_key, end_of_keys);
  const auto values = place.rows(v, first_key, end_of_keys);
  const DropoutMask mask = options.dropout.mask(place.sequence, place.head);

  Patch d_keys = {}, d_values = {};
  for (int first = options.first_to_see(first_key); first < n.queries; first += tile) {
    const auto queries = place.rows(q, first, n.queries);
    const auto d_outs = place.rows(d_out, first, n.queries);
    Patch s = {}, d_s = {};
    add_dot_products(s, keys, queries, staging);
    add_dot_products(d_s, values, d_outs, staging);
    for (int c = 0; c < patch; ++c) {
      const int i = first + patch_column(c);
      const int visible = i < n.queries ? options.visible(i, n.keys) : 0;
      const int64_t index = place.map * n.queries + min(i, n.queries - 1);
      const float log_sum = log_sums[index], mean = means[index];
      for (int r = 0; r < patch; ++r) {
        const int j = first_key + patch_row(r);
        const float p = j < visible ? expf(n.scale * s[r][c] - log_sum) : 0;
        const float kept = mask.factor(dropout_element(i, j));
        s[r][c] = p * kept;
        d_s[r][c] = n.scale * p * (kept * d_s[r][c] - mean);
      }
    }
    add_mixture(d_values, s, d_outs, place.slice, staging);
    add_mixture(d_keys, d_s, queries, place.slice, staging);
  }
  store(place.rows(d_k, first_key, n.keys), place.slice, d_keys);
  store(place.rows(d_v, first_key, n.keys), place.slice, d_values);
}
// [endregion]

template <class Element>
void launch(Tensor d_k, Tensor d_v, Tensor means, const FlashBackward& pass) {
  using In = Heads<const Element>;
  const AttentionSizes n = sizes_of(pass.qkv);
  flash_backward_keys_kernel<Element><<<tile_grid(n, n.keys), dim3(side, side)>>>(
      Heads<Element>(d_k), Heads<Element>(d_v), means.floats(), pass.log_sums.floats(),
      In(pass.d_out), In(pass.qkv.q), In(pass.qkv.k, n.group), In(pass.qkv.v, n.group), n,
      pass.options);
  CUDA_CHECK_LAUNCH();
}

}  // namespace

void flash_backward_keys(Tensor d_k, Tensor d_v, Tensor means, const FlashBackward& pass) {
  with_element(d_k.type, [&](auto element) { launch<decltype(element)>(d_k, d_v, means, pass); });
}

}  // namespace pop::gpu
