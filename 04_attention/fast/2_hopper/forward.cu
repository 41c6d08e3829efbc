// Flash attention on Hopper: the copy engine brings the tiles, and wgmma multiplies them in the
// background. A warpgroup keeps 64 queries and their output in registers.
#include "04_attention/fast/2_hopper/block.cuh"
#include "04_attention/fast/fragments/softmax.cuh"
#include "04_attention/versions.hpp"

namespace pop::fast {
namespace {

using namespace flash;

using Forward = Block<3, 1>;

struct Maps {
  CUtensorMap q, k, v;
};

template <bool dropout>
__global__ void __launch_bounds__(Forward::threads, 1)
    forward_kernel(Heads<bf16> out, const __grid_constant__ Maps maps, Problem problem,
                   WalkOverKeys walk) {
  const auto send_own = [&](Producer& ring, const Head& head, int row) {
    ring.fill(head, row, &maps.q);
  };
  const auto send_step = [&](Producer& ring, const Head& head, int left) {
    ring.fill(head.kv_head(problem), walk.row(left), &maps.k, &maps.v);
  };
  // [region compute]
  const auto compute = [&](Consumer& ring, const Task& task) {
    const DropoutMask mask = dropout ? task.head.mask(problem) : DropoutMask{};
    int slot = ring.take();
    const Operand<64> q = own_fragment(ring[slot].first);
    ring.release_loaded(slot);
    ring.skip(task.lead);

    LazySoftmax softmax(problem.scale_log2());
    Fragment<64> scores, sum = {};
    Operand<64> weights;
    const auto weigh = [&](int left, bool first) {
      const Corner corner{task.first_row, walk.row(left)};
      hide(scores, walk.horizon, corner);
      weights = softmax.weigh(scores, sum, first);
      if (dropout) drop(weights, kept<64>(mask, corner));
      pin(sum);
    };

    slot = ring.take();
    start_times_transposed(scores, q, ring[slot].first);
    wait_for<0>(scores);
    weigh(task.steps, true);
    for (int left = task.steps - 1; left > 0; --left) {
      const int next = ring.take();
      start_add_matmul(sum, weights, ring[slot].second);
      start_times_transposed(scores, q, ring[next].first);
      wait_for<0>(scores, sum);
      ring.release(slot);
      weigh(left, false);
      slot = next;
    }
    start_add_matmul(sum, weights, ring[slot].second);
    wait_for<0>(sum);
    ring.release(slot);

    store_fragment(task.head.rows(problem, out, problem.n.queries), task.first_row,
                   softmax.finish(sum, mask.scale, problem, task.head, task.first_row),
                   task.staging);
  };
  // [endregion]
  Forward::run(problem, walk, send_own, send_step, compute);
}

}  // namespace

void attention_hopper(Context& context, Tensor out, Tensor saved, const Qkv& qkv,
                      const AttentionOptions& options) {
  const Problem problem{sizes_of(qkv), options, saved.as<float>()};
  const WalkOverKeys walk(problem);
  const Maps maps{tile_map(qkv.q, problem.n.queries), tile_map(qkv.k, walk.horizon.keys),
                  tile_map(qkv.v, walk.horizon.keys)};
  Forward::launch(context, options.dropout.active() ? forward_kernel<true> : forward_kernel<false>,
                  problem, walk, Heads<bf16>(out), maps);
}

}  // namespace pop::fast
