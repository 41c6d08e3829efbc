#include <nlohmann/json.hpp>

#include "common/error.hpp"
#include "llm/data/data_file.hpp"
#include "llm/data/documents.hpp"
#include "tools/fuzz/target.hpp"

namespace pop::fuzz {
namespace {

using nlohmann::json;

void check_rows(const std::string& input) {
  const std::string path = as_file(input);
  json rows = json::array(), again = json::array();
  DataFile file(path, "json");
  if (starts_with(input, "PAR1") || starts_with(input, "ARROW") || starts_with(input, "\xff\xff"))
    return;
  file.read_rows({}, [&](const json& row, const std::string&) { rows.push_back(row); });

  std::string text;
  DataFile(path, "json").read_text([&](std::string_view piece) { text += piece; });
  const json whole = json::parse(text, nullptr, false);
  expect(!whole.is_array() || whole == rows, "the rows are not the items of the list");
  expect(!whole.is_object() || json::array({whole}) == rows, "the row is not the object");
  looks_like_json_rows(text);

  JsonRows by_bytes(path, [&](const json& row, const std::string&) { again.push_back(row); });
  for (const char& byte : text) by_bytes.feed({&byte, 1});
  by_bytes.finish();
  expect(again == rows, "the rows depend on the size of the pieces");

  DocumentReader({"", "json"}).read(path, [](std::string_view piece, bool) {
    expect(piece.find('\r') == piece.npos, "a document has a \\r");
  });
}

}  // namespace

Target rows() {
  return {"rows",
          {"{\"text\": \"a \\\"}\\\\\", \"n\": [NaN, -Infinity]}\r\n\n{\"text\": null}\n",
           "[\n {\"id\": 1, \"body\": \"caf\\u00e9\\r\\n\"},\n {\"id\": {}, \"body\": \"12\"}\n]",
           "[\"pop\", \"\", \"corn\"]"},
          check_rows};
}

}  // namespace pop::fuzz
