#include <cmath>

#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void row_sizes(Context&, Tensor out, Tensor x);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context&, Tensor out, Tensor x) {
    for (int64_t row = 0; row < x.size(0); ++row) {
      double sum = 0;
      for (const double value : download(x[row])) sum += value * value;
      out.floats()[row] = static_cast<float>(std::sqrt(sum / static_cast<double>(x.size(1))));
    }
  };
  const int64_t rows = check.odd(5, 7), width = check.odd(701, 801);
  const auto measuring = [&](int largest, const char* advice) {
    check.trial(concat(rows, " rows of ", width, " numbers up to ", largest), [=](Trial& trial) {
      trial.advise(advice);
      trial.sums_of(width);
      const auto limit = static_cast<float>(largest);
      const Tensor x = trial.input("x", {rows, width}, Type::f16, -limit, limit);
      trial.run(reference, exercise::row_sizes, trial.output("out", {rows}), x);
    });
  };
  measuring(1, "Or is the sum rounded after every term? fp16 keeps only 11 bits of it.");
  measuring(400, "The largest number in fp16 is 65,504.");
}
