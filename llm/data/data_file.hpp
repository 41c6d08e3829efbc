// One file or pipe of a user's data: prose, or rows in JSON, CSV, Parquet or Arrow.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "common/support/text.hpp"
#include "llm/data/bytes.hpp"
#include "llm/data/json_rows.hpp"

namespace pop {

using Columns = std::vector<std::string>;

// "jsonl" for Train.JSONL.gz.
std::string extension_of(const std::string& path);

class DataFile {
 public:
  // `format` is "text", "json" or "csv". If it is empty, the file's name decides, and where that
  // says nothing, its first lines. Parquet and Arrow are known by their first bytes.
  DataFile(const std::string& path, const std::string& format, Reading reading = Reading::tidy);

  bool has_rows() const { return format_ != "text"; }

  // A file can be read once. A table leaves out its other columns, if it has any of those wanted.
  void read_text(const std::function<void(std::string_view piece)>& visit);
  void read_rows(const Columns& wanted, const RowVisitor& visit);

  // The first row in JSON, or null if there is none in the first few kilobytes. It stays unread.
  Json first_row() const;

 private:
  std::string find_format();
  TextReader text_reader(Reading reading);
  void read_table(const Columns& wanted, const RowVisitor& visit);

  ByteStream bytes_;
  Reading reading_;
  std::string format_;
};

}  // namespace pop
