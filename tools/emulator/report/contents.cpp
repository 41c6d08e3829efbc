#include "tools/emulator/report/contents.hpp"

#include <set>
#include <sstream>

#include "common/support/files.hpp"
#include "common/support/strings.hpp"
#include "pop_report_page.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"

namespace pop_emulator {
namespace {

using pop::Json;

std::string mended(const std::string& text) { return Json::parse(pop::json_string(text)); }

std::string replaced(const std::string& text, const std::string& part, const std::string& by) {
  std::string result;
  size_t from = 0;
  for (size_t at; (at = text.find(part, from)) != text.npos; from = at + part.size()) {
    result += text.substr(from, at - from) + by;
  }
  return result + text.substr(from);
}

Json as_data(const Finding& finding) {
  Json evidence = Json::array();
  for (const Evidence& item : finding.evidence) {
    evidence.push_back({{"file", item.file}, {"line", item.line}, {"what", item.what}});
  }
  return {{"kind", finding.kind},
          {"title", finding.title},
          {"kernel", finding.kernel},
          {"evidence", evidence},
          {"explanation", finding.explanation},
          {"marks", Json::array()}};
}

Json as_data(const KernelCounts& kernel) {
  Json lines = Json::array();
  for (const LineCounts& line : kernel.lines) {
    lines.push_back({{"file", line.file},
                     {"line", line.line},
                     {"sectors", line.sectors},
                     {"fewest_sectors", line.fewest_sectors},
                     {"bank_conflicts", line.bank_conflicts},
                     {"atomics", line.atomics},
                     {"barriers", line.barriers}});
  }
  return {{"kernel", kernel.kernel},
          {"launches", kernel.launches},
          {"lines", lines},
          {"picture", kernel.picture}};
}

}  // namespace

Contents::Contents(const Program& program) : data(Json::object()) {
  for (const char* list : {"files", "findings", "counts", "blocks", "chosen", "notes"}) {
    data[list] = Json::array();
  }
  std::set<std::string> taken;
  for (const std::string& path : program.own_files()) {
    const std::string name = mended(shown_name(path, program.settings().root));
    if (short_names_.count(name)) continue;
    const std::string last = name[0] == '/' ? name.substr(name.rfind('/') + 1) : name;
    std::string& shown = short_names_[name] = last;
    for (int n = 2; !taken.insert(shown).second; ++n) shown = pop::concat(last, " (", n, ')');
    data["files"].push_back({{"name", shown}, {"text", read_source_code(path)}});
  }
}

void Contents::add_findings(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) data["findings"].push_back(as_data(finding));
}

void Contents::add_counts(const std::vector<KernelCounts>& kernels) {
  for (const KernelCounts& kernel : kernels) data["counts"].push_back(as_data(kernel));
}

// recorder/archive.cpp wrote it. A crash may have cut its last line.
void Contents::add_recording(const std::string& path) {
  std::istringstream lines(pop::path_exists(path) ? read_file(path) : "");
  size_t finding = 0;
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    Json object = Json::parse(mended(line));
    if (object.contains("block")) data["blocks"].push_back(std::move(object["block"]));
    if (object.contains("chosen")) data["chosen"].push_back(object["chosen"]);
    if (object.contains("marks") && finding < data["findings"].size()) {
      data["findings"][finding++]["marks"] = object["marks"];
    }
  }
}

void Contents::add_note(std::string sentence) {
  for (const auto& [name, shown] : short_names_) sentence = replaced(mended(sentence), name, shown);
  data["notes"].push_back(sentence);
}

void Contents::shorten_names(Json& value) const {
  if (value.contains("file")) {
    const auto known = short_names_.find(mended(value["file"]));
    if (known != short_names_.end()) value["file"] = known->second;
  }
  for (Json& part : value) {
    if (part.is_structured()) shorten_names(part);
  }
}

// Within a script, only `<` can end the data early or begin a comment, and JSON has it in strings
// alone.
std::string Contents::page(const std::string& summary) const {
  Json all = data;
  all["summary"] = summary;
  shorten_names(all);
  return pop::concat(report_page, replaced(pop::dumped(all), "<", "\\u003c"), "\n</script>\n");
}

}  // namespace pop_emulator
