#include <algorithm>

#include "05_gpt_mini/bpe/pieces.hpp"
#include "common/error.hpp"
#include "common/support/text.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"

namespace pop {
namespace {

// A token that is not spelled in bytes, such as a real tab, is none that merging could give.
std::vector<std::string> mergeable(const std::vector<std::string>& spellings) {
  std::vector<std::string> tokens;
  for (const std::string& spelling : spellings) {
    if (spell(tokens.emplace_back(unspell(spelling))) != spelling) tokens.back().clear();
  }
  return tokens;
}

std::vector<AddedToken> as_they_are_looked_for(const TokenizerFiles& files) {
  std::vector<AddedToken> tokens = files.added;
  for (AddedToken& token : tokens) {
    if (token.normalized) token.content = files.pre_tokenizer.normalized(token.content);
  }
  return tokens;
}

}  // namespace

BpeTokenizer::BpeTokenizer(TokenizerFiles files)
    : files_(std::move(files)),
      pairs_(mergeable(files_.spellings), files_.merges, files_.ignore_merges),
      added_(as_they_are_looked_for(files_)) {
  for (const std::string& spelling : files_.spellings) tokens_.push_back(unspell(spelling));

  // A pad token is often added to a tokenizer and not to its model. It does no harm until it is
  // used.
  for (const AddedToken& token : files_.added) {
    if (token.id == vocabulary_size() && token.id < files_.model_vocabulary.value_or(INT32_MAX)) {
      tokens_.push_back(token.content);
    }
  }
}

std::vector<int> BpeTokenizer::encode(std::string_view text) const {
  std::vector<int> ids = encode_rest(text);
  ids.insert(ids.begin(), files_.opening.begin(), files_.opening.end());
  return ids;
}

std::vector<int> BpeTokenizer::encode_rest(std::string_view text) const {
  return encode_rest(text, allows_special_);
}

std::vector<int> BpeTokenizer::encode_rest(std::string_view text, bool allow_special) const {
  std::vector<int> ids;
  const auto merge = [&](std::string_view part, const Pattern* last) {
    pairs_.encode(ids, part, last);
  };
  std::vector<AddedTokens::Part> coarse, fine;
  added_.split_once(coarse, text, false, allow_special);
  for (const AddedTokens::Part& part : coarse) {
    if (part.token) {
      ids.push_back(id_of(*part.token));
      continue;
    }
    const std::string normal = files_.pre_tokenizer.normalized(part.text);
    fine.clear();
    added_.split_once(fine, normal, true, allow_special);
    for (const auto& [some, token] : fine) {
      token ? ids.push_back(id_of(*token)) : files_.pre_tokenizer.each_part(some, merge);
    }
  }
  return ids;
}

int BpeTokenizer::id_of(const AddedToken& token) const {
  if (token.id < vocabulary_size()) return token.id;
  throw InputError("the text has \"", excerpt(token.content), "\", which was added to the ",
                   "tokenizer but not to its model. In transformers, resize_token_embeddings() ",
                   "gives it a row");
}

std::vector<int> BpeTokenizer::special_ids() const {
  std::vector<int> ids;
  for (const AddedToken& token : files_.added) {
    if (token.special) ids.push_back(token.id);
  }
  return ids;
}

std::vector<std::string> BpeTokenizer::unknown_in(std::string_view text) const {
  std::vector<std::string> unknown;
  for (std::string_view one; !(one = first_character(text)).empty();
       text.remove_prefix(one.size())) {
    if (std::all_of(one.begin(), one.end(), [&](char byte) { return pairs_.has(byte); })) continue;
    if (std::find(unknown.begin(), unknown.end(), one) == unknown.end()) unknown.emplace_back(one);
  }
  return unknown;
}

std::string BpeTokenizer::special_in(std::string_view text) const {
  if (allows_special_) return "";
  for (const AddedTokens::Part& part : added_.split(text, true)) {
    if (part.token && part.token->special) return part.token->content;
  }
  return "";
}

// Judged by the text nearby. Some patterns keep a line end with the punctuation before it.
bool BpeTokenizer::ends_a_piece(std::string_view text, size_t at) const {
  constexpr size_t reach = 64;
  const size_t before = std::min(at, reach);
  const std::vector<size_t> ends =
      files_.pre_tokenizer.piece_ends(text.substr(at - before, before + reach));
  return std::binary_search(ends.begin(), ends.end(), before);
}

// Any end of a piece will do, unless the piece is white space, whose cutting depends on what
// follows it. The commonest such place is quickly found: white space after anything else.
size_t BpeTokenizer::last_safe_cut(std::string_view text) const {
  const auto safe = [&](size_t at) {
    return !ends_in_white_space(text.substr(0, at)) && !added_.reach(text, at);
  };
  for (size_t at = text.size(); at-- > 1;) {
    if ((text[at] == ' ' || text[at] == '\n') && safe(at) && ends_a_piece(text, at)) return at;
  }
  if (files_.pre_tokenizer.normalized(text) != text) return 0;  // its pieces would be others

  // The last pieces may yet grow, or turn out to be the start of an added token.
  const size_t margin = added_.longest() + 8;
  std::vector<size_t> ends;
  for (const auto& [part, token] : added_.split(text, allows_special_)) {
    const size_t start = part.data() - text.data();
    for (const size_t end :
         token ? std::vector{part.size()} : files_.pre_tokenizer.piece_ends(part)) {
      if (start + end + margin <= text.size()) ends.push_back(start + end);
    }
  }
  const auto last = std::find_if(ends.rbegin(), ends.rend(), safe);
  return last == ends.rend() ? 0 : *last;
}

bool has_bpe(const std::string& folder) {
  return path_exists(folder + "/tokenizer.json") || path_exists(folder + "/merges.txt");
}

bool is_tokenizer_file(const std::string& name) {
  const auto names = {"merges.txt",          "vocab.json",
                      "tokenizer.json",      "tokenizer_config.json",
                      "added_tokens.json",   "special_tokens_map.json",
                      "chat_template.jinja", "generation_config.json"};
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::unique_ptr<BpeTokenizer> load_bpe(const std::string& path, const std::string& model) {
  return std::make_unique<BpeTokenizer>(TokenizerFiles::read(path, model));
}

std::unique_ptr<BpeTokenizer> gpt2_tokenizer(const std::string& merges) {
  if (!merges.empty()) return load_bpe(find_data(merges));
  for (const char* name :
       {"gpt2/merges.txt", "gpt2-merges.txt", "distilgpt2/merges.txt", "gpt2-medium/merges.txt",
        "gpt2-large/merges.txt", "gpt2-xl/merges.txt"}) {
    const std::string path = concat(data_folder(), '/', name);
    if (path_exists(path)) return load_bpe(path);
  }
  throw InputError("GPT-2's merges are not in ", data_folder(),
                   " yet. Fetch them with ./course get gpt2, or name them with --merges FILE");
}

std::unique_ptr<BpeTokenizer> train_bpe(std::string_view text, int64_t vocabulary_size) {
  if (vocabulary_size < 257 || vocabulary_size > largest_vocabulary) {
    throw InputError("--vocab-size ", vocabulary_size,
                     ": byte-pair encoding takes from 257 tokens ",
                     "(the bytes and the end of text) to ", with_commas(largest_vocabulary));
  }
  const Learned learned = learn_merges(text, vocabulary_size - 1);
  return std::make_unique<BpeTokenizer>(TokenizerFiles::of(learned.tokens, learned.merges));
}

}  // namespace pop
