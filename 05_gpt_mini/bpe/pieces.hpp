// Before any merging, GPT-2 cuts a text into pieces: words with the space before them, numbers,
// runs of punctuation, runs of white space. No token ever crosses from one piece into the next.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace pop {

// Later models have patterns of their own. Null if PCRE2 refuses it, or if it matches "".
struct Pattern;
std::shared_ptr<const Pattern> compiled(const std::string& regular_expression);

struct CharacterClasses {  // each to stand between [ and ]
  std::string letter, number, space;
};
CharacterClasses character_classes();

class Pieces {
 public:
  // By default with GPT-2's pattern. What lies between two matches of another is a piece too.
  explicit Pieces(std::string_view text, const Pattern* pattern = nullptr);
  ~Pieces();

  // Empty at the end. Bytes that are not valid UTF-8 come as pieces of their own.
  std::string_view next();

 private:
  class Matcher;
  std::unique_ptr<Matcher> matcher_;
  const Pattern* pattern_;
  std::string_view rest_;
  size_t valid_ = 0;  // bytes at the front of rest_ that are known to be UTF-8
};

// Both are empty for an empty text.
std::string_view first_character(std::string_view text);
std::string_view last_character(std::string_view text);

bool ends_in_white_space(std::string_view text);
bool is_word_character(std::string_view character);  // as \w is in Hugging Face's tokenizers

}  // namespace pop
