#include "llm/data/json_rows.hpp"

#include <exception>
#include <nlohmann/json.hpp>
#include <utility>

#include "common/error.hpp"
#include "common/support/text.hpp"

namespace pop {
namespace {

constexpr size_t batch_bytes = 4 << 20, batch_rows = 8192;
constexpr char not_whole[] = "is not one whole object, {...}, as each row must be";

bool is_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }

}  // namespace

JsonRows::JsonRows(std::string prefix, RowVisitor visit)
    : prefix_(std::move(prefix)), visit_(std::move(visit)) {}

void JsonRows::feed(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (in_string_ && !escaped_) {  // nearly every byte goes this way
      const size_t first = at;
      while (at + 1 < text.size() && text[at] != '"' && text[at] != '\\' && text[at] != '\n') ++at;
      row_.text.append(text, first, at - first);
    }
    row_.text.empty() ? between_rows(text[at]) : in_row(text[at]);
    line_ += text[at] == '\n';
  }
  if (row_.text.size() > longest_json) {
    refuse(row_.line, "begins a row that is over 100 MB long. Give each document a row of its own");
  }
}

void JsonRows::finish() {
  if (!row_.text.empty()) refuse(row_.line, not_whole);
  if (list_ == in_list) refuse(line_, "ends before the list does. Is the file cut short?");
  visit_rows();
}

void JsonRows::between_rows(char c) {
  if (is_space(c) || c == ',') return;
  if (list_ == after_list) refuse(line_, "comes after the end of the list of rows");
  if (c == '[' && list_ == at_start) {
    list_ = in_list;
  } else if (c == ']' && list_ == in_list) {
    list_ = after_list;
  } else if (c == '{' || c == '"') {
    if (list_ == at_start) list_ = no_list;
    row_.line = line_;
    in_row(c);
  } else {
    refuse(line_, c == '[' ? "begins a list, where a row should be an object, {...}" : not_whole);
  }
}

void JsonRows::in_row(char c) {
  std::string& text = row_.text;
  text += c;
  if (in_string_) {
    if (c == '\n') refuse(row_.line, concat(not_whole, ": a text in it lacks its closing quote"));
    in_string_ = escaped_ || c != '"';
    escaped_ = !escaped_ && c == '\\';
  } else if (c == '"') {
    in_string_ = true;
  } else if (c == '{' || c == '[') {
    if (++depth_ > deepest_json)
      refuse(line_, concat("is nested more than ", deepest_json, " deep"));
  } else if (c == '}' || c == ']') {
    --depth_;
  } else if (c == ':') {
    row_.members += depth_ == 1;
  } else if (c == 'N' || c == 'y') {
    for (const std::string_view word : {"NaN", "-Infinity", "Infinity"}) {
      if (ends_with(text, word)) text.replace(text.size() - word.size(), word.size(), "null");
    }
  }
  if (depth_ == 0 && !in_string_) end_row();
}

void JsonRows::end_row() {
  waiting_bytes_ += row_.text.size();
  whole_.push_back(std::exchange(row_, {}));
  if (waiting_bytes_ >= batch_bytes || whole_.size() >= batch_rows) visit_rows();
}

void JsonRows::visit_rows() {
  const std::vector<Row> rows = std::exchange(whole_, {});
  std::vector<Json> values(rows.size());
  std::vector<std::exception_ptr> errors(rows.size());  // none may leave a parallel loop by itself
#pragma omp parallel for schedule(dynamic, 16) if (waiting_bytes_ > batch_bytes / 16)
  for (size_t i = 0; i < rows.size(); ++i) {
    try {
      values[i] = parse(rows[i]);
    } catch (...) {
      errors[i] = std::current_exception();
    }
  }
  waiting_bytes_ = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (errors[i]) std::rethrow_exception(errors[i]);
    visit_(values[i], concat(prefix_, rows[i].line));
  }
}

Json JsonRows::parse(const Row& row) const {
  Json value;
  try {
    value = Json::parse(row.text);
  } catch (const Json::parse_error& error) {
    const size_t first = error.byte - std::min<size_t>(error.byte, 20);
    throw InputError(prefix_, row.line, " is not valid JSON near: ",
                     excerpt(row.text.substr(std::min(first, row.text.size()), 30)));
  } catch (const Json::out_of_range&) {
    throw InputError(prefix_, row.line, " has a number that is too large");
  }
  if (value.is_object() && value.size() != row.members) {
    throw InputError(prefix_, row.line, " has the same key twice");
  }
  return value;
}

void JsonRows::refuse(int64_t line, const std::string& why) {
  visit_rows();  // one of which may have the file's first fault
  throw InputError(prefix_, line, " ", why);
}

bool looks_like_json_rows(std::string_view head, bool several) {
  size_t read = head.size() + 1;  // the parser stops after the first byte that cannot be JSON
  try {
    std::ignore = Json::parse(head);
  } catch (const Json::parse_error& error) {
    read = error.byte;
  } catch (const Json::out_of_range&) {
    return false;
  }
  std::string packed;
  for (const char c : head.substr(0, read)) {
    if (!is_space(c)) packed += c;
  }
  if (!starts_with(packed, "{\"") && !starts_with(packed, "[{\"") && !starts_with(packed, "[\"")) {
    return false;
  }
  if (ends_with(packed, "}{") || (packed[0] == '[' && packed.find("},{\"") != packed.npos)) {
    return true;
  }
  if (several) return false;
  if (read > head.size()) return true;
  const std::string_view rest = head.substr(read - 1);
  return starts_with(rest, "NaN") || starts_with(rest, "Infinity");
}

}  // namespace pop
