// AdamW for one weight, as the tuned versions for the CPU and the GPU both do it.
#pragma once

#include "03_training_loop/optimizer.hpp"

namespace pop::fast {

HOST_DEVICE inline void adamw_element(float& weight, float& mean, float& square, float gradient,
                                      float decay, const UpdateSettings& s) {
  mean += s.mean_share * (gradient - mean);
  square += s.square_share * (gradient * gradient - square);
  const float size = sqrtf(square * s.square_correction) + s.epsilon;
  weight -= s.lr * (mean * s.mean_correction / size + decay * weight);
}

}  // namespace pop::fast
