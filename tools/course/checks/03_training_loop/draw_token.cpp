#include "03_training_loop/sampler/draw_token.hpp"
#include "03_training_loop/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto drawing = [](int vocabulary, Sampling sampling, int draws) {
    return [=](Trial& trial) {
      const Tensor tokens = trial.output("tokens", {draws}, Type::i32);
      const Tensor logits = trial.input("logits", {vocabulary}, -103, -100);
      const auto draw_each = [&](DrawToken* draw) {
        return [&, draw](Context& context) {
          for (int i = 0; i < draws; ++i)
            draw(context, tokens[i], logits, sampling, trial.random(i));
        };
      };
      trial.run(draw_each(cpu::draw_token), draw_each(gpu::draw_token));
    };
  };
  const int vocabulary = check.odd(70, 120);
  check.trial("64 logits at temperature 0", drawing(64, {0}, 1));
  check.trial(concat(vocabulary, " logits at temperature 0.3"), drawing(vocabulary, {0.3f}, 6));
  check.trial("top-k 5", drawing(vocabulary, {2, 5}, 2));
  check.trial("top-p 0.3", drawing(vocabulary, {0.6f, 0, 0.3f}, 3));
  check.timed("50,257 logits", drawing(50257, {0.8f}, 1));
}
