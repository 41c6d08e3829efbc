// What happens to a text before any merging: it is normalised, and then cut into pieces by one
// pattern after another. tokenizer.json has the two as "normalizer" and "pre_tokenizer".
//
//   GPT-2      GPT-2's pattern
//   SmolLM2    each digit alone, and then GPT-2's pattern
//   Llama 3    a pattern of its own, with up to three digits in a piece
//   Qwen       NFC, and a pattern of its own, with each digit alone
#pragma once

#include <functional>
#include <vector>

#include "05_gpt_mini/bpe/pieces.hpp"
#include "common/support/json.hpp"

namespace pop {

class PreTokenizer {
 public:
  PreTokenizer() = default;  // GPT-2's
  explicit PreTokenizer(
      const JsonField& whole);    // of a tokenizer.json. Refuses other steps by name
  static PreTokenizer of_qwen();  // for a folder that has no tokenizer.json

  // In NFC, a letter and its accent are one character wherever Unicode has one for them.
  std::string normalized(std::string_view text) const;

  // Cuts by all patterns but the last, and hands on each part with that one.
  using Visit = std::function<void(std::string_view part, const Pattern* last)>;
  void each_part(std::string_view text, const Visit& visit, size_t step = 0) const;

  std::vector<size_t> piece_ends(std::string_view text) const;

 private:
  void read_normalizer(const JsonField& step);
  void read_step(const JsonField& step, bool& in_bytes);

  bool nfc_ = false;
  std::vector<std::shared_ptr<const Pattern>> patterns_ = {nullptr};  // null is GPT-2's
};

// Refuses a setting that would make Hugging Face's ids differ from ours.
void require_setting(const JsonField& setting, const Json& ours);

}  // namespace pop
