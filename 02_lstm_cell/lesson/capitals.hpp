// A task that needs memory: read the letters a to h, and after each one name the last capital.
//
//   text    C a d b b h A e g f
//   answer  C C C C C C A A A A
//
// The model is one LSTM layer and nothing else. Its first eight units stand for the eight letters,
// and the one with the largest hidden state is its answer.
#pragma once

#include <string>

#include "02_lstm_cell/layer/lstm_layer.hpp"
#include "common/random.hpp"

namespace pop::lstm_cell {

constexpr int letters = 8;
constexpr int inputs = letters + 1;  // which letter it is, and whether it is a capital
constexpr int width = 16;
constexpr int training_length = 32;

using Weights = std::vector<float>;  // as in LstmValues

// Starts with a capital. Each later letter is one with that chance.
std::string random_text(const Random& random, int length, float capitals);
void expect_readable(const std::string& text);  // throws InputError
std::string right_answers(const std::string& text);

// A layer that has read texts of one length, and its answer after each letter of one of them.
LstmLayer read_texts(Context& context, const Weights& weights,
                     const std::vector<std::string>& texts);
std::vector<std::string> answers(const LstmLayer& layer);

struct TrainingConfig {
  int steps = 2000;
  float lr = 4;           // at the first step; it falls evenly to 0
  float forget_bias = 1;  // at the start
};

struct Training {
  Weights before, after;
  std::vector<double> losses;
};

Training train(Context& context, const TrainingConfig& config);

}  // namespace pop::lstm_cell
