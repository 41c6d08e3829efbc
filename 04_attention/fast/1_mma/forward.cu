// Flash attention on tensor cores. A warp keeps 16 queries and their output in registers, and the
// warps of a block share each tile of keys and values. Scores never leave the registers.
#include "04_attention/fast/1_mma/tiles.cuh"
#include "04_attention/fast/fragments/softmax.cuh"
#include "04_attention/versions.hpp"

namespace pop::fast {
namespace {

using namespace flash;

constexpr int warps = 4, block_rows = warps * fragment_rows;

template <class Element>
constexpr int blocks_per_sm = for_sm75<Element> ? 3 : 4;

template <class Element, int HeadSize>
__global__ void __launch_bounds__(32 * warps, HeadSize <= 64 ? blocks_per_sm<Element> : 1)
    forward_kernel(Heads<Element> out, Inputs<Element> in, Problem problem) {
  constexpr int keys = keys_in_tile<Element, HeadSize>;
  __shared__ TileMemory<keys, HeadSize, warps> shared;

  // Late queries see the most keys, so their blocks start first.
  const int blocks_per_head = tiles_for(problem.n.queries, block_rows);
  const Head head(problem, blockIdx.x / blocks_per_head), kv = head.kv_head(problem);
  const int top = (blocks_per_head - 1 - blockIdx.x % blocks_per_head) * block_rows;
  const int first_query = top + warp_index() * fragment_rows;
  const Horizon horizon(problem.n, problem.options);
  const DropoutMask mask = head.mask(problem);

  const auto q = load_operand<HeadSize>(head.rows(problem, in.q, problem.n.queries), first_query);
  const auto k = kv.rows(problem, in.k, horizon.keys), v = kv.rows(problem, in.v, horizon.keys);
  const int tiles = tiles_for(horizon.keys_seen_by(top + block_rows - 1), keys);

  // [region loop]
  LazySoftmax<Element> softmax(problem.scale_log2());
  Fragment<HeadSize> sum = {};
  shared.for_each_tile(k, v, 0, tiles, [&](int first_key, const auto& tile) {
    if (first_key >= horizon.keys_seen_by(first_query + fragment_rows - 1)) return;
    const Corner corner{first_query, first_key};
    Fragment<keys> scores = times_transposed(q, tile.first);
    hide(scores, horizon, corner);
    Operand<keys, Element> weights = softmax.weigh(scores, sum, first_key == 0);
    if (mask.threshold) drop(weights, kept<keys>(mask, corner));
    add_matmul(sum, weights, tile.second);
  });
  // [endregion]

  store_fragment(head.rows(problem, out, problem.n.queries), first_query,
                 softmax.finish(sum, mask.scale, problem, head, first_query),
                 shared.staging[warp_index()]);
}

}  // namespace

void attention_mma(Context&, Tensor out, Tensor saved, const Qkv& qkv,
                   const AttentionOptions& options) {
  const Problem problem{sizes_of(qkv), options, saved.as<float>()};
  const unsigned blocks =
      blocks_for(problem.all_heads() * tiles_for(problem.n.queries, block_rows), 1);
  launch_for_16_bits(out.type, [&](auto element) {
    using Element = decltype(element);
    with_padded_head_size(problem.n.head_size, [&](auto size) {
      forward_kernel<Element, decltype(size)::value>
          <<<blocks, 32 * warps>>>(Heads<Element>(out), Inputs<Element>(qkv), problem);
    });
  });
}

}  // namespace pop::fast
