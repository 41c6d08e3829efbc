#include "llm/checkpoint/huggingface/added_tokens.hpp"

#include <algorithm>

#include "05_gpt_mini/bpe/pieces.hpp"
#include "common/support/utf8.hpp"

namespace pop {
namespace {

int64_t edge(int node, char byte) { return int64_t{256} * node + static_cast<unsigned char>(byte); }

}  // namespace

AddedTokens::AddedTokens(std::vector<AddedToken> tokens) : tokens_(std::move(tokens)) {
  for (size_t i = 0; i < tokens_.size(); ++i) {
    int node = tokens_[i].normalized;
    for (const char byte : tokens_[i].content) {
      const auto [child, fresh] = child_.emplace(edge(node, byte), ends_at_.size());
      if (fresh) ends_at_.push_back(-1);
      node = child->second;
    }
    ends_at_[node] = static_cast<int>(i);
    first_bytes_.set(static_cast<unsigned char>(tokens_[i].content.at(0)));
    longest_ = std::max(longest_, tokens_[i].content.size());
  }
}

const AddedToken* AddedTokens::longest_at(std::string_view text, bool normalized) const {
  const AddedToken* longest = nullptr;
  int node = normalized;
  for (const char byte : text) {
    const auto child = child_.find(edge(node, byte));
    if (child == child_.end()) break;
    node = child->second;
    if (ends_at_[node] >= 0) longest = &tokens_[ends_at_[node]];
  }
  return longest;
}

// From left to right, the longest token at each place. One that is found but does not count is
// passed over whole, so no shorter one is tried in its stead.
void AddedTokens::split_once(std::vector<Part>& parts, std::string_view text, bool normalized,
                             bool allow_special) const {
  size_t done = 0, spaces_end = 0;
  for (size_t at = 0; at < text.size();) {
    const bool likely = first_bytes_[static_cast<unsigned char>(text[at])];
    const AddedToken* token = likely ? longest_at(text.substr(at), normalized) : nullptr;
    size_t start = at;
    at += token ? token->content.size() : 1;
    if (!token || (token->special && !allow_special)) continue;
    if (token->single_word && (is_word_character(last_character(text.substr(0, start))) ||
                               is_word_character(first_character(text.substr(at))))) {
      continue;
    }

    while (token->lstrip && start > done && ends_in_white_space(text.substr(0, start))) {
      start -= last_character(text.substr(0, start)).size();
    }
    spaces_end = std::max(spaces_end, at);
    while (token->rstrip && ends_in_white_space(first_character(text.substr(spaces_end)))) {
      spaces_end += first_character(text.substr(spaces_end)).size();
    }
    const size_t end = token->rstrip ? spaces_end : at;
    if (done < start) parts.push_back({text.substr(done, start - done), nullptr});
    parts.push_back({text.substr(start, end - start), token});
    done = end;
  }
  if (done < text.size()) parts.push_back({text.substr(done), nullptr});
}

std::vector<AddedTokens::Part> AddedTokens::split(std::string_view text, bool allow_special) const {
  std::vector<Part> coarse, parts;
  split_once(coarse, text, false, allow_special);
  for (const Part& part : coarse) {
    part.token ? parts.push_back(part) : split_once(parts, part.text, true, allow_special);
  }
  return parts;
}

bool AddedTokens::reach(std::string_view text, size_t at) const {
  for (size_t start = at - std::min(at, longest_); start <= at; ++start) {
    for (int node : {0, 1}) {
      for (size_t end = start + 1;; ++end) {
        if (end > text.size()) return true;  // what follows may yet make a token of this
        const auto child = child_.find(edge(node, text[end - 1]));
        if (child == child_.end()) break;
        node = child->second;
        if (ends_at_[node] < 0 || end < at) continue;
        const AddedToken& token = tokens_[ends_at_[node]];
        if ((start < at && at < end) || token.single_word || (token.rstrip && end == at)) {
          return true;
        }
      }
    }
  }
  return false;
}

}  // namespace pop
