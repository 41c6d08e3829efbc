// Where training examples come from. A source is a numbered list of sequences, and the batch of
// step s is the sequences from s * batch on. So a run's place in its data is just its step, and it
// does not matter how a batch is split.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace pop {

class BatchSource {
 public:
  virtual ~BatchSource() = default;
  virtual int64_t length() const = 0;  // of every sequence, padding included

  // How many sequences make one pass over the data. Evaluation reads just those. Training reads on,
  // so a source for training takes any index.
  virtual int64_t sequences() const = 0;

  // Writes `length` ids, and for each the token to predict after reading it, or `masked`. The same
  // index always gives the same sequence.
  virtual void read(int* ids, int* targets, int64_t index) const = 0;
};

// For training: stretches of a text that start at random places.
std::unique_ptr<BatchSource> random_windows(std::vector<int> text, int64_t length, uint64_t seed);

// For evaluation: a text cut into pieces, so that every token but the first is a target once.
std::unique_ptr<BatchSource> consecutive_windows(std::vector<int> text, int64_t length);

// Each example is a sequence of its own, padded to `length`; it has one id more at most. Its first
// `given` tokens are only read, and the rest are predicted. Every pass is in the same order.
struct Example {
  std::vector<int> ids;
  int64_t given = 1;
};
std::unique_ptr<BatchSource> padded_examples(std::vector<Example> examples,
                                             int64_t length = 0);  // 0: the longest's

// Consecutive sequences of a source, on the host. Those from `end` on are all padding.
struct Batch {
  std::vector<int> ids, targets;  // [sequences, length]
  int64_t counted = 0;            // targets that are not masked
};
Batch read_batch(const BatchSource& source, int64_t vocabulary, int64_t first, int64_t sequences,
                 int64_t end = INT64_MAX);

}  // namespace pop
