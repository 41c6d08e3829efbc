#include "llm/data/documents.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "01_embedding/tokenizers/words.hpp"
#include "common/error.hpp"
#include "common/support/text.hpp"
#include "llm/data/data_file.hpp"

namespace pop {
namespace {

constexpr size_t most_undecided_rows = 1000;

// A number, a date or a price has none, even where a CSV file holds it as text. Past ASCII, the
// characters that begin with 0xc2 and 0xe2 are nearly all signs.
bool has_letters(const Json& value) {
  if (value.is_structured()) return std::any_of(value.begin(), value.end(), has_letters);
  if (!value.is_string()) return false;
  const auto& text = value.get_ref<const std::string&>();
  return std::any_of(text.begin(), text.end(), [](unsigned char c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c > 0xc2 && c != 0xe2);
  });
}

bool is_conversation(const Json& value) {
  return value.is_array() && !value.empty() &&
         (value[0].contains("role") || value[0].contains("from"));
}

template <class Names>
std::string listed(const Names& names) {
  std::string list;
  for (const std::string& name : names) {
    if (list.size() > 200) return list + ", ...";
    list += concat(list.empty() ? "\"" : ", \"", excerpt(name), '"');
  }
  return list;
}

// Takes the text out of each row of one file.
class TextColumn {
 public:
  TextColumn(const std::string& key, std::function<void(const std::string&)> visit)
      : key_(key.empty() ? "text" : key), named_(!key.empty()), visit_(std::move(visit)) {}

  const std::string& key() const { return key_; }
  bool guessed() const { return !named_ && !candidates_.empty(); }

  void take(const Json& row, const std::string& place) {
    if (row.is_string()) return visit_(row.get_ref<const std::string&>());
    if (!named_) guess(row, place);
    if (!named_ && candidates_.empty()) {
      undecided_.emplace_back(row, place);
      if (undecided_.size() > most_undecided_rows) finish();
      return;
    }
    for (const auto& earlier : std::exchange(undecided_, {})) give(earlier.first, earlier.second);
    give(row, place);
  }

  void finish() const {
    if (undecided_.empty()) return;
    const auto& [row, place] = undecided_.front();
    throw InputError(place, " has no column with words in it. ", advice(row));
  }

 private:
  static std::string advice(const Json& row) {
    std::vector<std::string> names;
    for (const auto& member : row.items()) names.push_back(member.key());
    return concat("Name the text's column with --key", names.empty() ? "" : ": ", listed(names));
  }

  Json::const_iterator find(const Json& row) const {
    auto column = row.find(key_);
    if (column != row.end()) return column;
    const std::string wanted = lower_case(key_);
    for (column = row.begin(); column != row.end() && lower_case(column.key()) != wanted;) ++column;
    return column;
  }

  void guess(const Json& row, const std::string& place) {
    named_ = candidates_.empty() && find(row) != row.end();
    if (named_) return;
    for (const auto& member : row.items()) {
      if (is_conversation(member.value())) refuse(place, member.key(), member.value());
      if (has_letters(member.value())) candidates_.insert(member.key());
    }
    if (candidates_.size() > 1) {
      throw InputError(
          place, " has several columns of text. Choose one with --key: ", listed(candidates_));
    }
    if (!candidates_.empty()) key_ = *candidates_.begin();
  }

  // Some programs leave a null out. A row that has other text has more likely another layout.
  void give(const Json& row, const std::string& place) const {
    const auto column = find(row);
    if (column == row.end()) {
      const auto is_text = [](const Json& value) {
        return value.is_string() || has_letters(value);
      };
      if (std::none_of(row.begin(), row.end(), is_text)) return visit_("");
      throw InputError(place, " has no \"", excerpt(key_), "\". ", advice(row));
    }
    if (column->is_null()) return visit_("");
    if (!column->is_string()) refuse(place, column.key(), *column);
    visit_(column->get_ref<const std::string&>());
  }

  [[noreturn]] static void refuse(const std::string& place, const std::string& key,
                                  const Json& value) {
    const std::string column = concat(place, ": \"", excerpt(key), '"');
    if (is_conversation(value)) {
      throw InputError(
          column, " is a conversation, which has no one text. Write each as the ",
          "model should read it, in a column \"text\"; or tune a --model on them in stage 06");
    }
    throw InputError(column, " should be text, and is of type ", value.type_name(),
                     value.is_structured() ? ". If the documents are inside it, give each a row of "
                                             "its own, as with jq -c '.KEY[]'"
                                           : ". Name another column with --key");
  }

  std::string key_;
  bool named_;  // by --key, or by being called "text"
  std::function<void(const std::string&)> visit_;
  std::set<std::string> candidates_;
  std::vector<std::pair<Json, std::string>> undecided_;
};

}  // namespace

void DataOptions::add_to(Flags& flags) {
  flags.add("--key", key, "The column with the text; by default \"text\", or the only one")
      .choose("--format", format, "How to read --data; by default from its name or first lines",
              {"text", "json", "csv"});
}

void DataOptions::expect_unused(const std::string& data) const {
  if (version == 1 || (key.empty() && format.empty())) return;
  throw InputError(key.empty() ? "--format" : "--key", " is for files of documents, and not for ",
                   data, ": leave it out");
}

DocumentReader::DocumentReader(DataOptions options, Reading reading)
    : options_(std::move(options)), reading_(reading) {
  if (options_.version == 1) options_.format = "text";
}

std::shared_ptr<DataFile> DocumentReader::open(const std::string& path) const {
  return std::make_shared<DataFile>(path, options_.format, reading_);
}

void DocumentReader::read(DataFile& file, const Visitor& visit) {
  if (!file.has_rows()) {
    bool first = true;
    return file.read_text(
        [&](std::string_view piece) { visit(piece, std::exchange(first, false)); });
  }

  ++row_files_;
  TextColumn column(options_.key, [&](const std::string& text) {
    ++rows_;
    if (text.find_first_not_of(" \t\r\n") == text.npos) {
      ++empty_rows_;
    } else {
      visit(tidied(text), true);
    }
  });
  file.read_rows({column.key()},
                 [&](const Json& row, const std::string& place) { column.take(row, place); });
  column.finish();
  if (column.guessed()) guessed_key_ = column.key();
}

void DocumentReader::report(Output& output, const std::string& data) const {
  if (!options_.key.empty() && row_files_ == 0) {
    throw InputError("--key names a column, and ", data, " was read as prose, which has none. ",
                     "Leave --key out, or add --format csv or --format json");
  }
  if (!guessed_key_.empty()) output.say("The text is the column \"", excerpt(guessed_key_), "\".");
  if (empty_rows_ > 0) {
    output.say("Empty rows skipped: ", with_commas(empty_rows_), " of ", with_commas(rows_));
  }
  if (row_files_ > 0) output.record("empty_rows", empty_rows_);
}

std::vector<int> encode_document(const Tokenizer& tokenizer, std::string_view text) {
  std::vector<int> ids = tokenizer.encode(text);
  const int end = tokenizer.end_of_text_id();
  if (ids.empty() || ids[0] != end) ids.insert(ids.begin(), end);
  return ids;
}

}  // namespace pop
