#include "tools/course/checks/02_lstm_cell/matmul_project.hpp"

void pop::course::specify(Check& check) {
  MatmulTrials trials(check, exercise::matmul_4::step);
  trials.add(144, 16, 32);
  trials.add(16, 16, 144);
  trials.add(128, 32, 128, [](Trial& trial, int64_t multiply_adds) {
    trial.at_most(Cost::loads, 2 * multiply_adds / 64 / 4);
    trial.at_most(Cost::shared_loads, multiply_adds / 10);
  });
}
