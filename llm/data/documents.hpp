// The one reader of documents, for `train`, `eval`, `tokenize` and `prepare`. A file of prose is
// one document, and so is each row of the other formats.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "01_embedding/tokenizer.hpp"
#include "common/support/cli/flags.hpp"
#include "common/support/cli/output.hpp"
#include "common/support/text.hpp"

namespace pop {

struct DataOptions {
  std::string key;     // the column that holds the text; if empty, "text" or else the only one
  std::string format;  // as DataFile takes it

  // A run keeps the reading that it began with. Version 1 takes any file for prose, holds out a
  // tenth however large, and trains on every shard that has no "val" in its name.
  int version = 2;

  void add_to(Flags& flags);
  void expect_unused(const std::string& data) const;  // for data that is not read from documents
};

class DataFile;

class DocumentReader {
 public:
  // A long document comes in several pieces, none of them empty.
  using Visitor = std::function<void(std::string_view piece, bool opens_document)>;

  explicit DocumentReader(DataOptions options, Reading reading = Reading::tidy);

  std::shared_ptr<DataFile> open(const std::string& path) const;
  void read(DataFile& file, const Visitor& visit);
  void read(const std::string& path, const Visitor& visit) { read(*open(path), visit); }

  int64_t rows() const { return rows_; }                       // so far, the empty ones included
  void report(Output& output, const std::string& data) const;  // at the end; refuses an idle --key

 private:
  DataOptions options_;
  Reading reading_;
  int64_t rows_ = 0, empty_rows_ = 0, row_files_ = 0;
  std::string guessed_key_;
};

// A document's ids, after the end-of-text id that parts it from the one before.
std::vector<int> encode_document(const Tokenizer& tokenizer, std::string_view text);

}  // namespace pop
