#include "03_training_loop/lstm_model.hpp"

#include <algorithm>
#include <cmath>

#include "01_embedding/embedding.hpp"
#include "02_lstm_cell/linear.hpp"
#include "03_training_loop/sampler/decoder.hpp"

namespace pop {

// [region table]
LstmModel::LstmModel(const LstmConfig& config) : config_(config) {
  const int64_t vocabulary = config.vocabulary, width = config.width;
  const Initialiser small = Initialiser::uniform(1 / std::sqrt(static_cast<float>(width)));

  int64_t inputs = config.embedding_width;
  embedding_ =
      &parameters.add("embedding", {vocabulary, inputs}, Initialiser::normal(1), Decay::yes);
  for (int64_t l = 0; l < config.layers; ++l, inputs = width) {
    const std::string name = concat("lstm.", l, ".");
    layers_.push_back({&parameters.add(name + "input", {inputs, 4 * width}, small, Decay::yes),
                       &parameters.add(name + "hidden", {width, 4 * width}, small, Decay::yes),
                       &parameters.add(name + "bias", {4 * width}, small, Decay::no)});
  }
  const int64_t rows = padded_vocabulary(vocabulary);
  head_weight_ = &parameters.add("head.weight", {vocabulary, width}, small, Decay::yes, rows);
  head_bias_ = &parameters.add("head.bias", {vocabulary}, small, Decay::no, rows);
}
// [endregion]

// [region passes]
Tensor LstmModel::forward(const Pass& pass) {
  Context& context = pass.context;
  lookup(context, layers_.front().input, embedding_->value, pass.ids);
  for (const Layer& layer : layers_) {
    lstm(context, layer.output, layer.saved, layer.input, layer.weights());
  }
  return layers_.back().output;
}

void LstmModel::backward(const Pass& pass, Tensor d_features) {
  Context& context = pass.context;
  Tensor d_output = d_features;
  for (auto layer = layers_.rbegin(); layer != layers_.rend(); ++layer) {
    lstm_backward(context, layer->d_input, layer->gradients(), d_output, layer->saved, layer->input,
                  layer->weights());
    d_output = layer->d_input;
  }
  scatter_add(context, embedding_->gradient, d_output, pass.ids);
}
// [endregion]

Head LstmModel::head() const {
  return {config_.vocabulary, head_weight_->value, head_bias_->value, head_weight_->gradient,
          head_bias_->gradient};
}

void LstmModel::allocate(const Context& context, Arena& arena, const Workload& workload) {
  const auto activations = [&](const char* name, int64_t width) {
    return arena.allocate(name, {workload.sequences, workload.length, width}, context.type());
  };
  Tensor input = activations("the embedded tokens", config_.embedding_width);
  for (Layer& layer : layers_) {
    layer.input = input;
    layer.output = input = activations("an LSTM's output", config_.width);
    layer.d_input = layer.saved = {};
    if (!workload.training) continue;

    const LstmShape shape = {workload.sequences, workload.length, layer.input.size(2), width()};
    layer.d_input = activations("the gradient of an LSTM's input", shape.inputs);
    layer.saved =
        arena.allocate("an LSTM's gates", {lstm_saved_bytes(shape, context.type())}, Type::byte);
  }
}

// Each weight of a matmul costs a multiplication and an addition.
double LstmModel::flops_per_token(int64_t) const {
  double weights = head_weight_->shape.count();
  for (const Layer& layer : layers_) {
    weights += layer.input_weight->shape.count() + layer.hidden_weight->shape.count();
  }
  return 2 * weights;
}

// All that an LSTM remembers of a text is its state, so each new token costs the same.
class LstmModel::StateDecoder : public Decoder {
 public:
  StateDecoder(Context& context, const LstmModel& model)
      : context_(context), model_(model), arena_(context) {
    const Type type = context.type();
    ids_ = arena_.allocate("ids", {1, piece}, Type::i32);
    embedded_ = arena_.allocate("embedded ids", {1, piece, model.config_.embedding_width}, type);
    for (size_t l = 0; l < model.layers_.size(); ++l) {
      outputs_.push_back(arena_.allocate("an LSTM's output", {1, piece, model.width()}, type));
      states_.push_back({arena_.allocate("a hidden state", {1, model.width()}, type),
                         arena_.allocate("a cell", {1, model.width()})});
    }
    logits_ = arena_.allocate("logits", {1, model.head().weight.size(0)});
    StateDecoder::reset();
  }

  void reset() override {
    for (const LstmState& state : states_) zero(state.hidden), zero(state.cell);
  }

  Tensor feed(const std::vector<int>& ids) override {
    const Head head = model_.head();
    const Tensor all = view(ids);
    check_ids(all, head.vocabulary);
    Tensor last;
    for (int64_t first = 0; first < all.count(); first += piece) {
      last = read(all.slice(0, first, std::min(piece, all.count() - first)));
    }
    linear(context_, logits_, last, head.weight.transposed(), head.bias);
    return logits_.flat();
  }

 private:
  static constexpr int64_t piece = 64;  // tokens read at once

  Tensor read(Tensor ids) {  // returns the features of the last
    const auto used = [&](Tensor tensor) { return tensor.slice(1, 0, ids.count()); };
    copy(used(ids_), ids);
    Tensor input = used(embedded_);
    lookup(context_, input, model_.embedding_->value, used(ids_));
    for (size_t l = 0; l < states_.size(); ++l) {
      lstm(context_, used(outputs_[l]), {}, input, model_.layers_[l].weights(), states_[l]);
      input = used(outputs_[l]);
    }
    return input.slice(1, ids.count() - 1, 1);
  }

  Context& context_;
  const LstmModel& model_;
  Arena arena_;
  Tensor ids_, embedded_, logits_;
  std::vector<Tensor> outputs_;
  std::vector<LstmState> states_;
};

std::unique_ptr<Decoder> LstmModel::decoder(Context& context) {
  return std::make_unique<StateDecoder>(context, *this);
}

}  // namespace pop
