// From what --data names to sources of batches.
#pragma once

#include <optional>
#include <string>

#include "01_embedding/tokenizer.hpp"
#include "03_training_loop/trainer/batches.hpp"
#include "llm/data/corpus.hpp"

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

  // Validation losses to hold a model against: the bigram baseline, and the lowest possible.
  std::optional<double> baseline, floor;

  // Only for conversations: a few that were held out, up to their first answer; and, if the
  // tokenizer had no chat template, a copy with the one that was used.
  struct Question {
    std::string text;
    std::vector<int> prompt;
  };
  std::vector<Question> questions;
  std::unique_ptr<Tokenizer> tokenizer;
};

// A hash that tells data and tokenizers apart. It guards against mix-ups, not against forgery.
uint64_t fingerprint(const std::vector<int>& ids);
uint64_t fingerprint(std::string_view text);
uint64_t fingerprint(const Tokenizer& tokenizer);

// The story, or documents. Without a validation split, the end of their tokens is held out.
Dataset text_dataset(Corpus& corpus, const Tokenizer& tokenizer, const DataRequest& request);

// For a model whose vocabulary was learned from another text. Throws InputError past a third.
void expect_mostly_known(double unknown_share, const std::string& data);

// From what --data and --tokenizer name to a tokenizer and batches. This one has stage 01's
// tokenizers, and reads the story or documents.
class DataPipeline {
 public:
  virtual ~DataPipeline() = default;

  virtual void add_flags(Flags& /*flags*/, bool /*reads_text*/ = true) {}
  virtual std::vector<std::string> tokenizers() const { return {"char", "word"}; }
  virtual std::unique_ptr<Tokenizer> make_tokenizer(const std::string& kind, int64_t vocab_size,
                                                    Corpus& corpus) const;
  virtual std::unique_ptr<Tokenizer> open_tokenizer(const std::string& folder) const {
    return load_vocabulary(folder);
  }
  virtual Dataset open_data(Corpus& corpus, const Tokenizer& tokenizer,
                            const DataRequest& request) const {
    return text_dataset(corpus, tokenizer, request);
  }

  // Whether the data is ids already, so that no tokenizer is learned from it.
  virtual bool holds_tokens(const Corpus&) const { return false; }

  // For `train --plan`, which reads no data: the vocabulary of a tokenizer whose size is fixed.
  virtual std::optional<int64_t> fixed_vocabulary(const std::string& /*kind*/) const { return {}; }

  bool allow_special = false;
};

// With stage 05's byte pairs as well, and shards.
std::unique_ptr<DataPipeline> byte_pair_pipeline();

}  // namespace pop
