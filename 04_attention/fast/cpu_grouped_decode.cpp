// A few key-value heads do not divide evenly among threads, and each is a narrow strip of the KV
// cache. So threads share the keys: each reads whole rows, once for all heads. The parts' results
// are joined as flash attention joins its tiles.
#include "04_attention/fast/cpu_grouped_decode.hpp"

#include "04_attention/fast/cpu_vectors.hpp"

namespace pop::fast {
namespace {

using namespace vectors;
using Four = float __attribute__((vector_size(16)));

constexpr int longest_part = 64;  // so many keys and values stay in the second-level cache

struct Rows {  // past the last row, it repeats that one
  const float* first;
  int64_t stride;
  int count;

  const float* operator[](int j) const { return first + std::min(j, count - 1) * stride; }
};

void prefetch_four(const Rows& k, int j, int head_size) {
  for (int r = 0; r < 4; ++r) {
    for (int d = 0; d < head_size; d += 16) __builtin_prefetch(k[j + r] + d);
  }
}

// Four dot products, each still in four pieces.
void score_four(Four* scores, const float* query, const Rows& k, int j, int head_size) {
  Vector sums[4] = {};
  for (int d = 0; d < head_size; d += lanes) {
    for (int r = 0; r < 4; ++r) sums[r] += load_vector(query + d) * load_vector(k[j + r] + d);
  }
  for (int r = 0; r < 4; ++r) {
    Four pieces[lanes / 4];
    std::memcpy(pieces, &sums[r], sizeof pieces);
    for (int i = 1; i < lanes / 4; ++i) pieces[0] += pieces[i];
    scores[r] = pieces[0];
  }
}

// The rows' weighted sum, `Count` vectors at a time while there are so many, and then half as many.
template <int Count>
void mix(float* mixed, const float* weights, const Rows& v, int head_size, int d = 0) {
  for (; d + Count * lanes <= head_size; d += Count * lanes) {
    Vector sums[Count] = {};
    for (int j = 0; j < v.count; ++j) {
      for (int c = 0; c < Count; ++c) sums[c] += weights[j] * load_vector(v[j] + d + c * lanes);
    }
    for (int c = 0; c < Count; ++c) store_vector(mixed + d + c * lanes, sums[c]);
  }
  if constexpr (Count > 1) mix<Count / 2>(mixed, weights, v, head_size, d);
}

// One head's result over some keys: the values' sum before it is divided, the largest score, and
// the sum of the weights.
void finish_head(float* result, const float* pieces, const Rows& v, const AttentionSizes& n) {
  float s[longest_part], largest = -INFINITY, sum = 0;
#pragma omp simd reduction(max : largest)
  for (int j = 0; j < longest_part; ++j) {
    const float dot = pieces[4 * j] + pieces[4 * j + 1] + pieces[4 * j + 2] + pieces[4 * j + 3];
    s[j] = j < v.count ? n.scale * dot : -INFINITY;
    largest = std::max(largest, s[j]);
  }
  for (float& each : s) each -= largest;
  exponentiate(s, longest_part);
#pragma omp simd reduction(+ : sum)
  for (int j = 0; j < longest_part; ++j) sum += s[j];
  mix<8>(result, s, v, n.head_size);
  result[n.head_size] = largest, result[n.head_size + 1] = sum;
}

// Joins the parts' results for one head, and returns the logarithm of the softmax's divisor.
float join(float* mixed, float* shares, const Rows& parts, int head_size) {
  float largest = -INFINITY, sum = 0;
  for (int p = 0; p < parts.count; ++p) largest = std::max(largest, parts[p][head_size]);
  for (int p = 0; p < parts.count; ++p) shares[p] = parts[p][head_size] - largest;
  exponentiate(shares, parts.count);
  for (int p = 0; p < parts.count; ++p) sum += shares[p] * parts[p][head_size + 1];
  for (int p = 0; p < parts.count; ++p) shares[p] /= sum;
  mix<8>(mixed, shares, parts, head_size);
  return parts.count == 0 ? 0 : largest + std::log(sum);
}

}  // namespace

bool is_grouped_decode(const Context&, Tensor, Tensor, const Qkv& qkv,
                       const AttentionOptions& options) {
  return qkv.q.size(1) == 1 && qkv.k.size(2) < qkv.q.size(2) && qkv.q.size(3) % lanes == 0 &&
         !options.dropout.active();
}

void cpu_grouped_decode(Context& context, Tensor output, Tensor saved, const Qkv& qkv,
                        const AttentionOptions& options) {
  AttentionSizes n = sizes_of(qkv);
  n.keys = options.visible(0, n.keys);
  const Heads<const float> q(qkv.q), k(qkv.k), v(qkv.v);
  const Heads<float> out(output);

  // The cut depends only on the keys, so any number of threads gives the same bits.
  const int64_t pairs = (n.keys + 2 * longest_part - 1) / (2 * longest_part);
  const int parts = static_cast<int>(std::min<int64_t>(2 * pairs, n.keys));
  const int64_t room = n.head_size + lanes, tasks = int64_t{n.batch} * parts;
  const int workers = workers_for(n, tasks);
  const Scratch results(context, {tasks + 1, n.heads, room}), shares(context, {parts});
  const Scratch pieces(context, {workers, n.heads, longest_part, 4});

#pragma omp parallel for num_threads(workers) schedule(static)
  for (int worker = 0; worker < workers; ++worker) {
    Four* scores = pieces.as<Four>() + int64_t{worker} * n.heads * longest_part;
    std::fill_n(scores, n.heads * longest_part, Four{});
    for (int64_t task = tasks * worker / workers; task < tasks * (worker + 1) / workers; ++task) {
      const int64_t b = task / parts, part = task % parts, first = n.keys * part / parts;
      const int count = static_cast<int>(n.keys * (part + 1) / parts - first);
      const auto rows = [&](const Heads<const float>& x, int kv) {
        return Rows{x.row(b, first, kv), x.position_stride, count};
      };
      for (int j = 0; j < count; j += 4) {
        for (int kv = 0, h = 0; h < n.heads; ++kv) {
          prefetch_four(rows(k, kv), j + 4, n.head_size);
          for (const int end = h + n.group; h < end; ++h) {
            score_four(scores + h * longest_part + j, q.row(b, 0, h), rows(k, kv), j, n.head_size);
          }
        }
      }
      for (int h = 0; h < n.heads; ++h) {
        finish_head(results.as<float>() + (task * n.heads + h) * room,
                    reinterpret_cast<float*>(scores + h * longest_part), rows(v, h / n.group), n);
      }
    }
  }

  for (int64_t b = 0; b < n.batch; ++b) {
    for (int h = 0; h < n.heads; ++h) {
      const float* first = results.as<float>() + (b * parts * n.heads + h) * room;
      const float log_sum =
          join(out.row(b, 0, h), shares.as<float>(), {first, n.heads * room, parts}, n.head_size);
      if (saved) saved.floats()[b * n.heads + h] = log_sum;
    }
  }
}

}  // namespace pop::fast
