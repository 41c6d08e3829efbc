#include "llm/data/shards/dataset.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>

#include "03_training_loop/loss.hpp"
#include "common/random.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"
#include "llm/data/shards/shard.hpp"

namespace pop {
namespace {

namespace fs = std::filesystem;

struct Stretch {
  std::shared_ptr<const Shard> shard;
  int64_t first, size;
};
using Stretches = std::vector<Stretch>;

int64_t tokens_in(const Stretches& stretches) {
  int64_t tokens = 0;
  for (const Stretch& stretch : stretches) tokens += stretch.size;
  return tokens;
}

// [region shuffle]
// The n-th of the numbers below `count`, in a random order, without a list of them in memory. Each
// round scrambles one half of the bits by the other, which can be undone, so no two numbers ever
// meet (a Feistel network). A result that is too large goes round again.
int64_t shuffled(int64_t n, int64_t count, const Random& random) {
  int half = 1;
  while (int64_t{1} << 2 * half < count) ++half;
  const int64_t mask = (int64_t{1} << half) - 1;
  do {
    for (int round = 0; round < 6; ++round) {
      const int64_t high = n >> half, low = n & mask;
      n = low << half | (high ^ static_cast<int64_t>(random.stream(round).bits(low) & mask));
    }
  } while (n >= count);
  return n;
}
// [endregion]

int checked_id(const Shard& shard, int64_t place, int vocabulary) {
  const int64_t id = shard[place];
  if (id < vocabulary) return static_cast<int>(id);
  throw InputError(shard.path(), " has the id ", id, " at position ", place,
                   ", but the vocabulary has ", vocabulary,
                   " tokens. Use the tokenizer that it was prepared with");
}

// With no header, the ids themselves are the only sign that a file is tokens, and whose.
void check_bare_ids(const Shard& shard, int vocabulary) {
  if (const fs::path meta = fs::path(shard.path()).replace_filename("meta.pkl");
      path_exists(meta)) {
    throw InputError(shard.path(), " has the ids of the characters in ", meta.string(),
                     ", which is not read. Train on its text, with --tokenizer char");
  }
  for (int64_t place = 0; place < shard.size(); ++place) checked_id(shard, place, vocabulary);
}

// Each stretch is cut into consecutive sequences. With a seed they are for training: shuffled, and
// all of full length. Without, they come in order, and a stretch's last one is padded.
class ShardSequences : public BatchSource {
 public:
  ShardSequences(Stretches stretches, int64_t length, int vocabulary, std::optional<uint64_t> seed)
      : stretches_(std::move(stretches)), length_(length), vocabulary_(vocabulary), seed_(seed) {
    for (const Stretch& stretch : stretches_) {
      const int64_t targets = std::max<int64_t>(stretch.size - 1, 0);
      starts_.push_back(starts_.back() + (seed ? targets : targets + length - 1) / length);
      if (seed) stretch.shard->expect_random_reads();
    }
  }

  int64_t length() const override { return length_; }
  int64_t sequences() const override { return starts_.back(); }

  void read(int* ids, int* targets, int64_t index) const override {
    if (seed_) {
      const Random pass = Random(*seed_).stream("shards").stream(index / sequences());
      index = shuffled(index % sequences(), sequences(), pass);
    }
    const auto which =
        std::upper_bound(starts_.begin(), starts_.end(), index) - starts_.begin() - 1;
    const Stretch& stretch = stretches_.at(which);
    const int64_t first = (index - starts_[which]) * length_;
    for (int64_t t = 0; t < length_; ++t) {
      const bool padding = first + t + 1 >= stretch.size;
      ids[t] = padding ? 0 : token(stretch, first + t);
      targets[t] = padding ? masked : token(stretch, first + t + 1);
    }
  }

 private:
  int token(const Stretch& stretch, int64_t place) const {
    return checked_id(*stretch.shard, stretch.first + place, vocabulary_);
  }

