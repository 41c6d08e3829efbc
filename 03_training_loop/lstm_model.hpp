// A language model from the parts that we have: an embedding, LSTM layers, and a head.
#pragma once

#include "02_lstm_cell/lstm.hpp"
#include "03_training_loop/model.hpp"

namespace pop {

struct LstmConfig {
  int64_t vocabulary;
  int64_t embedding_width;
  int64_t width;
  int64_t layers = 1;
};

class LstmModel : public Model {
 public:
  explicit LstmModel(const LstmConfig& config);

  const LstmConfig& config() const { return config_; }
  int64_t window() const override { return 0; }  // its state can sum up a text of any length
  Head head() const override;
  int64_t width() const override { return config_.width; }
  double flops_per_token(int64_t length) const override;

  void allocate(const Context& context, Arena& arena, const Workload& workload) override;
  Tensor forward(const Pass& pass) override;
  void backward(const Pass& pass, Tensor d_features) override;
  std::unique_ptr<Decoder> decoder(Context& context) override;

 private:
  class StateDecoder;

  struct Layer {
    const Parameter *input_weight, *hidden_weight, *bias;
    Tensor input = {}, d_input = {}, saved = {}, output = {};

    LstmWeights weights() const { return {input_weight->value, hidden_weight->value, bias->value}; }
    LstmWeights gradients() const {
      return {input_weight->gradient, hidden_weight->gradient, bias->gradient};
    }
  };

  LstmConfig config_;
  const Parameter *embedding_, *head_weight_, *head_bias_;
  std::vector<Layer> layers_;
};

}  // namespace pop
