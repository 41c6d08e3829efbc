#include "tools/course/checks/02_lstm_cell/matmul_project.hpp"

void pop::course::specify(Check& check) {
  MatmulTrials trials(check, exercise::matmul_5::step);
  const auto on_tensor_cores = [](Trial& trial, int64_t multiply_adds) {
    trial.at_least(Cost::tensor_multiply_adds, multiply_adds);
  };
  trials.add(16, 16, 32, on_tensor_cores);
  trials.add(144, 48, 160, on_tensor_cores);
}
