// What the trainer needs from a language model. A model turns each token into a vector of features
// that sums up the text so far. Its head, one linear layer, turns those into scores for the next.
#pragma once

#include <deque>

#include "03_training_loop/loss.hpp"

namespace pop {

struct Initialiser {
  enum class Kind { constant, uniform, normal } kind;
  float scale;

  static Initialiser constant(float value) { return {Kind::constant, value}; }
  static Initialiser uniform(float limit) { return {Kind::uniform, limit}; }  // within ±limit
  static Initialiser normal(float deviation) { return {Kind::normal, deviation}; }
};

enum class Decay { no, yes };  // whether weight decay pulls it towards zero

// [region parameters]
struct Parameter {
  std::string name;
  Shape shape;
  Initialiser initialiser;
  Decay decay;
  Shape padded_shape;  // in memory it may have more rows, which stay zero
  int64_t offset = 0;  // in the flat buffers
  Tensor value;        // what the model computes with: of the type context.type()
  Tensor master;       // f32, what the optimiser updates; in fp32, the same memory as `value`
  Tensor gradient;     // f32; the backward pass adds to it

  Tensor stored(Tensor flat) const;  // its part of any flat buffer, without the padding
};

// One table, laid out in flat buffers. So an optimiser needs to know nothing else of the model.
class Parameters {
 public:
  const Parameter& add(std::string name, Shape shape, Initialiser initialiser, Decay decay,
                       int64_t padded_rows = 0);
  const Parameter& operator[](const std::string& name) const;
  const std::deque<Parameter>& table() const { return table_; }
  int64_t count() const;  // of numbers to learn

  void allocate(const Context& context, Arena& arena, bool with_gradients);  // filled with zeros
  void share(const Parameters& other);  // or takes the memory of an equal table
  void initialise(uint64_t seed);
  void publish() { copy(values, masters); }  // after `masters` were written

  Tensor values, masters, gradients;
  int64_t decaying = 0;  // the entries that decay come first, and end here

 private:
  std::deque<Parameter> table_;
};
// [endregion]

// Matmuls like sizes that are multiples of a large power of two: 50,257 becomes 50,304.
inline int64_t padded_vocabulary(int64_t vocabulary) { return (vocabulary + 127) / 128 * 128; }

struct Workload {  // the size of the passes that a model should make room for
  int64_t sequences = 1, length = 1;
  bool training = false;  // if not, no backward pass follows
};

struct Pass {  // one trip through the model
  Context& context;
  Tensor ids;                  // i32 [sequences, length]
  bool training = false;       // turns dropout on. The next two say which masks it draws
  Tensor step = {};            // i32 [1]: how many steps came before
  int64_t first_sequence = 0;  // where ids[0] stands in the step's whole batch
};

class Decoder;

// [region model]
class Model {
 public:
  Model() = default;  // a constructor only fills the table: a model has no memory at first
  Model(const Model&) = delete;
  virtual ~Model() = default;

  Parameters parameters;
  virtual void allocate(const Context& context, Arena& arena, const Workload& workload) = 0;

  virtual Tensor forward(const Pass& pass) = 0;  // returns [sequences, length, width]
  virtual Head head() const = 0;
  virtual void backward(const Pass& pass, Tensor d_features) = 0;  // may overwrite d_features
  virtual std::unique_ptr<Decoder> decoder(Context& context) = 0;  // for sampling

  virtual int64_t width() const = 0;   // of the features
  virtual int64_t window() const = 0;  // the most tokens it can read at once; 0 is no limit
  virtual double flops_per_token(int64_t length) const = 0;          // of a forward pass
  virtual int64_t scratch_bytes(const Context&) const { return 0; }  // the most that it borrows
};
// [endregion]

}  // namespace pop
