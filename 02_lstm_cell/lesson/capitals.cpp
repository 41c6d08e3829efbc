#include "02_lstm_cell/lesson/capitals.hpp"

#include <algorithm>
#include <cmath>

namespace pop::lstm_cell {
namespace {

constexpr int batch = 32;
constexpr float lit = 0.7f;  // the hidden state of the right unit; 1 would be out of its reach

bool is_capital(char letter) { return letter >= 'A' && letter < 'A' + letters; }
bool is_small(char letter) { return letter >= 'a' && letter < 'a' + letters; }
int number_of(char letter) { return letter - (is_capital(letter) ? 'A' : 'a'); }

std::vector<float> encode(const std::string& text) {
  std::vector<float> input(text.size() * inputs);
  for (size_t t = 0; t < text.size(); ++t) {
    input[t * inputs + number_of(text[t])] = 1;
    input[t * inputs + letters] = is_capital(text[t]);
  }
  return input;
}

void fill(Tensor tensor, const std::vector<float>& values) {
  copy(tensor, upload(Context(), values, tensor.shape, tensor.type));
}

// [region loss]
// The mean over all steps of half the squared distance from the wanted hidden state: high in the
// right letter's unit, 0 in the other seven. Leaves its gradient in layer.d_output.
double squared_error(const LstmLayer& layer, const std::string& right) {
  const std::vector<float> hidden = download(layer.output);
  std::vector<float> d_hidden(hidden.size());
  double loss = 0;
  for (size_t t = 0; t < right.size(); ++t) {
    for (int unit = 0; unit < letters; ++unit) {
      const float wanted = unit == number_of(right[t]) ? lit : 0;
      const float miss = hidden[t * width + unit] - wanted;
      loss += miss * miss / 2 / right.size();
      d_hidden[t * width + unit] = miss / right.size();
    }
  }
  fill(layer.d_output, d_hidden);
  return loss;
}
// [endregion]

}  // namespace

std::string random_text(const Random& random, int length, float capitals) {
  std::string text;
  for (int t = 0; t < length; ++t) {
    const bool capital = t == 0 || random.uniform(2 * t) < capitals;
    text += static_cast<char>((capital ? 'A' : 'a') + random.below(2 * t + 1, letters));
  }
  return text;
}

void expect_readable(const std::string& text) {
  constexpr size_t longest = 1000;
  for (size_t t = 0; t < text.size(); ++t) {
    if (is_capital(text[t]) || (t > 0 && is_small(text[t]))) continue;
    throw InputError("--text: character ", t + 1, " is not one of ",
                     t > 0 ? "a to h or A to H" : "the capitals A to H", "; try CadbbhAegf");
  }
  if (text.size() > longest) {
    throw InputError("--text has ", text.size(), " letters; give at most ", longest);
  }
}

std::string right_answers(const std::string& text) {
  std::string right = text;
  for (size_t t = 1; t < text.size(); ++t) right[t] = is_capital(text[t]) ? text[t] : right[t - 1];
  return right;
}

LstmLayer read_texts(Context& context, const Weights& weights,
                     const std::vector<std::string>& texts) {
  std::string all;
  for (const std::string& text : texts) all += text;
  const LstmShape shape{static_cast<int64_t>(texts.size()), static_cast<int64_t>(texts[0].size()),
                        inputs, width};
  LstmLayer layer(context, {shape, weights, encode(all), std::vector<float>(all.size() * width)});
  layer.forward();
  return layer;
}

std::vector<std::string> answers(const LstmLayer& layer) {
  const std::vector<float> hidden = download(layer.output);
  std::vector<std::string> texts(layer.shape.batch);
  const float* units = hidden.data();
  for (std::string& text : texts) {
    for (int64_t t = 0; t < layer.shape.steps; ++t, units += width) {
      text += static_cast<char>('A' + (std::max_element(units, units + letters) - units));
    }
  }
  return texts;
}

Training train(Context& context, const TrainingConfig& config) {
  LstmValues values = random_lstm_values({batch, training_length, inputs, width}, context.seed());
  set_forget_bias(values, config.forget_bias);
  LstmLayer layer(context, values);
  Training training{values.weights, values.weights, {}};
  Weights& weights = training.after;

  // [region train]
  for (int step = 0; step < config.steps; ++step) {
    const Random random = Random(context.seed()).stream("training").stream(step);
    std::string texts;  // new ones at every step, each starting with a capital
    for (int i = 0; i < batch; ++i) texts += random_text(random.stream(i), training_length, 0.1f);
    fill(layer.input, encode(texts));

    layer.forward();
    training.losses.push_back(squared_error(layer, right_answers(texts)));
    if (std::isnan(training.losses.back())) {
      throw std::runtime_error(concat("the loss is NaN at step ", step + 1, ": lower --lr"));
    }
    zero(layer.d_weights);
    layer.backward();

    const std::vector<float> d_weights = download(layer.d_weights);
    const float lr = config.lr * (config.steps - step) / config.steps;
    for (size_t i = 0; i < weights.size(); ++i) weights[i] -= lr * d_weights[i];
    fill(layer.weights, weights);
  }
  // [endregion]
  return training;
}

}  // namespace pop::lstm_cell
