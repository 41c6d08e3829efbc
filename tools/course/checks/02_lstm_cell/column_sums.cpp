#include "02_lstm_cell/matmul.hpp"
#include "02_lstm_cell/versions.hpp"
#include "tools/course/harness/check.hpp"

void pop::course::specify(Check& check) {
  const auto summing = [](int64_t rows, int64_t columns, int64_t unused) {
    return [=](Trial& trial) {
      trial.sums_of(rows);
      const Tensor matrix = trial.input("matrix", {rows, columns + unused}).slice(1, 0, columns);
      trial.run(cpu::add_column_sums, gpu::add_column_sums, trial.updated("sums", {columns}),
                matrix);
    };
  };
  const int rows = check.odd(9, 21), columns = check.odd(70, 99);
  check.trial("4 rows of 64", summing(4, 64, 0));
  check.trial(concat(rows, " rows of ", columns), summing(rows, columns, 0));
  check.trial("the first 5 columns of a wider matrix", summing(3, 5, 4));
  check.timed("4,096 rows of 3,072", summing(4096, 3072, 0));
}
