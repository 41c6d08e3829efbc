// Muon, an optimiser for the matrices inside a model. For each one, with the clipped gradient G:
//
//   M  = μ M + (1 - μ) G                    a running mean of the gradient
//   D  = μ M + (1 - μ) G                    Nesterov's look ahead, from the new M
//   W -= lr (gain orthogonalise(D) + decay W),     with gain = sqrt(max(1, outputs / inputs))
//
// orthogonalise keeps the directions in which D acts, and makes them all about equally strong.
// Every other parameter is left to AdamW. If the gradient is not finite, no weight or state
// changes.
#pragma once

#include "03_training_loop/trainer/optimizers.hpp"

namespace pop {

// [region role]
struct Role {  // what a parameter is for, which its shape does not tell
  enum class Kind { matrix, embedding, other } kind = Kind::other;
  int outputs_axis = 0;  // of a matrix: 0 if it is stored [outputs, inputs], and 1 if transposed
  int parts = 1;         // its outputs are those of so many equal matrices, such as q, k and v
};
using RoleOf = Role(const Parameter& parameter);
// [endregion]

// Both learning rates are peaks, and follow the schedule of the training config's own.
struct MuonConfig {
  double lr = 0;            // of the matrices; 0 is five times the training config's
  double embedding_lr = 0;  // 0 is the training config's
  double momentum = 0.95;   // μ

  MuonConfig given(double base_lr) const {  // with numbers in the place of those zeros
    return {lr > 0 ? lr : 5 * base_lr, embedding_lr > 0 ? embedding_lr : base_lr, momentum};
  }
};

// For TrainerOptions::optimizer. Its tuned versions have been held to the plain ones.
Optimizer make_muon(Context& context, const TrainingConfig& training, const MuonConfig& config,
                    RoleOf* role_of);

// [region polynomial]
// One Newton-Schulz step turns each singular value s into a s + b s³ + c s⁵.
constexpr float muon_a = 3.4445f, muon_b = -4.7750f, muon_c = 2.0315f;
constexpr int newton_schulz_steps = 5;
// [endregion]
constexpr float muon_epsilon = 1e-7f;  // keeps a gradient of zero from being divided by zero

// x is f32 [rows, columns], and is overwritten. It is cheapest with no more rows than columns.
void orthogonalise(Context& context, Tensor x);

}  // namespace pop
