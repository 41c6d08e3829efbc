// A whole token in one launch, with no barriers between its steps, as in stage 05's last rung. A
// Llama's matrices are stored with a row for each output, so the kernel reads the model's own.
#include "05_gpt_mini/fast/decode/token_decoder.cuh"
#include "05_gpt_mini/fast/decode/whole_token.cuh"
#include "06_llama/fast/decode/steps.cuh"
#include "06_llama/fast/fused_llama.hpp"

namespace pop::fast {
namespace {

template <class Element>
__global__ void __launch_bounds__(decode_threads) llama_token_kernel(LlamaDecode<Element> d) {
  whole_token(d, [] {});
}

template <class Element>
class LlamaDecoder : public TokenDecoder<Element, LlamaDecode<Element>> {
  using Base = TokenDecoder<Element, LlamaDecode<Element>>;

 public:
  LlamaDecoder(Context& context, const FusedLlama& model)
      : Base(context, std::make_unique<FusedLlama>(model.config), model.parameters,
             model.config.heads, model.config.heads / model.config.kv_heads,
             launch_together<LlamaDecode<Element>, llama_token_kernel<Element>>),
        rope_(model.config.rope) {
    std::vector<Tensor> norms_1, qkv_biases, head_norms, projection_biases, norms_2;
    for (int64_t layer = 0; layer < model.layers(); ++layer) {
      const JoinedWeights w = model.weights(layer, &Parameter::master);
      norms_1.push_back(w.norm_1);
      qkv_biases.insert(qkv_biases.end(), w.qkv_biases.begin(), w.qkv_biases.end());
      head_norms.insert(head_norms.end(), {w.head_norms.q, w.head_norms.k});
      projection_biases.push_back(w.projection_bias);
      norms_2.push_back(w.norm_2);
    }

    // All blocks are alike, so each lies equally far behind the one before.
    const JoinedWeights w = model.weights(0), next = model.weights(model.layers() > 1 ? 1 : 0);
    const unsigned stride = next.qkv.as<Element>() - w.qkv.as<Element>();
    const auto matvec = [&](Tensor weight, const float* bias, const float* norm) {
      const int outputs = weight.size(0), inputs = weight.size(1);
      return Matvec<Element>{weight.as<Element>(), bias, norm, nullptr, outputs, inputs, stride,
                             model.config.epsilon};
    };
    LlamaDecode<Element>& d = this->decode_;
    d.qkv = matvec(w.qkv, this->end_to_end(qkv_biases), this->end_to_end(norms_1));
    d.projection = matvec(w.projection, this->end_to_end(projection_biases), nullptr);
    d.up = matvec(w.gate_up, nullptr, this->end_to_end(norms_2));
    d.down = matvec(w.down, nullptr, nullptr);
    d.head = matvec(model.head().weight.slice(0, 0, model.config.vocabulary), nullptr,
                    model.last_norm().floats());
    d.tokens = model.embedding().as<Element>();
    d.head_norms = this->end_to_end(head_norms);
    this->make_mail();
  }

 private:
  void launch_at(int position, Tensor logits) override {
    const int64_t room = this->cache_.rows.size(2);
    if (!angles_ || angles_.size(0) < room) {  // the table grows with the cache
      angles_ = Buffer(this->context_, "RoPE's table", {room, this->decode_.head_size});
      rope_table(this->context_, angles_, rope_, {});
      this->decode_.angles = angles_.floats();
    }
    Base::launch_at(position, logits);
  }

  const RopeFrequencies rope_;
  Buffer angles_;
};

}  // namespace

std::unique_ptr<Decoder> llama_decoder_one_launch(Context& context, const FusedLlama& model) {
  if (context.type() == Type::bf16) return std::make_unique<LlamaDecoder<bf16>>(context, model);
  if (context.type() == Type::f16) return std::make_unique<LlamaDecoder<f16>>(context, model);
  return std::make_unique<LlamaDecoder<float>>(context, model);
}

std::unique_ptr<Decoder> llama_decoder_ahead(Context& context, const FusedLlama& model) {
  return ahead_of_host(llama_decoder_one_launch(context, model));
}

}  // namespace pop::fast
