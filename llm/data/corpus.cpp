#include "llm/data/corpus.hpp"

#include <filesystem>
#include <utility>

#include "01_embedding/story.hpp"
#include "common/context.hpp"
#include "llm/data/bytes.hpp"

namespace pop {

std::vector<int> story_split(Split split) {
  return split == Split::train ? story_ids(1, 1'000'000) : story_ids(2, 10'000);
}

Corpus::Corpus(Output& output, std::string name, DataOptions options, Reading reading)
    : output_(output), name_(std::move(name)), options_(std::move(options)), reading_(reading) {
  if (is_story()) options_.expect_unused("the story");
}

std::string Corpus::path() const { return name_ == "-" ? "/dev/stdin" : find_data(name_); }

const DataFiles& Corpus::files() {
  if (files_) return *files_;
  files_ = find_data_files({name_});
  files_->report(output_);
  reader_.emplace(options_, files_->all().size() == 1 ? reading_ : Reading::tidy);
  return *files_;
}

bool Corpus::has(Split split) {
  return is_story() ? split == Split::train : !files()[split].empty();
}

std::shared_ptr<DataFile> Corpus::open(const std::string& path) {
  const bool piped = files().all().size() == 1 && is_pipe(path);
  if (piped && !pipe_) pipe_ = reader_->open(path);
  return piped ? pipe_ : reader_->open(path);
}

const Corpus::Documents& Corpus::read(Split split) {
  if (splits_[split]) return *splits_[split];
  Documents& documents = splits_[split].emplace(Documents());
  if (!has(split)) return documents;
  if (is_story()) {
    std::vector<int> ids = story_split(Split::train);
    for (const int id : story_split(Split::val)) ids.push_back(id);
    documents = {story_tokenizer()->decode(ids), {0}, true};
    return documents;
  }

  // The text, its ids and their copies take up to a dozen bytes for each byte of text.
  const int64_t free = Context().free_bytes();
  const auto expect_room = [&](int64_t more) {
    if (bytes() + more <= free / 12) return;
    throw InputError(name_, " has over ", in_bytes(free / 12),
                     " of text, too much to encode in the ", in_bytes(free),
                     " of memory that are free. Take a part of it, or make shards ",
                     "for a GPT with ./course run 05 prepare");
  };
  const int64_t rows_before = reader_->rows();
  for (const std::string& path : files()[split]) {
    std::error_code pipe;
    expect_room(static_cast<int64_t>(std::filesystem::file_size(path, pipe)));
    reader_->read(*open(path), [&](std::string_view piece, bool opens_document) {
      expect_room(static_cast<int64_t>(piece.size() + documents.starts.size()));
      if (opens_document && !documents.starts.empty()) documents.text += '\n';
      if (opens_document) documents.starts.push_back(documents.text.size());
      documents.text += piece;
    });
  }
  documents.one_prose = files()[split].size() == 1 && reader_->rows() == rows_before;
  return documents;
}

const std::string& Corpus::text() {
  if (!has(Split::val)) return read(Split::train).text;
  if (!joined_) joined_ = concat(read(Split::train).text, '\n', read(Split::val).text);
  return *joined_;
}

std::vector<int> Corpus::encode(Split split, const Tokenizer& tokenizer) {
  const auto& [text, starts, one_prose] = read(split);
  if (one_prose) return tokenizer.encode(text);
  std::vector<int> ids;
  for (size_t i = 0; i < starts.size(); ++i) {
    const size_t end = i + 1 < starts.size() ? starts[i + 1] - 1 : text.size();
    const std::vector<int> more =
        encode_document(tokenizer, std::string_view(text).substr(starts[i], end - starts[i]));
    ids.insert(ids.end(), more.begin(), more.end());
  }
  return ids;
}

std::vector<int> Corpus::encode_all(const Tokenizer& tokenizer) {
  std::vector<int> ids = encode(Split::train, tokenizer);
  for (const Split split : {Split::val, Split::test}) {
    for (const int id : encode(split, tokenizer)) ids.push_back(id);
  }
  return ids;
}

void Corpus::read_all() {
  for (const Split split : all_splits) read(split);
}

int64_t Corpus::bytes() const {
  size_t bytes = 0;
  for (const auto& part : splits_.parts) bytes += part ? part->text.size() : 0;
  return static_cast<int64_t>(bytes);
}

int64_t Corpus::documents() const {
  size_t documents = 0;
  for (const auto& part : splits_.parts) documents += part ? part->starts.size() : 0;
  return static_cast<int64_t>(documents);
}

void Corpus::report(const Tokenizer& tokenizer) {
  if (!reader_) return;
  reader_->report(output_, name_);
  for (const auto& part : splits_.parts) {
    const std::string special = part ? tokenizer.special_in(part->text) : "";
    if (special.empty()) continue;
    return output_.note(special, " in ", name_, " is text. --allow-special makes it the token.");
  }
}

}  // namespace pop
