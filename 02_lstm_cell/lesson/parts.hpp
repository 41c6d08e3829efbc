// The parts of stage 02's lesson, and its experiments.
#pragma once

#include <optional>
#include <string>

#include "02_lstm_cell/lesson/capitals.hpp"
#include "common/support/cli/lesson.hpp"

namespace pop::lstm_cell {

struct Options {
  int64_t n = 256;                      // of the square matmul
  LstmShape shape = {16, 64, 64, 128};  // of the layer that is timed
  TrainingConfig config;
  std::string text;         // for the trained layer to read; if empty, a random one
  std::optional<int> unit;  // the one that `steps` follows
};

void learn_to_remember(Lesson& lesson, const Options& options);
void show_steps(Lesson& lesson, const Options& options);
void compare_gradients(Lesson& lesson);
void show_profile(Lesson& lesson, const std::vector<Path>& paths, const LstmShape& shape);
void bench_lstm(Lesson& lesson);

void check_matmul(Lesson& lesson);            // the plain kernels, against the reference
void time_matmul(Lesson& lesson, int64_t n);  // those and the CPU, on matrices of n × n
void bench_matmul(Lesson& lesson);            // every version, in f32 and in bf16

}  // namespace pop::lstm_cell
