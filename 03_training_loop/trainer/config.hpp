// How to train: everything about a run but the model and the data.
#pragma once

#include <cstdint>
#include <string>

namespace pop {

struct TrainingConfig {
  int64_t steps = 1000;
  int64_t batch = 32;               // sequences in each step
  std::string optimizer = "adamw";  // a name in optimizers.cpp
  double clip = 1;                  // the longest gradient allowed; 0 allows any

  // The learning rate climbs in a line to `lr`, then follows half a cosine down to lr *
  // final_lr_share.
  double lr = 1e-3;
  int64_t warmup_steps = 0;
  double final_lr_share = 1;   // 1 keeps it constant
  int64_t schedule_steps = 0;  // where the cosine ends; 0 means at the last step

  double weight_decay = 0.1;  // these four are AdamW's
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;

  double cooldown_share = 0;  // if above 0, no cosine: it falls in a line over this last share
};

// Far above any real use. They stop a damaged config or a slip of the finger before it costs time.
constexpr int64_t most_layers = 1024, largest_width = 1 << 16, longest_context = 1 << 20;

double learning_rate(const TrainingConfig& config, int64_t step);  // the first step is 0

}  // namespace pop
