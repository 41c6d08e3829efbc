// One query reads each key and value once, so this is bound by memory. The lanes run along a head.
#include <cmath>

#include "04_attention/fast/cpu_vectors.hpp"
#include "04_attention/versions.hpp"

namespace pop::fast {

using namespace vectors;

bool has_few_queries(const Context&, Tensor, Tensor, const Qkv& qkv, const AttentionOptions&) {
  return qkv.q.size(1) <= 2;
}

void cpu_few_queries(Context& context, Tensor output, Tensor saved, const Qkv& qkv,
                     const AttentionOptions& options) {
  AttentionSizes n = sizes_of(qkv);
  n.keys = options.visible(n.queries - 1, n.keys);
  const Heads<const float> q(qkv.q), k(qkv.k), v(qkv.v);
  const Heads<float> out(output);
  const int64_t rows = int64_t{n.batch} * n.heads * n.queries;
  const Scratch scores(context, {rows, qkv.k.size(1)});  // whole, so that its size never changes

#pragma omp parallel for num_threads(workers_for(n, rows)) schedule(static)
  for (int64_t row = 0; row < rows; ++row) {
    const int i = row % n.queries, h = row / n.queries % n.heads, b = row / n.queries / n.heads;
    const int visible = options.visible(i, n.keys);
    const int kv = h / n.group;
    const float* query = q.row(b, i, h);
    float* s = scores[row].as<float>();

    float largest = -INFINITY, sum = 0;
    for (int j = 0; j < visible; ++j) {
      const float* key = k.row(b, j, kv);
      float dot = 0;
#pragma omp simd reduction(+ : dot)
      for (int d = 0; d < n.head_size; ++d) dot += query[d] * key[d];
      s[j] = n.scale * dot;
      largest = std::max(largest, s[j]);
    }
    for (int j = 0; j < visible; ++j) s[j] -= largest;
    exponentiate(s, visible);
#pragma omp simd reduction(+ : sum)
    for (int j = 0; j < visible; ++j) sum += s[j];
    if (saved) saved.as<float>()[row] = visible == 0 ? 0 : largest + std::log(sum);

    const DropoutMask mask = options.dropout.mask(b, h);
    float* mixed = out.row(b, i, h);
    std::fill_n(mixed, n.head_size, 0.0f);
    for (int j = 0; j < visible; ++j) {
      const float weight = s[j] / sum * mask.factor(dropout_element(i, j));
      const float* value = v.row(b, j, kv);
#pragma omp simd
      for (int d = 0; d < n.head_size; ++d) mixed[d] += weight * value[d];
    }
  }
}

}  // namespace pop::fast
