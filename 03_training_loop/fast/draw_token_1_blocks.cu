// One block for 50,257 tokens leaves all SMs but one idle. So Gumbel-max sampling takes two kernels
// here: each block finds the cheapest of its own few tokens, and then one block compares those.
#include "03_training_loop/gpu/gumbel_max.cuh"
#include "03_training_loop/versions.hpp"
#include "common/buffer.hpp"

namespace pop::fast {
namespace {

using namespace gpu;
constexpr int threads = 256;

struct BlockResult {
  Candidate winner;
  float largest;  // the logit that its costs were measured from
};

__device__ Candidate if_finite(Candidate candidate) {
  return candidate.cost < INFINITY ? candidate : Candidate{INFINITY, -1};
}

// [region kernel]
__global__ void block_winners_kernel(BlockResult* results, const float* z, int vocabulary,
                                     float temperature, Random random) {
  const int j = blockIdx.x * threads + threadIdx.x;
  const float logit = j < vocabulary ? z[j] : -INFINITY;
  const float largest = reduce_block<threads>(nan_as_infinity(logit), Larger());
  const Candidate mine = {gumbel_cost(logit, largest, temperature, random, j), j};
  const Candidate winner = reduce_block<threads>(if_finite(mine), Cheaper());
  if (threadIdx.x == 0) results[blockIdx.x] = {winner, largest};
}

// Each block measured its costs from its own largest logit. Here all are moved to the overall one.
__global__ void overall_winner_kernel(int* token, const BlockResult* results, int count,
                                      float temperature) {
  float largest = -INFINITY;
  for (int b = threadIdx.x; b < count; b += threads) largest = fmaxf(largest, results[b].largest);
  largest = reduce_block<threads>(largest, Larger());

  Candidate winner = {INFINITY, -1};
  for (int b = threadIdx.x; b < count; b += threads) {
    Candidate candidate = results[b].winner;
    candidate.cost += (largest - results[b].largest) / (temperature > 0 ? temperature : 1);
    winner = Cheaper()(winner, if_finite(candidate));
  }
  winner = reduce_block<threads>(winner, Cheaper());
  if (threadIdx.x == 0) *token = winner.token;
}
// [endregion]

}  // namespace

void draw_token_blocks(Context& context, Tensor token, Tensor logits, const Sampling& sampling,
                       Random random) {
  const int vocabulary = logits.count(), count = blocks_for(vocabulary, threads);
  const Scratch results(context, {count, sizeof(BlockResult)}, Type::byte);
  block_winners_kernel<<<count, threads>>>(results.as<BlockResult>(), logits.floats(), vocabulary,
                                           sampling.temperature, random);
  CUDA_CHECK_LAUNCH();
  overall_winner_kernel<<<1, threads>>>(token.ints(), results.as<BlockResult>(), count,
                                        sampling.temperature);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
