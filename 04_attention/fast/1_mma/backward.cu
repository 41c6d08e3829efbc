// The backward pass on tensor cores, as two kernels with the shape of the forward one. The
// formulas are in fragments/gradient.cuh.
#include "04_attention/fast/1_mma/tiles.cuh"
#include "04_attention/fast/fragments/gradient.cuh"
#include "04_attention/versions.hpp"
#include "common/buffer.hpp"

namespace pop::fast {
namespace {

using namespace flash;

constexpr int warps = 4, block_rows = warps * fragment_rows;

// A warp keeps 16 queries, walks over the keys that they see, and sums d_q. It also writes the
// notes on its queries.
template <class Element, int HeadSize>
__global__ void __launch_bounds__(32 * warps, HeadSize <= 64 ? 3 : 1)
    queries_kernel(Heads<Element> d_q, Notes* notes, Heads<const Element> d_out,
                   Heads<const Element> out, Inputs<Element> in, Problem problem) {
  constexpr int keys = keys_in_tile<Element, HeadSize>;
  __shared__ TileMemory<keys, HeadSize, warps> shared;

  const int blocks_per_head = tiles_for(problem.n.queries, block_rows);
  const Head head(problem, blockIdx.x / blocks_per_head), kv = head.kv_head(problem);
  const int top = (blocks_per_head - 1 - blockIdx.x % blocks_per_head) * block_rows;
  const int first_query = top + warp_index() * fragment_rows;
  const Horizon horizon(problem.n, problem.options);
  const DropoutMask mask = head.mask(problem);

  const auto mine = [&](const Heads<const Element>& x) {
    return load_operand<HeadSize>(head.rows(problem, x, problem.n.queries), first_query);
  };
  const Operand<HeadSize, Element> q = mine(in.q), d_o = mine(d_out);
  QueryRows queries(problem, head, first_query);
  queries.find_mean(d_o, mine(out));
  queries.write(notes, problem, head, first_query);

  const auto k = kv.rows(problem, in.k, horizon.keys), v = kv.rows(problem, in.v, horizon.keys);
  const int tiles = tiles_for(horizon.keys_seen_by(top + block_rows - 1), keys);
  Fragment<HeadSize> sum = {};
  shared.for_each_tile(k, v, 0, tiles, [&](int first_key, const auto& tile) {
    if (first_key >= horizon.keys_seen_by(first_query + fragment_rows - 1)) return;
    const Corner corner{first_query, first_key};
    Fragment<keys> p = times_transposed(q, tile.first);
    hide(p, horizon, corner);
    to_probabilities(p, queries, problem.scale_log2());
    Fragment<keys> d_p = times_transposed(d_o, tile.second);
    if (mask.threshold) drop_and_scale(d_p, kept<keys>(mask, corner), mask.scale);
    add_matmul(sum, score_gradient<Element>(p, d_p, queries), tile.first);
  });

  store_fragment(head.rows(problem, d_q, problem.n.queries), first_query,
                 rounded<Element>(sum, {problem.n.scale, problem.n.scale}),
                 shared.staging[warp_index()]);
}

// A warp keeps 16 keys and their values, walks over the queries that see them, and sums d_k and
// d_v. It works on the transposed scores, so that p and d_s come out as left factors.
template <class Element, int HeadSize>
__global__ void __launch_bounds__(32 * warps, HeadSize <= 64 ? 3 : 1)
    keys_kernel(Heads<Element> d_k, Heads<Element> d_v, const Notes* notes,
                Heads<const Element> d_out, Inputs<Element> in, Problem problem) {
  constexpr int queries = HeadSize <= 64 ? 32 : 16;  // in a tile
  __shared__ TileMemory<queries, HeadSize, warps> shared;

  const int blocks_per_head = tiles_for(problem.n.keys, block_rows);
  const Head head(problem, blockIdx.x / blocks_per_head), kv = head.kv_head(problem);
  const int top = blockIdx.x % blocks_per_head * block_rows;
  const int first_key = top + warp_index() * fragment_rows;
  const Horizon horizon(problem.n, problem.options);
  const DropoutMask mask = head.mask(problem);

  const auto k = load_operand<HeadSize>(kv.rows(problem, in.k, horizon.keys), first_key);
  const auto v = load_operand<HeadSize>(kv.rows(problem, in.v, horizon.keys), first_key);
  const auto q = head.rows(problem, in.q, problem.n.queries);
  const auto d_o = head.rows(problem, d_out, problem.n.queries);
  notes += int64_t{head.index} * notes_per_head(problem.n.queries);

  // [region loop]
  Fragment<HeadSize> k_sum = {}, v_sum = {};
  const auto step = [&](int first_query, const auto& tile) {
    if (first_query + queries <= horizon.first_to_see(first_key)) return;
    const Corner corner{first_query, first_key};
    const QueryColumns columns{tile.notes};
    Fragment<queries> p = times_transposed(k, tile.first);
    hide_transposed(p, horizon, corner);
    to_probabilities(p, columns, problem.scale_log2());
    Fragment<queries> d_p = times_transposed(v, tile.second);
    Operand<queries, Element> weights = rounded<Element>(p);
    if (mask.threshold) {
      const Kept survivors = kept_transposed<queries>(mask, corner);
      drop(weights, survivors);
      drop_and_scale(d_p, survivors, mask.scale);
    }
    add_matmul(v_sum, weights, tile.second);
    add_matmul(k_sum, score_gradient<Element>(p, d_p, columns), tile.first);
  };
  shared.for_each_tile(q, d_o, horizon.first_to_see(top) / queries,
                       tiles_for(problem.n.queries, queries), step, notes);
  // [endregion]

  store_fragment(head.rows(problem, d_k, problem.n.keys), first_key,
                 rounded<Element>(k_sum, {problem.n.scale, problem.n.scale}),
                 shared.staging[warp_index()]);
  store_fragment(head.rows(problem, d_v, problem.n.keys), first_key,
                 rounded<Element>(v_sum, {mask.scale, mask.scale}), shared.staging[warp_index()]);
}

}  // namespace

void attention_backward_mma(Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out,
                            Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  const Problem problem{sizes_of(qkv), options, saved.floats()};
  const Scratch notes(context, notes_shape(problem));
  const auto blocks = [&](int rows) {
    return blocks_for(problem.all_heads() * tiles_for(rows, block_rows), 1);
  };
  launch_for_16_bits(out.type, [&](auto element) {
    using Element = decltype(element);
    with_padded_head_size(problem.n.head_size, [&](auto size) {
      queries_kernel<Element, decltype(size)::value><<<blocks(problem.n.queries), 32 * warps>>>(
          Heads<Element>(d_qkv.q), notes.as<Notes>(), Heads<const Element>(d_out),
          Heads<const Element>(out), Inputs<Element>(qkv), problem);
      keys_kernel<Element, decltype(size)::value><<<blocks(problem.n.keys), 32 * warps>>>(
          Heads<Element>(d_qkv.k), Heads<Element>(d_qkv.v), notes.as<Notes>(),
          Heads<const Element>(d_out), Inputs<Element>(qkv), problem);
    });
  });
}

}  // namespace pop::fast
