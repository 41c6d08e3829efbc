// Before any merging, GPT-2 cuts a text into pieces: words with the space before them, numbers,
// runs of punctuation, runs of white space. No token ever crosses from one piece into the next.
#pragma once

#include <memory>
#include <string_view>

namespace pop {

class Pieces {
 public:
  explicit Pieces(std::string_view text);
  ~Pieces();

  // Empty at the end. Bytes that are not valid UTF-8 come as pieces of their own.
  std::string_view next();

 private:
  class Matcher;
  std::unique_ptr<Matcher> matcher_;
  std::string_view rest_;
  size_t valid_ = 0;  // bytes at the front of rest_ that are known to be UTF-8
};

// Both are empty for an empty text.
std::string_view first_character(std::string_view text);
std::string_view last_character(std::string_view text);

bool ends_in_white_space(std::string_view text);
bool is_word_character(std::string_view character);  // as \w is in Hugging Face's tokenizers

}  // namespace pop
