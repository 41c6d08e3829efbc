// Gathers tokens and merges, as the files spell them, and checks that they fit together.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "05_gpt_mini/bpe/merges.hpp"
#include "llm/checkpoint/huggingface/added_tokens.hpp"

namespace pop::huggingface {

class Vocabulary {
 public:
  explicit Vocabulary(std::string path) : path_(std::move(path)) {}

  void add_token(const std::string& spelling, int id);
  void add_merge(const std::string& left, const std::string& right);
  void add_merge(std::string_view line);   // "left right"
  void add_merges(std::string_view text);  // all of a merges.txt

  // With no vocab.json, the ids follow from the merges: the bytes, one for each merge, and the end.
  void number_by_merges(std::string_view text);

  int id_of(const std::string& spelling) const;  // -1 if there is no such token
  bool lacks_a_byte() const;
  void check(const std::vector<AddedToken>& added, bool ignore_merges) const;

  std::vector<std::string> spellings;
  std::vector<Merge> merges;

 private:
  [[noreturn]] void refuse(const std::string& why) const;
  void append(const std::string& spelling);

  std::string path_;
  bool numbering_ = false;
  std::unordered_map<std::string, int> ids_;
};

}  // namespace pop::huggingface
