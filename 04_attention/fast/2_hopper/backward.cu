// The backward pass on Hopper. The formulas are in fragments/gradient.cuh.
//
// A step's last matmul is held back until the next step's first two are under way. The scores
// then arrive first, and their exponentials are worked out while the tensor cores do the rest.
//
// The first step must stay outside the loop. Where the loop holds the only matmul that reads a
// fragment from registers, the assembler of CUDA 13.0 reuses those registers after the first turn.
#include "04_attention/fast/2_hopper/block.cuh"
#include "04_attention/versions.hpp"
#include "common/buffer.hpp"

namespace pop::fast {
namespace {

using namespace flash;

using QueriesBlock = Block<3, 2>;
using KeysBlock = Block<2, 1>;

struct Maps {
  CUtensorMap q, k, v, out, d_out;
};

// A warpgroup keeps 64 queries, sums their d_q, and writes the notes on them.
template <bool dropout>
__global__ void __launch_bounds__(QueriesBlock::threads, 1)
    queries_kernel(Heads<bf16> d_q, Notes* notes, const __grid_constant__ Maps maps,
                   Problem problem, WalkOverKeys walk) {
  const auto send_own = [&](Producer& ring, const Head& head, int row) {
    ring.fill(head, row, &maps.q, &maps.d_out);
    ring.fill(head, row, &maps.out);
  };
  const auto send_step = [&](Producer& ring, const Head& head, int left) {
    ring.fill(head.kv_head(problem), walk.row(left), &maps.k, &maps.v);
  };
  const auto compute = [&](Consumer& ring, const Task& task) {
    QueryRows queries(problem, task.head, task.first_row);
    const DropoutMask mask = dropout ? task.head.mask(problem) : DropoutMask{};
    int slot = ring.take();
    const Operand<64> q = own_fragment(ring[slot].first), d_out = own_fragment(ring[slot].second);
    ring.release_loaded(slot);
    slot = ring.take();
    queries.find_mean(d_out, own_fragment(ring[slot].first));
    ring.release_loaded(slot);
    ring.skip(task.lead);

    Fragment<64> p, d_p, sum = {};
    Operand<64> d_s;
    pin(sum);
    const auto differentiate = [&](int left) {
      const Corner corner{task.first_row, walk.row(left)};
      wait_for<1>(p);
      hide(p, walk.horizon, corner);
      to_probabilities(p, queries, problem.scale_log2());
      pin(p);
      if (left > 1) ring.peek();
      wait_for<0>(d_p);
      if (dropout) drop_and_scale(d_p, kept<64>(mask, corner), mask.scale);
      d_s = score_gradient(p, d_p, queries);
      start_add_matmul(sum, d_s, ring[slot].first);
    };

    slot = ring.take();
    start_times_transposed(p, q, ring[slot].first);
    start_times_transposed(d_p, d_out, ring[slot].second);
    differentiate(task.steps);
    for (int left = task.steps - 1; left > 0; --left) {
      const int next = ring.take();
      start_times_transposed(p, q, ring[next].first);
      wait_for<1>(sum);  // there are not registers enough for d_s and d_p at once
      start_times_transposed(d_p, d_out, ring[next].second);
      ring.release(slot);
      slot = next;
      differentiate(left);
    }
    wait_for<0>(sum);
    ring.release(slot);

    queries.write(notes, problem, task.head, task.first_row);
    store_fragment(task.head.rows(problem, d_q, problem.n.queries), task.first_row,
                   rounded(sum, {problem.n.scale, problem.n.scale}), task.staging);
  };
  QueriesBlock::run(problem, walk, send_own, send_step, compute);
}

// A warpgroup keeps 64 keys and their values, and sums d_k and d_v, on the transposed scores.
template <bool dropout, class Walk = WalkOverQueries>
__global__ void __launch_bounds__(KeysBlock::threads, 1)
    keys_kernel(Heads<bf16> d_k, Heads<bf16> d_v, const Notes* notes,
                const __grid_constant__ Maps maps, Problem problem, Walk walk) {
  const auto send_own = [&](Producer& ring, const Head& head, int row) {
    ring.fill(head.kv_head(problem), row, &maps.k, &maps.v);
  };
  const auto send_step = [&](Producer& ring, const Head& of_keys, int left) {
    const Head head = walk.queries_of(of_keys, left);
    const int row = walk.row(left);
    const int64_t fragment =
        int64_t{head.index} * notes_per_head(problem.n.queries) + row / fragment_rows;
    ring.fill(head, row, &maps.q, &maps.d_out, notes + fragment);
  };
  const auto compute = [&](Consumer& ring, const Task& task) {
    const DropoutMask mask = dropout ? task.head.mask(problem) : DropoutMask{};
    int slot = ring.take();
    const Operand<64> k = own_fragment(ring[slot].first), v = own_fragment(ring[slot].second);
    ring.release_loaded(slot);
    ring.skip(task.lead);

    Fragment<64> p, d_p, k_sum = {}, v_sum = {};
    Operand<64> d_s;
    pin(k_sum);
    pin(v_sum);
    const auto start_scores = [&](int slot) {
      start_times_transposed(p, k, ring[slot].first);
      start_times_transposed(d_p, v, ring[slot].second);
    };
    const auto differentiate = [&](int slot, int left) {
      const Corner corner{walk.row(left), task.first_row};
      const QueryColumns queries{ring.notes(slot)};
      hide_transposed(p, walk.horizon, corner);
      to_probabilities(p, queries, problem.scale_log2());
      Operand<64> weights = rounded(p);
      pin(weights);
      if (left > 1) ring.peek();
      wait_for<0>(d_p);
      if (dropout) {
        const Kept survivors = kept_transposed<64>(mask, corner);
        drop(weights, survivors);
        drop_and_scale(d_p, survivors, mask.scale);
      }
      start_add_matmul(v_sum, weights, ring[slot].second);
      d_s = score_gradient(p, d_p, queries);
      pin(d_s);
    };

    slot = ring.take();
    start_scores(slot);
    wait_for<1>(p);
    differentiate(slot, task.steps);
    for (int left = task.steps - 1; left > 0; --left) {
      const int next = ring.take();
      start_scores(next);
      start_add_matmul(k_sum, d_s, ring[slot].first);
      wait_for<2>(p);
      differentiate(next, left);
      ring.release(slot);
      slot = next;
    }
    start_add_matmul(k_sum, d_s, ring[slot].first);
    wait_for<0>(k_sum, v_sum);
    ring.release(slot);

    store_fragment(task.head.rows(problem, d_v, problem.n.keys), task.first_row,
                   rounded(v_sum, {mask.scale, mask.scale}), task.staging);
    store_fragment(task.head.rows(problem, d_k, problem.n.keys), task.first_row,
                   rounded(k_sum, {problem.n.scale, problem.n.scale}), task.staging);
  };
  KeysBlock::run(problem, walk, send_own, send_step, compute);
}

}  // namespace

void attention_backward_hopper(Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out,
                               Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  const Problem problem{sizes_of(qkv), options, saved.floats()};
  const WalkOverKeys over_keys(problem);
  const int queries = problem.n.queries, keys = over_keys.horizon.keys;
  const Maps maps{tile_map(qkv.q, queries), tile_map(qkv.k, keys), tile_map(qkv.v, keys),
                  tile_map(out, queries), tile_map(d_out, queries)};
  const Scratch notes(context, notes_shape(problem));
  const bool dropout = options.dropout.active();
  QueriesBlock::launch(context, dropout ? queries_kernel<true> : queries_kernel<false>, problem,
                       over_keys, Heads<bf16>(d_qkv.q), notes.as<Notes>(), maps);
  if (d_qkv.k.size(2) < problem.n.heads) {
    Problem of_keys = problem;
    of_keys.n.heads /= problem.n.group;
    of_keys.n.group = 1;
    return KeysBlock::launch(context, keys_kernel<false, WalkOverGroup>, of_keys,
                             WalkOverGroup(problem), Heads<bf16>(d_qkv.k), Heads<bf16>(d_qkv.v),
                             notes.as<const Notes>(), maps);
  }
  KeysBlock::launch(context, dropout ? keys_kernel<true> : keys_kernel<false>, problem,
                    WalkOverQueries(problem), Heads<bf16>(d_qkv.k), Heads<bf16>(d_qkv.v),
                    notes.as<const Notes>(), maps);
}

}  // namespace pop::fast
