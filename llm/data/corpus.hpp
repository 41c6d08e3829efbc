// The documents that --data names, held in memory.
#pragma once

#include <optional>
#include <string>

#include "llm/data/documents.hpp"
#include "llm/data/splits.hpp"

namespace pop {

// "story", a name that ./course get knows, or a path. A split is not read until it is asked for, so
// a pipeline can first see whether the path is something else, such as shards.
class Corpus {
 public:
  // `reading` is for data that is one file of prose. Any other is tidied.
  Corpus(Output& output, std::string name, DataOptions options = {},
         Reading reading = Reading::tidy);

  const std::string& name() const { return name_; }
  const DataOptions& options() const { return options_; }
  bool is_story() const { return name_ == "story"; }
  std::string path() const;             // throws InputError if there is nothing there
  Output& output() { return output_; }  // for notices

  const DataFiles& files();  // not for the story
  bool has(Split split);

  // One of its files. A pipe is opened once, so that a look at its start loses nothing.
  std::shared_ptr<DataFile> open(const std::string& path);

  // To learn a tokenizer from: all but the test split, with a line end between two documents.
  const std::string& text();

  // Each document has the end-of-text id in front, unless the split is just one file of prose.
  std::vector<int> encode(Split split, const Tokenizer& tokenizer);
  std::vector<int> encode_all(const Tokenizer& tokenizer);  // one split after another
  void read_all();                                          // for one who times the encoding alone

  // Of the splits that have been read.
  int64_t bytes() const;
  int64_t documents() const;
  void report(const Tokenizer& tokenizer);  // says what was skipped: call it after the reading

 private:
  struct Documents {
    std::string text;
    std::vector<size_t> starts;
    bool one_prose = false;
  };

  const Documents& read(Split split);

  Output& output_;
  std::string name_;
  DataOptions options_;
  Reading reading_;
  std::optional<DataFiles> files_;
  std::optional<DocumentReader> reader_;
  std::shared_ptr<DataFile> pipe_;
  BySplit<std::optional<Documents>> splits_;
  std::optional<std::string> joined_;
};

// The same stories for every run, whatever its seed, so that losses can be compared.
std::vector<int> story_split(Split split);

}  // namespace pop
