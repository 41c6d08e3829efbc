#include "llm/checkpoint/huggingface/vocabulary.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"

namespace pop::huggingface {

void Vocabulary::refuse(const std::string& why) const {
  throw InputError(path_, " is not a whole tokenizer of GPT-2's kind: ", why,
                   ". Fetch or copy it again");
}

int Vocabulary::id_of(const std::string& spelling) const {
  const auto known = ids_.find(spelling);
  return known == ids_.end() ? -1 : known->second;
}

void Vocabulary::add_token(const std::string& spelling, int id) {
  spellings.resize(std::max<size_t>(spellings.size(), id + 1));
  if (!spellings[id].empty()) refuse(concat("two tokens have the id ", id));
  spellings[id] = spelling;
  ids_[spelling] = id;
}

void Vocabulary::append(const std::string& spelling) {
  if (id_of(spelling) >= 0) return;
  if (spellings.size() == largest_vocabulary) refuse("it has too many tokens");
  add_token(spelling, static_cast<int>(spellings.size()));
}

void Vocabulary::add_merge(const std::string& left, const std::string& right) {
  if (numbering_) append(left + right);
  const Merge merge{id_of(left), id_of(right), id_of(left + right)};
  if (std::min({merge.left, merge.right, merge.result}) < 0) {
    refuse(concat("merge ", merges.size() + 1, " is not two known tokens that make a third"));
  }
  merges.push_back(merge);
}

void Vocabulary::add_merge(std::string_view line) {
  const size_t space = line.find(' ');
  add_merge(std::string(line.substr(0, space)),
            space == line.npos ? "" : std::string(line.substr(space + 1)));
}

void Vocabulary::add_merges(std::string_view text) {
  if (text.empty()) throw InputError(path_, " is empty. Fetch or copy it again");
  for (bool first = true; !text.empty(); first = false) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    const bool header = first && starts_with(line, "#version");  // later, # is just a token
    if (!header && !line.empty()) add_merge(line);
  }
}

void Vocabulary::number_by_merges(std::string_view text) {
  numbering_ = true;
  for (const std::string& byte : byte_tokens()) append(spell(byte));
  add_merges(text);
  append(std::string(end_of_text_mark));
}

bool Vocabulary::lacks_a_byte() const {
  const std::vector<std::string> bytes = byte_tokens();
  return std::any_of(bytes.begin(), bytes.end(),
                     [&](const std::string& byte) { return id_of(spell(byte)) < 0; });
}

void Vocabulary::check(const std::vector<AddedToken>& added, bool ignore_merges) const {
  if (spellings.empty()) refuse("its vocabulary is empty");
  std::vector<int> id_of_byte(256);
  for (const std::string& byte : byte_tokens()) {
    id_of_byte[static_cast<unsigned char>(byte[0])] = id_of(spell(byte));
  }

  std::vector<bool> explained(spellings.size() + added.size());
  for (const Merge& merge : merges) explained[merge.result] = true;
  for (const AddedToken& token : added) explained[token.id] = true;
  const Merges table(merges);
  for (size_t id = 0; id < spellings.size(); ++id) {
    if (spellings[id].empty()) refuse(concat("no token has the id ", id));
    if (explained[id] || ignore_merges || spellings[id] == end_of_text_mark) continue;
    std::vector<int> parts;
    for (const unsigned char byte : unspell(spellings[id])) parts.push_back(id_of_byte[byte]);
    if (std::count(parts.begin(), parts.end(), -1) > 0) continue;
    table.apply(parts);  // a token that is only held in reserve falls into more than two
    if (parts.size() == 2) refuse(concat("no merge makes token ", id, ", so it may be cut short"));
  }
}

}  // namespace pop::huggingface
