#include "tools/course/checks/02_lstm_cell/matmul_project.hpp"

void pop::course::specify(Check& check) {
  MatmulTrials trials(check, exercise::matmul_6::step);
  trials.add(16, 16, 32);
  trials.add(144, 48, 160);
  trials.add(128, 128, 128, [](Trial& trial, int64_t multiply_adds) {
    trial.at_least(Cost::tensor_multiply_adds, multiply_adds);
    trial.at_least(Cost::cp_async_bytes, 2 * 2 * 128 * 128);
    trial.at_least(Cost::overlapped_multiply_adds, multiply_adds / 2);
  });
}
