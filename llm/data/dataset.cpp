#include "llm/data/dataset.hpp"

#include <algorithm>
#include <utility>

#include "01_embedding/story.hpp"
#include "03_training_loop/loss.hpp"
#include "03_training_loop/trainer/evaluate.hpp"
#include "common/random.hpp"

namespace pop {
namespace {

using Ids = std::vector<int>;

uint64_t absorb(uint64_t hash, uint64_t value) { return Random(hash).bits(value); }

Ids joined(Ids first, const Ids& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Each line that has something in it, after an end-of-text id as its cue to begin.
std::vector<Ids> lines(const Ids& ids, int end_of_text) {
  std::vector<Ids> lines = {{end_of_text}};
  for (const int id : ids) {
    if (id == end_of_text && lines.back().size() == 1) continue;
    lines.back().push_back(id);
    if (id == end_of_text) lines.push_back({end_of_text});
  }
  if (lines.size() > 1 && lines.back().size() == 1) lines.pop_back();
  return lines;
}

// A sentence that is too long for one sequence becomes several.
std::unique_ptr<BatchSource> padded(const std::vector<Ids>& sentences, int64_t length) {
  std::vector<Example> examples;
  for (const Ids& sentence : sentences) {
    const int64_t size = sentence.size();
    for (int64_t first = 0; first + 1 < size; first += length) {
      const int64_t end = std::min(size, first + length + 1);
      examples.push_back({{sentence.begin() + first, sentence.begin() + end}});
    }
  }
  if (examples.empty()) throw InputError("a part of the text has nothing but empty lines");
  return padded_examples(std::move(examples), length);
}

// "Something that I do not know" is an easy guess where that is common, and would flatter a model.
class KnownTargets : public BatchSource {
 public:
  KnownTargets(std::unique_ptr<BatchSource> all, int unknown)
      : all_(std::move(all)), unknown_(unknown) {}
  int64_t length() const override { return all_->length(); }
  int64_t sequences() const override { return all_->sequences(); }
  void read(int* ids, int* targets, int64_t index) const override {
    all_->read(ids, targets, index);
    std::replace(targets, targets + length(), unknown_, masked);
  }

 private:
  std::unique_ptr<BatchSource> all_;
  int unknown_;
};

void expect_enough(const std::string& what, int64_t tokens, int64_t needed,
                   const std::string& why = "") {
  if (tokens >= needed) return;
  throw InputError(what, " has ", with_commas(tokens), " tokens, and at least ",
                   with_commas(needed), " are needed", why);
}

struct Parts {
  Ids training, validation;
};

// `window` is the fewest tokens that the training part may have.
Parts hold_out(Corpus& corpus, const Tokenizer& tokenizer, bool story, int64_t window) {
  const std::string why = window > 0 ? concat(" for a --context of ", window - 1) : "";
  const std::string training_split = concat("the training split of ", corpus.name());
  Parts parts;
  parts.training = story ? story_split(Split::train) : corpus.encode(Split::train, tokenizer);
  const int64_t tokens = parts.training.size();
  if (story || corpus.has(Split::val)) {
    expect_enough(training_split, tokens, std::max<int64_t>(window, 2), why);
    parts.validation = story ? story_split(Split::val) : corpus.encode(Split::val, tokenizer);
    return parts;
  }

  // Nine tenths must fill one window, and the last tenth must have two tokens.
  expect_enough(corpus.name(), tokens, std::max<int64_t>((window * 10 + 8) / 9, 11),
                why + " with a tenth held out for validation");
  const int64_t cut =
      corpus.options().version == 1 ? tokens * 9 / 10 : tokens - tokens_to_hold_out(tokens);
  parts.validation.assign(parts.training.begin() + cut, parts.training.end());
  parts.training.resize(cut);
  return parts;
}

// `validation` is the split. The training part comes with it only where it had to be read anyway.
Parts to_score(Corpus& corpus, const Tokenizer& tokenizer, bool story, const std::string& split) {
  const auto encode = [&](Split which) { return corpus.encode(which, tokenizer); };
  if (split == "all" && story)
    return {{}, joined(story_split(Split::train), story_split(Split::val))};
  if (split == "all") return {{}, corpus.encode_all(tokenizer)};
  if (split == "test") return {{}, encode(Split::test)};
  if (corpus.has(Split::val)) return {{}, encode(split == "val" ? Split::val : Split::train)};
  Parts parts = hold_out(corpus, tokenizer, story, 0);
  return split == "val" ? std::move(parts) : Parts{{}, std::move(parts.training)};
}

void describe(Dataset& dataset, Corpus& corpus, const Tokenizer& tokenizer, const Parts& parts) {
  const auto& [training, validation] = parts;
  const int64_t tokens = training.size() + validation.size();
  std::string& text = dataset.description;
  text = concat(corpus.name(), corpus.is_story() ? " (synthetic)" : "", ": ");
  if (corpus.documents() > 1) text += concat(with_commas(corpus.documents()), " documents, ");
  text += concat(with_commas(tokens), " tokens");
  if (!training.empty()) text += concat(", ", with_commas(validation.size()), " of them held out");

  const int unknown_id = tokenizer.unknown_id();
  const int64_t unknown = std::count(training.begin(), training.end(), unknown_id) +
                          std::count(validation.begin(), validation.end(), unknown_id);
  dataset.unknown_share = 1.0 * unknown / tokens;
  if (unknown == 0) return;
  text += concat("; ", with_commas(unknown), " (", significant(100 * dataset.unknown_share, 2),
                 "%) are not in the vocabulary, and are not scored");
  if (std::any_of(validation.begin() + 1, validation.end(),
                  [&](int id) { return id != unknown_id; })) {
    return;
  }
  expect_mostly_known(dataset.unknown_share, corpus.name());
  throw InputError("the held-out part of ", corpus.name(), " has no token that is in the ",
                   "vocabulary, so there is nothing to score. Use more text, or other tokens");
}

}  // namespace

uint64_t fingerprint(const std::vector<int>& ids) {
  uint64_t hash = ids.size();
  for (const int id : ids) hash = absorb(hash, id);
  return hash;
}

uint64_t fingerprint(std::string_view text) {
  uint64_t hash = text.size();
  for (const unsigned char byte : text) hash = absorb(hash, byte);
  return hash;
}

uint64_t fingerprint(const Tokenizer& tokenizer) {
  uint64_t hash = tokenizer.vocabulary_size();
  for (int id = 0; id < tokenizer.vocabulary_size(); ++id) {
    hash = absorb(hash, tokenizer.token(id).size());
    for (const unsigned char byte : tokenizer.token(id)) hash = absorb(hash, byte);
  }
  return hash;
}

std::string split_to_score(const DataRequest& request, const std::string& data, bool has_val,
                           bool has_test) {
  if (request.split == "test" && !has_test) {
    throw InputError(data, " has no test split beside others. Use --split val or --split all");
  }
  if (!request.split.empty()) return request.split;
  return has_val ? "val" : has_test ? "test" : "all";
}

void expect_mostly_known(double unknown_share, const std::string& data) {
  if (unknown_share <= 1.0 / 3) return;
  throw InputError(
      fixed(100 * unknown_share, 0), "% of the tokens of ", data, " are unknown to ",
      "the model's vocabulary, and over a third is too many. Use a model with byte-pair ",
      "tokens, or train a new one on this text");
}

Dataset text_dataset(Corpus& corpus, const Tokenizer& tokenizer, const DataRequest& request) {
  // The generator's probabilities are those of its own words, so the floor needs its tokenizer.
  const bool story = corpus.is_story() && fingerprint(tokenizer) == fingerprint(*story_tokenizer());
  const int64_t length = request.length;
  Dataset dataset;
  if (!request.hold_out) {
    dataset.split =
        split_to_score(request, corpus.name(), corpus.has(Split::val), corpus.has(Split::test));
  }
  Parts parts = request.hold_out
                    ? hold_out(corpus, tokenizer, story, request.by_sentence ? 0 : length + 1)
                    : to_score(corpus, tokenizer, story, dataset.split);
  auto& [training, validation] = parts;
  corpus.report(tokenizer);
  expect_enough(  // one to read and one to predict
      dataset.split == "all" ? corpus.name()
                             : concat("the ", dataset.split, " split of ", corpus.name()),
      validation.size(), 2);
  dataset.fingerprint = fingerprint(training) ^ fingerprint(validation);
  describe(dataset, corpus, tokenizer, parts);

  const bool by_sentence = request.by_sentence && dataset.split != "all";
  const auto sentences = [&](const Ids& ids) {
    return story ? story_sentences(ids) : lines(ids, tokenizer.end_of_text_id());
  };
  const auto in_order = [&](const Ids& ids) {
    return by_sentence ? padded(sentences(ids), length) : consecutive_windows(ids, length);
  };
  dataset.validation = in_order(validation);
  if (dataset.unknown_share > 0) {
    dataset.validation =
        std::make_unique<KnownTargets>(std::move(dataset.validation), tokenizer.unknown_id());
  }
  if (training.empty()) return dataset;

  std::unique_ptr<BatchSource> counted = in_order(training);
  dataset.baseline = bigram_loss(*counted, *dataset.validation, tokenizer.vocabulary_size());
  if (request.hold_out && by_sentence) dataset.training = std::move(counted);
  if (request.hold_out && !by_sentence) {
    counted.reset();
    dataset.training = random_windows(std::move(training), length, request.seed);
  }

  if (story && !by_sentence) dataset.floor = story_floor(validation, length);
  if (story && by_sentence) {
    const std::vector<Ids> all = sentences(validation);
    const bool none_cut = dataset.validation->sequences() == static_cast<int64_t>(all.size());
    if (none_cut) dataset.floor = story_floor(all);
  }
  return dataset;
}

std::unique_ptr<Tokenizer> DataPipeline::make_tokenizer(const std::string& kind, int64_t vocab_size,
                                                        Corpus& corpus) const {
  const int most = vocab_size > 0 ? vocab_size : largest_vocabulary;
  if (kind == "char") return char_tokenizer(corpus.text(), most);
  expect(kind == "word", "unknown tokenizer ", kind);
  if (corpus.is_story() && most >= story_vocabulary_size) return story_tokenizer();
  return word_tokenizer(corpus.text(), most);
}

}  // namespace pop
