#include "05_gpt_mini/bpe/pieces.hpp"

#include <algorithm>

#ifdef POP_HAS_PCRE2
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#endif

#include "common/error.hpp"
#include "common/support/utf8.hpp"

namespace pop {
namespace {

// Unicode's White_Space. A regular expression's \s means something else in each library.
constexpr std::pair<char32_t, char32_t> white_space[] = {
    {0x9, 0xd},       {0x20, 0x20},     {0x85, 0x85},     {0xa0, 0xa0},     {0x1680, 0x1680},
    {0x2000, 0x200a}, {0x2028, 0x2029}, {0x202f, 0x202f}, {0x205f, 0x205f}, {0x3000, 0x3000}};

// What Unicode 15 and 16 added. Hugging Face's tokenizers know these; PCRE2 10.42 does not.
constexpr const char* newer_letters =
    R"(\x{1c89}\x{1c8a}\x{a7cb}-\x{a7cd}\x{a7da}-\x{a7dc}\x{105c0}-\x{105f3}\x{10d4a}-\x{10d65})"
    R"(\x{10d6f}-\x{10d85}\x{10ec2}-\x{10ec4}\x{1123f}\x{11240}\x{11380}-\x{11389}\x{1138b})"
    R"(\x{1138e}\x{11390}-\x{113b5}\x{113b7}\x{113d1}\x{113d3}\x{11bc0}-\x{11be0}\x{11f02})"
    R"(\x{11f04}-\x{11f10}\x{11f12}-\x{11f33}\x{1342f}\x{13441}-\x{13446}\x{13460}-\x{143fa})"
    R"(\x{16100}-\x{1611d}\x{16d40}-\x{16d6c}\x{18cff}\x{1b132}\x{1b155}\x{1df25}-\x{1df2a})"
    R"(\x{1e030}-\x{1e06d}\x{1e4d0}-\x{1e4eb}\x{1e5d0}-\x{1e5ed}\x{1e5f0}\x{2b739})"
    R"(\x{2ebf0}-\x{2ee5d}\x{31350}-\x{323af})";
constexpr const char* newer_numbers =
    R"(\x{10d40}-\x{10d49}\x{116d0}-\x{116e3}\x{11bf0}-\x{11bf9}\x{11f50}-\x{11f59})"
    R"(\x{16130}-\x{16139}\x{16d70}-\x{16d79}\x{1ccf0}-\x{1ccf9}\x{1d2c0}-\x{1d2d3})"
    R"(\x{1e4f0}-\x{1e4f9}\x{1e5f1}-\x{1e5fa})";

}  // namespace

CharacterClasses character_classes() {
  std::string space;
  for (const auto& [first, last] : white_space) {
    utf8::append(space, first);
    utf8::append(space += '-', last);
  }
  return {concat("\\p{L}", newer_letters), concat("\\p{N}", newer_numbers), space};
}

#ifdef POP_HAS_PCRE2
static std::string gpt2_pattern() {
  const auto [letter, number, space] = character_classes();
  // [region pattern]
  return concat("'s|'t|'re|'ve|'m|'ll|'d",             // the end of a contraction,
                "| ?[", letter, "]+",                  // or a word,
                "| ?[", number, "]+",                  // or a number,
                "| ?[^", space, letter, number, "]+",  // or punctuation,
                "|[", space, "]+(?![^", space, "])",   // or spaces but the last before a word,
                "|[", space, "]+");                    // or any spaces
  // [endregion]
}

// Compiled once, to machine code where PCRE2 can. Threads may share it.
struct Pattern {
  explicit Pattern(const std::string& text) {
    int error;
    PCRE2_SIZE place;
    code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), PCRE2_UTF, &error,
                         &place, nullptr);
    match = pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0 ? pcre2_jit_match : pcre2_match;
  }
  ~Pattern() { pcre2_code_free(code); }

  pcre2_code* code;
  decltype(&pcre2_match) match;
};

std::shared_ptr<const Pattern> compiled(const std::string& regular_expression) {
  const auto pattern = std::make_shared<const Pattern>(regular_expression);
  uint32_t matches_nothing = 1;
  pcre2_pattern_info(pattern->code, PCRE2_INFO_MATCHEMPTY, &matches_nothing);
  return matches_nothing ? nullptr : pattern;
}

class Pieces::Matcher {
 public:
  size_t first_length(std::string_view valid_text, const Pattern* other) {
    static const Pattern gpt2(gpt2_pattern());
    if (!gpt2.code) throw std::runtime_error("GPT-2's tokenizer needs a PCRE2 built with Unicode");
    const Pattern& it = other ? *other : gpt2;
    const int result = it.match(it.code, reinterpret_cast<PCRE2_SPTR>(valid_text.data()),
                                valid_text.size(), 0, PCRE2_NO_UTF_CHECK, found_.get(), nullptr);
    if (result == PCRE2_ERROR_NOMATCH) return valid_text.size();
    expect(result >= 0, "PCRE2 gave up on this text, with the code ", result);
    const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(found_.get());
    return ends[0] > 0 ? ends[0] : ends[1];
  }

 private:
  std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> found_{
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
};

// Letters (circled and squared ones too), marks, digits, and what joins words, such as _.
bool is_word_character(std::string_view character) {
  static const Pattern word(concat(R"([\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}\x{200c}\x{200d})",
                                   R"(\x{24b6}-\x{24e9}\x{1f130}-\x{1f149}\x{1f150}-\x{1f169})",
                                   R"(\x{1f170}-\x{1f189})", newer_letters, "]"));
  if (character.empty()) return false;
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> found{
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
  return pcre2_match(word.code, reinterpret_cast<PCRE2_SPTR>(character.data()), character.size(), 0,
                     0, found.get(), nullptr) > 0;
}
#else
constexpr const char* missing =
    "GPT-2's tokenizer needs PCRE2. Install it (apt install libpcre2-dev) and build again";

class Pieces::Matcher {
 public:
  size_t first_length(std::string_view, const Pattern*) { throw std::runtime_error(missing); }
};

std::shared_ptr<const Pattern> compiled(const std::string&) { throw std::runtime_error(missing); }
bool is_word_character(std::string_view) { throw std::runtime_error(missing); }
#endif

Pieces::Pieces(std::string_view text, const Pattern* pattern)
    : matcher_(std::make_unique<Matcher>()), pattern_(pattern), rest_(text) {}
Pieces::~Pieces() = default;

std::string_view Pieces::next() {
  if (rest_.empty()) return {};
  if (valid_ == 0) valid_ = utf8::valid_prefix(rest_);
  const size_t length = valid_ > 0 ? matcher_->first_length(rest_.substr(0, valid_), pattern_)
                                   : utf8::first(rest_).bytes;
  if (valid_ > 0) valid_ -= length;
  const std::string_view piece = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return piece;
}

std::string_view first_character(std::string_view text) {
  return text.empty() ? text : text.substr(0, utf8::first(text).bytes);
}

std::string_view last_character(std::string_view text) {
  size_t bytes = std::min<size_t>(text.size(), 1);
  while (bytes < std::min<size_t>(text.size(), 4) && (text[text.size() - bytes] & 0xc0) == 0x80) {
    ++bytes;
  }
  return text.substr(text.size() - bytes);
}

bool ends_in_white_space(std::string_view text) {
  if (text.empty()) return false;
  const char32_t code = utf8::first(last_character(text)).code;
  for (const auto& [first, last] : white_space) {
    if (code >= first && code <= last) return true;
  }
  return false;
}

}  // namespace pop
