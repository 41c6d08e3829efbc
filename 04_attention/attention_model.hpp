// A language model with nothing but attention between its embedding and its head:
//
//   x = embedding[ids] + positions
//   for each layer:  x = x + attention(x · qkv) · projection
#pragma once

#include "03_training_loop/model.hpp"
#include "04_attention/attention.hpp"

namespace pop {

enum class Positions { learned, sinusoidal, none };

struct AttentionConfig {
  int64_t vocabulary;
  int64_t context;  // the most tokens that it can read
  int64_t width;
  int heads;
  int layers = 1;
  Positions positions = Positions::learned;
};

class AttentionModel : public Model {
 public:
  explicit AttentionModel(const AttentionConfig& config);

  int64_t window() const override { return config_.context; }
  Head head() const override;
  int64_t width() const override { return config_.width; }
  double flops_per_token(int64_t length) const override;

  void allocate(const Context& context, Arena& arena, const Workload& workload) override;
  Tensor forward(const Pass& pass) override;
  void backward(const Pass& pass, Tensor d_features) override;
  std::unique_ptr<Decoder> decoder(Context& context) override;

  // For the first sequence of the last forward pass: [1, heads, length, length].
  Buffer maps(int layer) const;

 private:
  class CacheDecoder;

  struct Layer {
    const Parameter *qkv_weight, *projection;
    Tensor input = {}, qkv = {}, saved = {}, mixed = {}, output = {};
  };

  void embed(Context& context, Tensor x, Tensor ids, Tensor waves, Offset offset) const;
  Tensor allocate_waves(Arena& arena) const;

  AttentionConfig config_;
  const Parameter *embedding_, *positions_ = nullptr, *head_;
  std::vector<Layer> layers_;
  Tensor waves_, d_mixed_, d_qkv_;
};

}  // namespace pop
