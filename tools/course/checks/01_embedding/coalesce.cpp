#include "01_embedding/embedding.hpp"
#include "01_embedding/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void embed(Context&, Tensor out, Tensor words, Tensor places, Tensor ids);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context& context, Tensor out, Tensor words, Tensor places, Tensor ids) {
    cpu::lookup(context, out, words, ids);
    for (int64_t i = 0; i < out.count(); ++i) out.floats()[i] += places.floats()[i];
  };
  const auto embedding = [=](int64_t tokens, int64_t width) {
    return [=](Trial& trial) {
      if (width > 64) trial.at_most(Cost::sectors, 3 * tokens * width / 4);
      const Tensor words = trial.input("words", {500, width}),
                   ids = trial.ids("ids", {tokens}, 500);
      const Tensor places = trial.input("places", {tokens, width});
      trial.run(reference, exercise::embed, trial.output("out", {tokens, width}), words, places,
                ids);
    };
  };
  const int tokens = check.odd(35, 59), width = check.odd(161, 199);
  check.trial("3 tokens of width 5", embedding(3, 5));
  check.trial(concat(tokens, " tokens of width ", width), embedding(tokens, width));
  check.timed("16,384 tokens of width 768", embedding(16384, 768));
}
