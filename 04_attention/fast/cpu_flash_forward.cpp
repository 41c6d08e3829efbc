// The algorithm of gpu/flash_forward.cu, with a thread for a block and a lane for a query.
#include <cfloat>
#include <cmath>

#include "04_attention/fast/cpu_vectors.hpp"
#include "04_attention/versions.hpp"

namespace pop::fast {
namespace {

using namespace vectors;

void attend(const Heads<float>& out, float* log_sums, const Qkv& qkv, const QueryBlock& block,
            const AttentionSizes& n, Vector* room) {
  const Heads<const float> q(qkv.q), k(qkv.k, n.group), v(qkv.v, n.group);
  const int head_size = block.head_size;
  Vector *queries = room, *mixed = room + head_size;
  block.load(queries, q, n.scale);
  std::fill_n(mixed, head_size, Vector{});
  Vector largest = Vector{} - FLT_MAX, sum = {};

  for (int first_key = 0; first_key < block.end_of_keys; first_key += key_tile) {
    const int keys = std::min(key_tile, block.end_of_keys - first_key);
    Vector s[key_tile];
    std::fill_n(s, keys, Vector{});
    add_matmul(s, keys, block.rows(k, first_key), queries, head_size);

    Vector shrink = largest;
    for (int j = 0; j < keys; ++j) {
      s[j] = block.hide(s[j], first_key + j);
      largest = s[j] > largest ? s[j] : largest;
    }
    shrink -= largest;
    exponentiate(&shrink, 1);
    sum *= shrink;
    for (int d = 0; d < head_size; ++d) mixed[d] *= shrink;

    for (int j = 0; j < keys; ++j) s[j] -= largest;
    exponentiate(s, keys);
    for (int j = 0; j < keys; ++j) sum += s[j];
    for (int j = 0; j < keys && block.mask.threshold > 0; ++j) s[j] *= block.dropout(first_key + j);
    add_matmul(mixed, head_size, block.columns(v, first_key), s, keys);
  }

  const Vector inverse = sum == 0 ? Vector{} : 1 / sum;
  for (int d = 0; d < head_size; ++d) mixed[d] *= inverse;
  block.store(out, mixed);
  for (int l = 0; l < block.count && log_sums; ++l) {
    log_sums[block.first + l] = sum[l] == 0 ? 0 : largest[l] + std::log(sum[l]);
  }
}

}  // namespace

void cpu_flash_attention(Context& context, Tensor out, Tensor saved, const Qkv& qkv,
                         const AttentionOptions& options) {
  const AttentionSizes n = sizes_of(qkv);
  const int64_t blocks = (n.queries + lanes - 1) / lanes, maps = int64_t{n.batch} * n.heads;
  // With many heads a worker takes whole ones. With few, all workers share each head's blocks.
  const int workers = workers_for(n, maps * blocks);
  const int parts = maps >= 4 * workers || maps % workers == 0 ? 1 : workers;
  const Scratch rooms(context, {workers, 2 * n.head_size, lanes});

#pragma omp parallel for num_threads(workers) schedule(static)
  for (int worker = 0; worker < workers; ++worker) {
    Vector* room = rooms[worker].as<Vector>();
    const int64_t first_map = parts > 1 ? 0 : maps * worker / workers;
    const int64_t end_map = parts > 1 ? maps : maps * (worker + 1) / workers;
    for (int64_t map = first_map; map < end_map; ++map) {
      float* log_sums = saved ? saved.as<float>() + map * n.queries : nullptr;
      for (int64_t b = (worker + map) % parts; b < blocks; b += parts) {
        const QueryBlock block(n, options, map, static_cast<int>(b * lanes));
        attend(Heads<float>(out), log_sums, qkv, block, n, room);
      }
    }
  }
}

}  // namespace pop::fast
