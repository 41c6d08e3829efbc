#include <cmath>
#include <cstring>

#include "common/bf16.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void round_by_chance(Context&, Tensor x, Tensor noise);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor x, Tensor noise) {
    for (int64_t i = 0; i < x.count(); ++i) {
      float& value = x.floats()[i];
      if (std::isnan(value)) continue;
      uint32_t bits;
      std::memcpy(&bits, &value, sizeof bits);
      const bool away = bits % 65536 + noise.ints()[i] >= 65536;
      value = from_bf16(static_cast<uint16_t>(bits / 65536 + away));
    }
  };
  const int n = check.odd(600, 1000);
  const auto rounding = [&](const char* name, float low, float high, const char* advice) {
    check.trial(concat(n, name), [=](Trial& trial) {
      trial.advise(advice);
      trial.exactly();
      const Tensor x = trial.updated("x", {n}, low, high);
      trial.run(reference, exercise::round_by_chance, x, trial.ids("noise", {n}, 65536));
    });
  };
  rounding(" numbers from 1 to 2", 1, 2, "The noise decides, and not which neighbour is nearer.");
  rounding(" numbers from -4 to 4", -4, 4,
           "A negative number moves away from zero as its bits grow.");

  const auto special = [&](const char* name, const std::vector<uint32_t>& bits,
                           const std::vector<int>& noise, const char* advice) {
    check.trial(name, [=](Trial& trial) {
      trial.advise(advice);
      trial.exactly();
      std::vector<float> values(bits.size());
      std::memcpy(values.data(), bits.data(), bits.size() * sizeof(float));
      const Shape shape = {static_cast<int64_t>(bits.size())};
      const Tensor x = trial.updated("x", shape, values);
      trial.run(reference, exercise::round_by_chance, x, trial.ids("noise", shape, noise));
    });
  };
  special("sums of 65,535 and 65,536", {0x3f804000, 0x3f804000, 0x3fffffff, 0x3f800000},
          {0xbfff, 0xc000, 1, 0xffff}, "Only a sum of 65,536 or more rounds away from zero.");
  special("infinities and NaN", {0x3f801234, 0x7f800000, 0xff800000, 0x7fffffff},
          {7, 0xffff, 0xffff, 0x8000},
          "A GPU's NaN is 0x7fffffff. What does a carry make of that?");
}
