// The bookkeeping of any transformer: a table of what its layers write, and its place in a text.
#pragma once

#include "03_training_loop/model.hpp"

namespace pop {

// What the layers write: a table like that of the parameters, of [sequences, length, columns].
class Activations {
 public:
  enum Kind { values, gradients, statistics, of_attention };
  struct Entry {
    std::string name;
    int64_t columns;
    Kind kind;
    Tensor tensor;

    // Gradients, and what attention saves for each of its heads, get memory only in training.
    void allocate(const Context& context, Arena& arena, const Workload& workload);
  };

  const Tensor& add(std::string name, int64_t columns, Kind kind = values);
  Tensor operator[](const std::string& name) const;
  void allocate(const Context& context, Arena& arena, const Workload& workload);

  std::deque<Entry> table;
};

constexpr Initialiser all_zeros{Initialiser::Kind::constant, 0};
constexpr Initialiser all_ones{Initialiser::Kind::constant, 1};
inline const Parameter no_parameter{};  // its tensors are all left out

class KvCache;

class Transformer : public Model {
 public:
  virtual int64_t layers() const = 0;
  virtual int64_t kv_width() const = 0;  // of one token's keys in one layer, and of its values

  Activations activations;
  int dropout_sites = 0;     // each place that drops gets a number, and so masks of its own
  KvCache* cache = nullptr;  // only while sampling
};

}  // namespace pop
