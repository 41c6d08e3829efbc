// GPT-2 (Radford and others, 2019): token and position embeddings, a stack of blocks that each add
// attention and then an MLP to the residual stream, a last norm, and a head that shares its weights
// with the token embedding.
#pragma once

#include "03_training_loop/model.hpp"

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

// What the layers write: a table like that of the parameters, of [sequences, length, columns].
class Activations {
 public:
  enum Kind { values, gradients, statistics, of_attention };
  const Tensor& add(std::string name, int64_t columns, Kind kind = values);
  Tensor operator[](const std::string& name) const;
  void allocate(const Context& context, Arena& arena, const Workload& workload);

 private:
  std::deque<std::tuple<std::string, int64_t, Kind, Tensor>> table_;
};

class KvCache;

// What all forms of the model share. The textbook's is in gpt.cpp, and a fused one in fast/.
class Gpt : public Model {
 public:
  explicit Gpt(const GptConfig& config);  // throws InputError for sizes that cannot work
  void allocate(const Context& context, Arena& arena, const Workload& workload) override;
  int64_t width() const override { return config.width; }
  int64_t window() const override { return config.positions; }
  double flops_per_token(int64_t length) const override;

  const GptConfig config;
  Activations activations;
  int dropout_sites = 0;     // each place that drops gets a number, and so masks of its own
  KvCache* cache = nullptr;  // only while sampling
};

std::unique_ptr<Gpt> textbook_gpt(const GptConfig& config);

}  // namespace pop
