#include <algorithm>
#include <cmath>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void to_four_bits(Context&, Tensor words, Tensor scales, Tensor weights);
}

// No weight lies halfway between two steps, where the order of the arithmetic would decide. Group
// number `silent` is all zeros.
inline std::vector<float> weights_near_steps(pop::Random random, int64_t groups, int64_t silent) {
  std::vector<float> weights = random.stream(0).uniforms(groups * 64, -0.4f, 0.4f);
  const std::vector<int> steps = random.stream(1).integers(groups * 64, 13);
  const std::vector<int> peaks = random.stream(2).integers(groups, 64);
  const std::vector<float> scales = random.stream(3).uniforms(groups, 0.01f, 1);
  for (int64_t i = 0; i < groups * 64; ++i) {
    const int64_t group = i / 64;
    const float peak = group % 2 == 0 ? 7 : -7;
    weights[i] = i % 64 == peaks[group] ? peak : weights[i] + steps[i] - 6;
    weights[i] *= group == silent ? 0 : scales[group];
  }
  return weights;
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor words, Tensor scales, Tensor weights) {
    zero(words);
    for (int64_t group = 0; group < scales.count(); ++group) {
      const float* w = weights[group].floats();
      const auto [least, most] = std::minmax_element(w, w + 64);
      const float scale = scales.floats()[group] = std::max(-*least, *most) / 7;
      for (int i = 0; i < 64; ++i) {
        const auto stored = static_cast<unsigned>(8 + (scale > 0 ? std::lround(w[i] / scale) : 0));
        words[group].as<unsigned>()[i / 8] |= stored << 4 * (i % 8);
      }
    }
  };
  const auto rounding = [=](int64_t groups, int64_t silent) {
    return [=](Trial& trial) {
      const Tensor scales = trial.output("scales", {groups});
      const Tensor weights =
          trial.input("weights", {groups, 64}, weights_near_steps(trial.random(), groups, silent));
      const Buffer words(trial.context(), "words", {groups, 8}, Type::i32);
      poison(words);
      trial.run(reference, exercise::to_four_bits, Tensor(words), scales, weights);

      std::vector<int> q;  // a whole word would not show which of its numbers is wrong
      for (const unsigned word : download_ints(words)) {
        for (int j = 0; j < 8; ++j) q.push_back(static_cast<int>(word >> 4 * j & 15) - 8);
      }
      trial.result("q", q);
    };
  };
  const int groups = check.odd(17, 23);
  check.trial("4 groups", rounding(4, -1));
  check.trial(concat(groups, " groups"), rounding(groups, -1));
  check.trial("3 groups, of which the second is all zeros", rounding(3, 1));
}
