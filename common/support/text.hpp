// The one way in for a user's text. Whatever the editor saved, what comes out is valid UTF-8 with
// no byte-order mark and with \n for every line end. UTF-16 and UTF-32 are known by their marks.
// Anything else is refused by an InputError that says where the trouble is and how to convert.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "common/support/files.hpp"

namespace pop {

enum class Reading {
  tidy,
  verbatim,  // keeps a UTF-8 file's bytes as they are: its mark, its line ends, even a NUL
};

// The whole file. It may be empty; only the caller knows how much it needs.
std::string read_text(const std::string& path, Reading reading = Reading::tidy);

// What Reading::tidy makes of a text in UTF-8 that is at hand: no mark, and \n for every line end.
std::string tidied(std::string text);

// read_text(), a piece at a time, for a file of any size or a pipe.
class TextReader {
 public:
  using Source = std::function<size_t(char* bytes, size_t count)>;  // gives fewer only at the end

  TextReader(std::string name, Source source, Reading reading, size_t piece_bytes);
  explicit TextReader(const std::string& path, Reading reading = Reading::tidy,
                      size_t piece_bytes = 1 << 20);

  // Appends some whole characters to `text`. Returns false when the file has no more.
  bool read(std::string& text);

 private:
  void fetch(size_t count);
  void consume(size_t count);
  [[noreturn]] void refuse(size_t at, bool nul) const;

  std::string path_;
  Reading reading_;
  size_t piece_bytes_;
  Source source_;
  std::string bytes_;  // read, and not yet converted
  size_t offset_ = 0;  // of their first in the file
  std::string encoding_ = "UTF-8";
  bool at_end_ = false, after_return_ = false;
};

// A file's own words, fit for a message: short, and with nothing that a terminal would act on.
std::string excerpt(std::string_view text);

// Where `./course get` puts its downloads: $POP_DATA, or else data/.
std::string data_folder();

bool is_hub_name(const std::string& name);  // OWNER/NAME, as Hugging Face names a model

// The path that --data means: a file or folder of that name, or else the download of that name
// ("tinyshakespeare"). If a known name is absent, the error gives the command that fetches it.
std::string find_data(const std::string& path_or_name);

}  // namespace pop
