// GPT-2 (Radford and others, 2019): token and position embeddings, a stack of blocks that each add
// attention and then an MLP to the residual stream, a last norm, and a head that shares its weights
// with the token embedding.
#pragma once

#include "05_gpt_mini/residual.hpp"
#include "05_gpt_mini/transformer/transformer.hpp"

namespace pop {

struct DropoutRates {
  float embedding = 0, attention = 0, residual = 0;
};

struct GptConfig {
  int64_t vocabulary = 0;
  int64_t positions = 0;  // the longest text that it can read at once
  int64_t layers = 0, heads = 0;
  int64_t width = 0;  // of the residual stream; the heads share it equally
  int64_t inner = 0;  // of the MLP: 4 * width in GPT-2
  DropoutRates dropout = {};
};

// What all forms of the model share. The textbook's is in gpt.cpp, and a fused one in fast/.
class Gpt : public Transformer {
 public:
  explicit Gpt(const GptConfig& config);  // throws InputError for sizes that cannot work
  void allocate(const Context& context, Arena& arena, const Workload& workload) override;
  int64_t width() const override { return config.width; }
  int64_t window() const override { return config.positions; }
  int64_t layers() const override { return config.layers; }
  int64_t kv_width() const override { return config.width; }
  double flops_per_token(int64_t length) const override;

  const GptConfig config;
};

std::unique_ptr<Gpt> textbook_gpt(const GptConfig& config);

// Two layers serve the next stage's model too. The others are in gpt.cpp.
// [region linear]
struct LinearLayer {
  Transformer& model;
  std::string name;
  int64_t inputs, outputs;
  Initialiser start;
  bool biased = true;
  bool transposed = false;  // whether the weight is stored as [outputs, inputs]
  Shape shape = transposed ? Shape{outputs, inputs} : Shape{inputs, outputs};
  const Parameter& weight = model.parameters.add(name + ".weight", shape, start, Decay::yes);
  const Parameter& bias =
      biased ? model.parameters.add(name + ".bias", {outputs}, all_zeros, Decay::no) : no_parameter;
  const Tensor& out = model.activations.add(name, outputs);
  const Tensor& d_in = model.activations.add(name, inputs, Activations::gradients);
  Tensor in = {};  // remembered for backward

  Tensor matrix(Tensor stored) const { return transposed ? stored.transposed() : stored; }
  Tensor operator()(const Pass& pass, Tensor x) {
    in = x;
    linear(pass.context, out, in, matrix(weight.value), bias.value);
    return out;
  }
  Tensor backward(const Pass& pass, Tensor d_out) {
    linear_backward(pass.context, d_in, matrix(weight.gradient), bias.gradient, d_out, in,
                    matrix(weight.value));
    return d_in;
  }
};
// [endregion]

inline Dropout dropout_in(const Pass& pass, float rate, int site) {
  if (!pass.training) return {};
  return {rate, pass.context.seed(), pass.step.ints(), site, pass.first_sequence};
}

// x + dropout(branch). The gradient of x passes through unchanged; backward gives the branch's.
struct AddLayer {
  Transformer& model;
  float rate;
  std::string name = "the stream";
  int site = model.dropout_sites++;
  const Tensor& out = model.activations.add(name, model.width());
  const Tensor& d_branch = model.activations.add(name, model.width(), Activations::gradients);

  Tensor operator()(const Pass& pass, Tensor x, Tensor branch) {
    dropout_add(pass.context, out, x, branch, {}, dropout_in(pass, rate, site));
    return out;
  }
  Tensor backward(const Pass& pass, Tensor d_x) {
    dropout_add(pass.context, d_branch, {}, d_x, {}, dropout_in(pass, rate, site));
    return d_branch;
  }
};

}  // namespace pop
