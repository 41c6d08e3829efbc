// Skip-gram (Mikolov and others, 2013) learns a vector for each word from a game: tell a word's
// real neighbours in a text from words drawn at random. Words that keep the same company have to
// play it the same way, so they end up with similar vectors.
#pragma once

#include <vector>

#include "01_embedding/negative_sampling.hpp"
#include "common/buffer.hpp"
#include "common/random.hpp"

namespace pop {

struct SkipGramShape {
  int64_t vocabulary = 0;
  int64_t width = 32;
  int64_t batch = 128;  // examples in a step
  int64_t negatives = 5;
};

struct WordBatch {
  std::vector<int> centres;     // [batch]
  std::vector<int> candidates;  // [batch, 1 + negatives]: the real neighbour, then the negatives
};

// Where the examples come from: real neighbours from the text, negatives from an urn.
class WordExamples {
 public:
  // A word's neighbours are the `window` words on either side of it.
  WordExamples(const std::vector<int>& text, const SkipGramShape& shape, int64_t window,
               uint64_t seed);

  WordBatch batch(int64_t step) const;

 private:
  SkipGramShape shape_;
  int64_t window_;
  Random random_;
  std::vector<int> text_;  // with its commonest words thinned out
  std::vector<int> urn_;   // each id, as many times as it should be likely
};

class SkipGram {
 public:
  SkipGram(Context& context, const SkipGramShape& shape);

  // One step of gradient descent on the sum of the batch's losses.
  void step(const WordBatch& batch, float lr);
  double last_loss() const;  // per example

  // A word has one row for when it is the centre, and one for when it is a candidate.
  Tensor centre_table() const { return centre_table_; }
  Tensor candidate_table() const { return candidate_table_; }
  std::vector<float> word_vectors() const;  // [vocabulary, width]: the sum of the two

 private:
  Context& context_;
  SkipGramShape shape_;
  Arena arena_;
  Tensor centre_table_, candidate_table_, centre_ids_, candidate_ids_, losses_;
  WordRows vectors_, gradients_;
};

}  // namespace pop
