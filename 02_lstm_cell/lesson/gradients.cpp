// How much of a gradient is left after it has gone back through many steps.
#include <cmath>

#include "02_lstm_cell/layer/lstm_layer.hpp"
#include "02_lstm_cell/lesson/parts.hpp"
#include "02_lstm_cell/matmul.hpp"

namespace pop::lstm_cell {
namespace {

constexpr LstmShape shape = {8, 65, 32, 32};

// The size of the gradient at the input `distance` steps before the last, over that at the last.
std::vector<double> by_distance(Tensor d_input) {
  std::vector<double> sizes;
  for (int64_t t = shape.steps - 1; t >= 0; --t) {
    double squares = 0;
    for (const double value : download(d_input.slice(1, t, 1))) squares += value * value;
    sizes.push_back(std::sqrt(squares));
  }
  const double last = sizes[0];
  for (double& size : sizes) size /= last;
  return sizes;
}

// [region plain]
// The plain recurrence h = tanh(x Wx + h Wh). It borrows the first gate's weights, with Wh scaled.
std::vector<double> through_plain(Context& host, const LstmValues& values, float scale) {
  const LstmLayer layer(host, values);
  const Tensor w_input = layer.split(layer.weights).input.slice(1, 0, shape.width);
  std::vector<float> scaled = download(layer.split(layer.weights).hidden.slice(1, 0, shape.width));
  for (float& weight : scaled) weight *= scale;
  const Tensor w_hidden = view(scaled).reshaped({shape.width, shape.width});
  const auto at_step = [](Tensor sequences, int64_t t) { return sequences.transposed(0, 1)[t]; };

  const Buffer hidden(host, "hidden states", {shape.steps + 1, shape.batch, shape.width});
  const int64_t count = shape.batch * shape.width;
  zero(hidden);
  for (int64_t t = 0; t < shape.steps; ++t) {
    matmul(host, hidden[t + 1], at_step(layer.input, t), w_input);
    matmul(host, hidden[t + 1], hidden[t], w_hidden, hidden[t + 1]);
    float* h = hidden[t + 1].floats();
    for (int64_t i = 0; i < count; ++i) h[i] = std::tanh(h[i]);
  }

  const Buffer d_sums(host, "d_sums", hidden[0].shape);
  const Buffer d_hidden =
      upload(host, download(at_step(layer.d_output, shape.steps - 1)), d_sums.shape);
  for (int64_t t = shape.steps - 1; t >= 0; --t) {
    const float *h = hidden[t + 1].floats(), *dh = d_hidden.floats();
    for (int64_t i = 0; i < count; ++i) d_sums.floats()[i] = dh[i] * (1 - h[i] * h[i]);
    matmul(host, at_step(layer.d_input, t), d_sums, w_input.transposed());
    matmul(host, d_hidden, d_sums, w_hidden.transposed());
  }
  return by_distance(layer.d_input);
}
// [endregion]

std::vector<double> through_lstm(Context& host, LstmValues values, float forget_bias) {
  set_forget_bias(values, forget_bias);
  LstmLayer layer(host, values);
  layer.forward();
  layer.backward();
  return by_distance(layer.d_input);
}

}  // namespace

void compare_gradients(Lesson& lesson) {
  Context& host = lesson.reference();
  LstmValues values = random_lstm_values(shape, host.seed());
  for (size_t i = 0; i < values.d_output.size(); ++i) {  // only the last step's output counts
    if (i / shape.width % shape.steps != shape.steps - 1) values.d_output[i] = 0;
  }

  std::vector<double> distances;
  for (int distance = 0; distance < shape.steps; ++distance) distances.push_back(distance);
  const std::vector<Series> curves = {
      {"plain", distances, through_plain(host, values, 1), Line::dashed},
      {"plain, Wh times 6", distances, through_plain(host, values, 6), Line::dashed},
      {"LSTM, forget bias 0", distances, through_lstm(host, values, 0)},
      {"LSTM, forget bias 1", distances, through_lstm(host, values, 1)},
      {"LSTM, forget bias 4", distances, through_lstm(host, values, 4)}};

  constexpr int shown[] = {1, 4, 16, 64};
  std::vector<std::vector<std::string>> rows = {{"steps back"}};
  for (const int distance : shown) rows[0].push_back(concat(distance));
  for (size_t i = 0; i < curves.size(); ++i) {
    rows.push_back({curves[i].name});
    for (const int distance : shown) rows.back().push_back(significant(curves[i].y[distance], 2));
    lesson.record(concat("gradients/", i, "/name"), curves[i].name);
    lesson.record(concat("gradients/", i, "/by_distance"), curves[i].y);
  }
  lesson.heading("What is left of the last step's gradient, in untrained layers");
  lesson.table(rows);
  lesson.show({"gradients", "Gradients back through time",
               "A straight line is the same factor at every step. Only a level one can teach a "
               "network about the distant past.",
               plot({"steps back"}, {"size, relative to the last step", true}, curves)});
}

}  // namespace pop::lstm_cell
