#include "common/support/text.hpp"

#include <cstdlib>

#include "common/support/testing/testing.hpp"
#include "common/support/utf8.hpp"

using namespace pop;
using namespace pop::testing;
using namespace std::string_literals;
using doctest::Contains;

namespace {

template <class Unit>
std::string as_bytes(const std::basic_string<Unit>& units, bool big_endian) {
  std::string bytes;
  for (const Unit unit : units) {
    for (size_t i = 0; i < sizeof unit; ++i) {
      bytes += static_cast<char>(unit >> 8 * (big_endian ? sizeof unit - 1 - i : i));
    }
  }
  return bytes;
}

}  // namespace

TEST_CASE("marks, line ends and wide encodings give the clean text, in pieces of any size") {
  const std::string start(33, '.'), clean = start + "é\n\n猫😁\nz";
  const std::u16string utf16 = u"\ufeff" + std::u16string(33, '.') + u"é\r\n\r\n猫😁\r\nz";
  const std::u32string utf32 = U"\ufeff" + std::u32string(33, '.') + U"é\r\n\r\n猫😁\r\nz";
  const TemporaryFolder folder;
  for (const std::string& bytes :
       {clean, "\xef\xbb\xbf" + clean, start + "é\r\n\r\n猫😁\r\nz", start + "é\r\r猫😁\rz",
        as_bytes(utf16, false), as_bytes(utf16, true), as_bytes(utf32, false),
        as_bytes(utf32, true)}) {
    const std::string path = folder.write("a b.txt", bytes);
    CHECK(read_text(path) == clean);
    for (const size_t piece : {1, 2, 3, 7}) {
      std::string text;
      TextReader reader(path, Reading::tidy, piece);
      while (reader.read(text)) CHECK(utf8::valid_prefix(text) == text.size());
      CHECK(text == clean);
    }
  }
  CHECK(read_text(folder.write("empty", "")).empty());
  CHECK(read_text(folder.write("only a mark", "\xef\xbb\xbf")).empty());
  const std::string raw = "\xef\xbb\xbf-\r\n\0"s;
  CHECK(read_text(folder.write("raw", raw), Reading::verbatim) == raw);
}

TEST_CASE("what is not text is refused, with the place and the way out") {
  const TemporaryFolder folder;
  const std::pair<std::string, const char*> cases[] = {
      {"caf\xe9 noir", "at byte offset 3"},
      {"caf\xe9 noir", "iconv -f WINDOWS-1252"},
      {std::string(3'000'000, 'a') + "\xff", "at byte offset 3000000"},
      {"cut \xf0\x9f\x98", "at byte offset 4"},
      {"\xc0\xaf", "at byte offset 0"},          // a needlessly long form
      {"a\xed\xa0\x80", "at byte offset 1"},     // a surrogate
      {"\xf4\x90\x80\x80", "at byte offset 0"},  // past U+10FFFF
      {"h\0i\0"s, "NUL byte at offset 1"},
      {"\xff\xfeh\0i"s, "UTF-16 text at byte offset 4"},
      {"\xff\xfe\x3d\xd8h\0"s, "UTF-16 text at byte offset 2"},
      {"%PDF-1.7\n", "pdftotext"},
      {"PK\3\4", "ZIP"},
      {"\x1f\x8b\x08", "gunzip"}};
  for (const auto& bad : cases) {
    CHECK_THROWS_WITH_AS(read_text(folder.write("bad", bad.first)), Contains(bad.second),
                         InputError);
  }
  CHECK_THROWS_WITH(TextReader(folder.write("fine", "a"), Reading::tidy, 0), Contains("no bytes"));
  CHECK_THROWS_WITH_AS(read_text(folder.path()), Contains("is a folder"), InputError);
  CHECK_THROWS_WITH_AS(read_text(folder / "absent"), Contains("absent"), InputError);
}

TEST_CASE("--data takes a path or the name of a download") {
  const TemporaryFolder folder;
  const std::string before = data_folder();
  setenv("POP_DATA", folder.path().c_str(), 1);
  CHECK_THROWS_WITH_AS(find_data("tinyshakespeare"), Contains("./course get tinyshakespeare"),
                       InputError);
  CHECK_THROWS_WITH_AS(find_data("poems.txt"), Contains("poems.txt"), InputError);
  const std::string path = folder.write("tinyshakespeare.txt", "");
  CHECK(find_data("tinyshakespeare") == path);
  CHECK(find_data(path) == path);
  setenv("POP_DATA", before.c_str(), 1);
}

TEST_CASE("a file is replaced whole, or the failure is named") {
  const TemporaryFolder folder;
  write_file(folder.write("file", "the longer old one"), "new");
  CHECK(file_bytes(folder / "file") == "new");
  CHECK_FALSE(path_exists(folder / "file.partial"));
  CHECK_THROWS_WITH(write_file(folder / "no/file", ""), Contains("cannot write"));
}
