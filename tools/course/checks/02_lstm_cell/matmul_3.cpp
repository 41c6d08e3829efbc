#include "tools/course/checks/02_lstm_cell/matmul_project.hpp"

void pop::course::specify(Check& check) {
  MatmulTrials trials(check, exercise::matmul_3::step);
  trials.add(2, 5, 3);
  trials.add(check.odd(65, 71), check.odd(17, 23), check.odd(73, 79));
  trials.add(64, 32, 64, [](Trial& trial, int64_t multiply_adds) {
    trial.at_most(Cost::loads, 2 * multiply_adds / 32);
    trial.at_most(Cost::shared_loads, 6 * multiply_adds / 10);
  });
}
