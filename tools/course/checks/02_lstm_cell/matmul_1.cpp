#include "tools/course/checks/02_lstm_cell/matmul_project.hpp"

void pop::course::specify(Check& check) {
  MatmulTrials trials(check, exercise::matmul_1::step);
  trials.add(2, 5, 3);
  trials.add(check.odd(35, 41), check.odd(5, 9), check.odd(65, 71));
  trials.add(32, 32, 32, [](Trial& trial, int64_t multiply_adds) {
    trial.at_most(Cost::sectors, 6 * multiply_adds / 32);  // a warp's load: 1 of a and 4 of b
    trial.advise("A warp is 32 threads with one threadIdx.y. Do they work along one row of out?");
  });
}
