#include "01_embedding/tokenizers/vocabulary.hpp"

#include <algorithm>
#include <unordered_set>

#include "01_embedding/tokenizers/words.hpp"
#include "common/error.hpp"
#include "common/support/utf8.hpp"

namespace pop {
namespace {

template <class Visit>
void for_each_token(Unit unit, std::string_view text, Visit visit) {
  const auto take = unit == Unit::word ? take_word : take_character;
  for (std::string_view token = take(text); !token.empty(); token = take(text)) visit(token);
}

// [region learn]
std::unique_ptr<Tokenizer> learn_vocabulary(Unit unit, std::string_view text, int most) {
  if (most < 3) throw InputError("a vocabulary needs at least 3 tokens, not ", most);
  const std::string_view unknown = unit == Unit::word ? unknown_word : utf8::replacement;

  std::unordered_map<std::string_view, int64_t> counts;
  for_each_token(unit, text, [&](std::string_view token) { ++counts[token]; });
  counts.erase(unknown);
  counts.erase("\n");

  // Commonest first. Ties go by spelling, so that a text gives the same ids on every machine.
  std::vector<std::pair<int64_t, std::string_view>> ranking;
  for (const auto& [token, count] : counts) ranking.emplace_back(-count, token);
  std::sort(ranking.begin(), ranking.end());
  ranking.resize(std::min<size_t>(ranking.size(), std::min(most, largest_vocabulary) - 2));

  std::vector<std::string> tokens{std::string(unknown), "\n"};
  for (const auto& entry : ranking) tokens.emplace_back(entry.second);
  return std::make_unique<Vocabulary>(unit, std::move(tokens));
}
// [endregion]

}  // namespace

std::unique_ptr<Tokenizer> char_tokenizer(std::string_view text, int most) {
  return learn_vocabulary(Unit::character, text, most);
}

std::unique_ptr<Tokenizer> word_tokenizer(std::string_view text, int most) {
  return learn_vocabulary(Unit::word, text, most);
}

Vocabulary::Vocabulary(Unit unit, std::vector<std::string> tokens)
    : unit_(unit), tokens_(std::move(tokens)) {
  for (size_t id = 0; id < tokens_.size(); ++id) {
    ids_.emplace(tokens_[id], id);
    if (unit == Unit::word) ids_by_lower_case_.emplace(lower_case(tokens_[id]), id);
  }
}

int Vocabulary::id_of(std::string_view token) const {
  if (const auto exact = ids_.find(std::string(token)); exact != ids_.end()) return exact->second;
  const auto similar = ids_by_lower_case_.find(lower_case(token));
  return similar != ids_by_lower_case_.end() ? similar->second : unknown_id();
}

std::vector<int> Vocabulary::encode(std::string_view text) const {
  std::vector<int> ids;
  for_each_token(unit_, text, [&](std::string_view token) { ids.push_back(id_of(token)); });
  return ids;
}

std::vector<std::string> Vocabulary::unknown_in(std::string_view text) const {
  std::vector<std::string> unknown;
  std::unordered_set<std::string_view> seen;
  for_each_token(unit_, text, [&](std::string_view token) {
    if (id_of(token) == unknown_id() && seen.insert(token).second) unknown.emplace_back(token);
  });
  return unknown;
}

bool Vocabulary::space_between(int previous, int next) const {
  return unit_ == Unit::word && space_between_words(token(previous), token(next));
}

}  // namespace pop
