// From what --data names to sources of batches.
#pragma once

#include <optional>
#include <string>

#include "01_embedding/tokenizer.hpp"
#include "03_training_loop/batches.hpp"
#include "03_training_loop/data/corpus.hpp"

namespace pop {

struct DataRequest {
  int64_t length = 0;  // of a sequence
  uint64_t seed = 1;
  bool by_sentence = false;

  // If not, there is no `training`, and `validation` is the part that `split` names: "train",
  // "val", "test" or "all". If that is empty, it is the data's own val, or its test, or else all.
  bool hold_out = true;
  std::string split = {};
};

// The split that a request without `hold_out` is for. Throws InputError if there is no such test.
std::string split_to_score(const DataRequest& request, const std::string& data, bool has_val,
                           bool has_test);

struct Dataset {
  std::unique_ptr<BatchSource> training, validation;
  std::string split = "val";  // which `validation` is
  std::string description;    // "tinyshakespeare: 1,115,394 tokens, 111,540 of them held out"
  uint64_t fingerprint = 0;   // of the tokens, so that resuming on other data is noticed
  double unknown_share = 0;   // of the tokens, which the vocabulary lacks

  // Validation losses to hold a model against: from counting pairs, and the lowest possible.
  std::optional<double> baseline, floor;
};

// The story, or documents. Without a validation split, the end of their tokens is held out.
Dataset text_dataset(Corpus& corpus, const Tokenizer& tokenizer, const DataRequest& request);

// For a model whose vocabulary was learned from another text. Throws InputError past a third.
void expect_mostly_known(double unknown_share, const std::string& data);

}  // namespace pop
