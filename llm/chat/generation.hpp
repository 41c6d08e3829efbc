// How a model's makers want its answers drawn: its generation_config.json. Where that is
// silent we draw by chance, because a small model's greedy answer often runs in a circle.
#pragma once

#include "03_training_loop/sampler/draw_token.hpp"
#include "common/support/cli/output.hpp"

namespace pop {

struct Generation {
  bool greedy = false;  // if so, `sampling` counts only once a flag asks for chance
  Sampling sampling = {0.7f, 50, 1};
  float repetition_penalty = 1;
  int64_t tokens = 2048;  // the most in one answer

  // Names the settings that would change an answer, and that we lack.
  static Generation read(Output& output, const std::string& folder);
};

// Makes every token of the text less likely, however often it occurs: a positive logit is divided
// by the penalty, and a negative one multiplied.
void penalise_repetition(Tensor logits, const std::vector<int>& text, float penalty);

}  // namespace pop
