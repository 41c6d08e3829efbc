#include "01_embedding/versions.hpp"
#include "02_lstm_cell/versions.hpp"
#include "tools/course/harness/check.hpp"

namespace pop::exercise {
void table_backward(Context&, Tensor d_table, Tensor d_logits, Tensor hidden, Tensor d_embedded,
                    Tensor ids);
}

void pop::course::specify(Check& check) {
  const auto reference = [](Context& context, Tensor d_table, Tensor d_logits, Tensor hidden,
                            Tensor d_embedded, Tensor ids) {
    cpu::matmul(context, d_table, d_logits.transposed(), hidden, d_table);
    cpu::scatter_add(context, d_table, d_embedded, ids, 1);
  };
  const int tokens = check.odd(7, 11), words = check.odd(13, 19), width = check.odd(21, 29);
  const auto going_back = [=](float earlier) {
    return [=](Trial& trial) {
      trial.sums_of(tokens);
      const Tensor d_table = trial.updated("d_table", {words, width}, -earlier, earlier);
      const Tensor d_logits = trial.input("d_logits", {tokens, words});
      const Tensor hidden = trial.input("hidden", {tokens, width});
      const Tensor d_embedded = trial.input("d_embedded", {tokens, width});
      trial.run(reference, exercise::table_backward, d_table, d_logits, hidden, d_embedded,
                trial.ids("ids", {tokens}, words));
    };
  };
  check.trial("a d_table of zeros", going_back(0));
  check.trial("an earlier gradient in d_table", going_back(1));
}
