#include "tools/course/checks/02_lstm_cell/matmul_project.hpp"

void pop::course::specify(Check& check) {
  MatmulTrials trials(check, exercise::matmul_2::step);
  trials.add(2, 5, 3);
  trials.add(check.odd(33, 39), check.odd(33, 39), check.odd(41, 47));
  trials.add(32, 32, 32, [](Trial& trial, int64_t multiply_adds) {
    trial.at_most(Cost::loads, 2 * multiply_adds / 16);  // with tiles of 16
  });
}