  Stretches stretches_;
  int64_t length_;
  int vocabulary_;
  std::optional<uint64_t> seed_;
  std::vector<int64_t> starts_{0};  // the number of each stretch's first sequence
};

bool is_shard_name(const fs::path& path) {
  return path.extension() == ".bin" && !starts_with(path.filename().string(), ".");
}

Split split_in_version_1(const fs::path& file) {
  std::string words = " " + file.filename().string();
  for (char& letter : words) letter = std::isalpha(letter & 0xff) ? letter | 0x20 : ' ';
  const bool val = words.find(" val ") != words.npos || words.find(" validation ") != words.npos;
  return val ? Split::val : Split::train;
}

BySplit<Stretches> open_shards(const std::string& path, int vocabulary, int version) {
  BySplit<Stretches> splits;
  for (const std::string& file : shard_paths(path)) {
    const auto shard = std::make_shared<const Shard>(file);
    if (!shard->has_header()) check_bare_ids(*shard, vocabulary);
    const fs::path name = fs::path(file).lexically_relative(path);
    const Split split =
        version == 1 ? split_in_version_1(file) : split_in(*name.begin()).value_or(Split::train);
    splits[split].push_back({shard, 0, shard->size()});
  }
  if (splits[Split::val].empty() || splits[Split::test].empty()) {  // one split alone is no split
    for (const Split other : {Split::val, Split::test}) {
      if (splits[Split::train].empty()) splits[Split::train].swap(splits[other]);
    }
  }
  return splits;
}

// Another tokenizer's ids may all be in range, and would silently stand for other text.
void expect_prepared_with(const Tokenizer& tokenizer, const std::string& path) {
  std::string folder = path;
  if (!fs::is_directory(path)) {  // one shard: the tokenizer beside it counts if `prepare` named it
    const std::string name = path.substr(path.rfind('/') + 1);
    if (!starts_with(name, "train_") && !starts_with(name, "val_")) return;
    folder = name == path ? "." : path.substr(0, path.rfind('/'));
  }
  if (!has_bpe(folder)) return;
  const std::unique_ptr<Tokenizer> own = load_bpe(folder);
  for (int id = 0; id < std::min(own->vocabulary_size(), tokenizer.vocabulary_size()); ++id) {
    if (own->token(id) == tokenizer.token(id)) continue;
    throw InputError(path, " was prepared with another tokenizer than the model's: the id ", id,
                     " differs. Prepare the text again with the model's, or train a new model ",
                     "with --merges ", folder);
  }

  // The same merges, but the model would never meet its end token, or the tokens added to it.
  bool same = own->end_of_text_id() == tokenizer.end_of_text_id();
  for (int id = own->vocabulary_size(); same && id < tokenizer.vocabulary_size(); ++id) {
    same = tokenizer.encode_rest(tokenizer.token(id)) != std::vector{id};
  }
  if (same) return;
  throw InputError(path, " was prepared without the model's own end token or added tokens. ",
                   "Prepare the text again, and name the model's folder with --merges");
}

Stretches take_end(Stretches& stretches, int64_t tokens) {
  Stretches end;
  while (tokens > 0) {
    Stretch& last = stretches.back();
    const int64_t size = std::min(tokens, last.size);
    last.size -= size;
    tokens -= size;
    end.insert(end.begin(), {last.shard, last.first + last.size, size});
    if (last.size == 0) stretches.pop_back();
  }
  return end;
}

// Of the size, and of 16 samples. They cover a small stretch, and cost little of a large one.
uint64_t fingerprint(uint64_t hash, const Stretch& stretch) {
  hash = Random(hash).bits(stretch.size);
  for (int64_t sample = 0; sample < 16; ++sample) {
    const int64_t first = stretch.size * sample / 16;
    const int64_t end = std::min(stretch.size * (sample + 1) / 16, first + 16'384);
    const Shard& shard = *stretch.shard;
    for (int64_t t = first; t < end; ++t) hash = Random(hash).bits(shard[stretch.first + t]);
  }
  return hash;
}

}  // namespace

// Those in the folder itself, or else those in its folders train/, val/ and so on.
Paths shard_paths(const std::string& path) {
  if (!fs::is_directory(path)) return ends_with(path, ".bin") ? Paths{path} : Paths{};
  settle_folder(path);
  std::set<std::string> own, below;
  std::error_code unreadable;
  for (const fs::path& entry : fs::directory_iterator(path, unreadable)) {
    if (is_shard_name(entry)) own.insert(entry);
    if (!split_in(entry.filename())) continue;
    for (const fs::path& inner : fs::directory_iterator(entry, unreadable)) {
      if (is_shard_name(inner)) below.insert(inner);
    }
  }
  if (own.empty()) own = below;
  return {own.begin(), own.end()};
}

bool is_shards(const std::string& path) { return !shard_paths(path).empty(); }

bool has_bare_shards(const std::string& path) {
  const Paths paths = shard_paths(path);
  return std::any_of(paths.begin(), paths.end(),
                     [](const auto& file) { return !Shard(file).has_header(); });
}

Dataset shard_dataset(const std::string& path, const Tokenizer& tokenizer,
                      const DataRequest& request, int version) {
  expect_prepared_with(tokenizer, path);
  BySplit<Stretches> splits = open_shards(path, tokenizer.vocabulary_size(), version);
  Dataset data;
  if (!request.hold_out) {
    data.split =
        split_to_score(request, path, !splits[Split::val].empty(), !splits[Split::test].empty());
  }
  if (data.split != "all" && splits[Split::val].empty()) {
    const int64_t tokens = tokens_in(splits[Split::train]);
    const int64_t held_out = tokens_to_hold_out(tokens);
    splits[Split::val] =
        take_end(splits[Split::train], version == 1 ? std::min(held_out, tokens / 10) : held_out);
  }

  const Stretches training = request.hold_out ? splits[Split::train] : Stretches();
  Stretches validation;
  for (const Split split : all_splits) {
    if (data.split != "all" && data.split != to_string(split)) continue;
    validation.insert(validation.end(), splits[split].begin(), splits[split].end());
  }
  for (const Stretches& split : {training, validation}) {
    for (const Stretch& stretch : split) data.fingerprint = fingerprint(data.fingerprint, stretch);
  }
  const std::string trained = with_commas(tokens_in(training));
  const std::string held_out = with_commas(tokens_in(validation));
  data.description = request.hold_out
                         ? concat(path, ": ", trained, " tokens, and ", held_out, " held out")
                         : concat(path, ": ", held_out, " tokens");

  const int vocabulary = tokenizer.vocabulary_size();
  data.validation =
      std::make_unique<ShardSequences>(validation, request.length, vocabulary, std::nullopt);
  if (request.hold_out) {
    data.training =
        std::make_unique<ShardSequences>(training, request.length, vocabulary, request.seed);
  }
  if (data.validation->sequences() == 0 || (data.training && data.training->sequences() == 0)) {
    throw InputError(data.description, ". That is too little: training needs ", request.length + 1,
                     " in one shard, and validation 2");
  }
  return data;
}

}  // namespace pop
