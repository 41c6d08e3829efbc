// LoRA (Hu and others, 2021) tunes a model and leaves its weights as they are. Beside a frozen
// weight W, it learns an update B A, the product of two thin matrices:
//
//   low = in Aᵀ                  W  [outputs, inputs]
//   out = in Wᵀ + low Bᵀ         A  [rank, inputs]      B  [outputs, rank]
//
// B starts at zero, so the first step sees the model as it was.
#pragma once

#include <cmath>
#include <functional>
#include <optional>

#include "05_gpt_mini/gpt.hpp"

namespace pop {

// [region lora]
struct LoraLayer {
  Transformer& model;
  std::string name;
  int64_t inputs, outputs, rank;
  Initialiser start = Initialiser::uniform(1 / std::sqrt(1.0f * inputs));
  const Parameter& a =
      model.parameters.add(name + ".lora_A.weight", {rank, inputs}, start, Decay::yes);
  const Parameter& b =
      model.parameters.add(name + ".lora_B.weight", {outputs, rank}, all_zeros, Decay::yes);
  const Tensor& low = model.activations.add(name, rank);
  const Tensor& d_low = model.activations.add(name, rank, Activations::gradients);

  void operator()(const Pass& pass, Tensor out, Tensor in) {  // adds to out
    linear(pass.context, low, in, a.value.transposed());
    matmul(pass.context, out.matrix(), low.matrix(), b.value.transposed(), out.matrix());
  }

  //   d_low = d_out B      d_B += d_outᵀ low      d_A += d_lowᵀ in      d_in += d_low A
  void backward(const Pass& pass, Tensor d_in, Tensor d_out, Tensor in) {
    matmul(pass.context, d_low.matrix(), d_out.matrix(), b.value);
    matmul(pass.context, b.gradient, d_out.matrix().transposed(), low.matrix(), b.gradient);
    matmul(pass.context, a.gradient, d_low.matrix().transposed(), in.matrix(), a.gradient);
    matmul(pass.context, d_in.matrix(), d_low.matrix(), a.value, d_in.matrix());
  }
};
// [endregion]

// [region tunable]
// A linear layer that may have an update beside it. A frozen weight has no gradient, so its layer's
// backward pass is one matmul and not two.
struct TunableLinear : LinearLayer {
  std::optional<LoraLayer> lora = {};
  std::function<void(Context&, Tensor out, Tensor in)> stand_in = {};  // for weights in 8 bits

  void add_lora(int64_t rank) {  // under the name that Hugging Face's PEFT gives it
    lora.emplace(LoraLayer{model, "base_model.model." + name, inputs, outputs, rank});
  }
  Tensor operator()(const Pass& pass, Tensor x) {
    if (stand_in) {
      stand_in(pass.context, out, x);
    } else {
      LinearLayer::operator()(pass, x);
    }
    if (lora) (*lora)(pass, out, x);
    return out;
  }
  Tensor backward(const Pass& pass, Tensor d_out) {
    LinearLayer::backward(pass, d_out);
    if (lora) lora->backward(pass, d_in, d_out, in);
    return d_in;
  }
};
// [endregion]

}  // namespace pop
