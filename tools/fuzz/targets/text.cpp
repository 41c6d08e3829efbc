#include "common/support/text.hpp"

#include "common/error.hpp"
#include "common/support/utf8.hpp"
#include "tools/fuzz/target.hpp"

namespace pop::fuzz {
namespace {

using namespace std::string_literals;

bool is_utf8(const std::string& text) { return utf8::valid_prefix(text) == text.size(); }

std::string as_utf16(std::string_view text) {
  std::string bytes = "\xff\xfe";
  const auto put = [&](char32_t unit) { bytes += {char(unit), char(unit >> 8)}; };
  while (!text.empty()) {
    const utf8::Character character = utf8::first(text);
    const char32_t code = character.code;
    if (code > 0xffff) put(0xd800 + ((code - 0x10000) >> 10));
    put(code > 0xffff ? 0xdc00 + (code & 0x3ff) : code);
    text.remove_prefix(character.bytes);
  }
  return bytes;
}

void check_text(const std::string& input) {
  expect(is_utf8(utf8::mended(input)), "mended text is not UTF-8");
  expect(is_utf8(input) == (utf8::mended(input) == input), "sound text was mended");

  const std::string path = as_file(input);
  std::string whole;
  for (TextReader reader(path, Reading::tidy, input.size() + 1); reader.read(whole);) continue;
  expect(is_utf8(whole), "the text is not UTF-8");
  expect(whole.find_first_of("\r\0"s) == whole.npos, "the text has a \\r or a NUL");

  try {
    std::string pieces, wide;
    for (TextReader reader(path, Reading::tidy, 1 + input.size() % 5); reader.read(pieces);) {
      expect(is_utf8(pieces), "a piece ends inside a character");
    }
    expect(pieces == whole, "the text depends on the size of the pieces");
    for (TextReader reader(as_file(as_utf16(whole)), Reading::tidy, 7); reader.read(wide);)
      continue;
    expect(wide == whole, "the text changes when saved as UTF-16");
  } catch (const InputError& error) {
    expect(false, "the same text is refused the second time: ", error.what());
  }
}

}  // namespace

Target text() {
  const std::string words =
      "Pop\r\ncorn, caf\u00e9\rand \u7206\u7c73\u82b1 \U0001F37F, to taste.\n";
  return {"text",
          {words, "\xef\xbb\xbf" + words, as_utf16(words + words),
           "\xfe\xff\0a\0\r\0\n\xd8\x3c\xdf\x7f"s, "\xff\xfe\0\0a\0\0\0\x7f\xf3\1\0"s},
          check_text};
}

}  // namespace pop::fuzz
