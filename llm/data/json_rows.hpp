// Rows in JSON, from a text of any length that arrives in pieces. The rows may stand one after
// another, as in JSON Lines, or be the items of one list. A row is an object or a bare text.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/support/json.hpp"

namespace pop {

// `place` is for messages: "a.jsonl, line 3".
using RowVisitor = std::function<void(const Json& row, const std::string& place)>;

// Finds where each row ends, and leaves the rest to nlohmann/json, on all cores. NaN and Infinity,
// which Python writes though JSON has neither, are read as null.
class JsonRows {
 public:
  // A row's place is `prefix` and the number of its first line.
  JsonRows(std::string prefix, RowVisitor visit);

  void feed(std::string_view text);
  void finish();

 private:
  struct Row {
    std::string text;
    int64_t line = 0;
    size_t members = 0;
  };

  void between_rows(char c);
  void in_row(char c);
  void end_row();
  void visit_rows();
  Json parse(const Row& row) const;
  [[noreturn]] void refuse(int64_t line, const std::string& why);

  std::string prefix_;
  RowVisitor visit_;
  enum { at_start, no_list, in_list, after_list } list_ = at_start;
  Row row_;                 // the one that has begun, if it has any text
  std::vector<Row> whole_;  // those that wait to be parsed
  size_t waiting_bytes_ = 0;
  int64_t line_ = 1;
  int depth_ = 0;
  bool in_string_ = false, escaped_ = false;
};

// Whether a text that begins so is rows in JSON, and not prose that happens to open with a bracket.
bool looks_like_json_rows(std::string_view head, bool several = false);

}  // namespace pop
