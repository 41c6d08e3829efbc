// What a reduction needs to find the token with the lowest cost in Gumbel-max sampling.
#pragma once

#include "03_training_loop/gpu/reduce.cuh"
#include "03_training_loop/sampler/draw_token.hpp"

namespace pop::gpu {

struct Candidate {
  float cost;
  int token;
};

struct Cheaper {  // a tie goes to the lower id, as on the CPU
  __device__ Candidate operator()(Candidate a, Candidate b) const {
    return b.cost < a.cost || (b.cost == a.cost && b.token < a.token) ? b : a;
  }
};

}  // namespace pop::gpu
