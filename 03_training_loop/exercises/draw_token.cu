// 03-draw-token: Draw the next token
//
// Turn cpu/draw_token.cpp into one block of `Threads` threads. Find the largest logit, and then,
// with the bar at -INFINITY at first:
//
//   1. Of the tokens with z[j] > bar, the one with the lowest gumbel_cost(...) wins. If there
//      is none, the winner is -1. Then, or if admits_every_winner(sampling), you are done.
//   2. Move the bar to the winner's logit. Count the tokens above it, and find their share of the
//      sum of all exp((z[j] - largest) / temperature). If admits(...) those two, you are done.
//      Otherwise go back to 1.
//
// reduce_block<Threads> takes Larger(), Add() for floats or ints, and Cheaper() for a Candidate.
// See gpu/gumbel_max.cuh, and sampler/draw_token.hpp for the helpers.
// Read: docs/03_training_loop/6-sampling.md#drawing-by-a-race
#include "03_training_loop/gpu/gumbel_max.cuh"

namespace pop::gpu {
namespace {

// One block, whose threads share out the vocabulary. After each reduction all of them hold the same
// result, so they all take the same way through the loop.
template <int Threads>
__global__ void __launch_bounds__(Threads)
    draw_token_kernel(int* token, const float* z, int vocabulary, Sampling sampling,
                      Random random) {
  // TODO: draw until a winner is admitted, and write it to *token.
}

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
