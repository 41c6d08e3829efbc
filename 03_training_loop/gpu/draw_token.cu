#include "03_training_loop/gpu/gumbel_max.cuh"

namespace pop::gpu {
namespace {

// [region kernel]
// One block, whose threads share out the vocabulary. After each reduction all of them hold the same
// result, so they all take the same way through the loop.
template <int Threads>
__global__ void __launch_bounds__(Threads)
    draw_token_kernel(int* token, const float* z, int vocabulary, Sampling sampling,
                      Random random) {
  float largest = -INFINITY;
  for (int j = threadIdx.x; j < vocabulary; j += Threads) {
    largest = fmaxf(largest, nan_as_infinity(z[j]));
  }
  largest = reduce_block<Threads>(largest, Larger());

  Candidate winner;
  for (float bar = -INFINITY;;) {
    winner = {INFINITY, -1};
    for (int j = threadIdx.x; j < vocabulary; j += Threads) {
      if (!(z[j] > bar)) continue;
      const float cost = gumbel_cost(z[j], largest, sampling.temperature, random, j);
      if (cost < winner.cost) winner = {cost, j};
    }
    winner = reduce_block<Threads>(winner, Cheaper());
    if (winner.token < 0 || admits_every_winner(sampling)) break;

    bar = z[winner.token];
    int likelier = 0;
    float their_weight = 0, all_weight = 0;
    for (int j = threadIdx.x; j < vocabulary; j += Threads) {
      const float weight = expf((z[j] - largest) / sampling.temperature);
      all_weight += weight;
      if (z[j] > bar) ++likelier, their_weight += weight;
    }
    likelier = reduce_block<Threads>(likelier, Add());
    their_weight = reduce_block<Threads>(their_weight, Add());
    all_weight = reduce_block<Threads>(all_weight, Add());
    if (admits(sampling, likelier, their_weight / all_weight)) break;
  }
  if (threadIdx.x == 0) *token = winner.token;
}
// [endregion]

}  // namespace

void draw_token(Context&, Tensor token, Tensor logits, const Sampling& sampling, Random random) {
  const int vocabulary = logits.count();
  if (vocabulary <= 1024) {
    draw_token_kernel<64><<<1, 64>>>(token.ints(), logits.floats(), vocabulary, sampling, random);
  } else {
    draw_token_kernel<1024>
        <<<1, 1024>>>(token.ints(), logits.floats(), vocabulary, sampling, random);
  }
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
