#include "05_gpt_mini/shards/documents.hpp"

#include <algorithm>

#include "01_embedding/text.hpp"
#include "01_embedding/tokenizers/words.hpp"
#include "03_training_loop/files/disk.hpp"
#include "03_training_loop/files/json.hpp"
#include "common/error.hpp"

namespace pop {
namespace {

constexpr size_t longest_piece = 4 * job_bytes;  // a longer one is cut, to keep memory bounded
constexpr int deepest_folder = 32;

std::string extension(const std::string& path) {
  const size_t dot = path.rfind('.');
  return dot == path.npos ? "" : lower_case(path.substr(dot + 1));
}

void add_folder(DocumentFiles& files, const std::string& folder, int depth) {
  if (depth > deepest_folder) throw InputError(folder, " lies too deep. Is a link making a loop?");
  for (const std::string& name : disk::names_in(folder)) {
    const std::string path = concat(folder, '/', name);
    if (name[0] == '.') continue;
    if (disk::is_folder(path)) {
      add_folder(files, path, depth + 1);
    } else {
      const bool text = extension(name) == "txt" || extension(name) == "md";
      (text || is_json_lines(name) ? files.paths : files.skipped).push_back(path);
    }
  }
}

}  // namespace

bool is_json_lines(const std::string& path) {
  return extension(path) == "jsonl" || extension(path) == "ndjson";
}

DocumentFiles find_documents(const std::vector<std::string>& names) {
  DocumentFiles files;
  for (const std::string& name : names) {
    const std::string path = find_data(name);
    const size_t before = files.paths.size();
    disk::is_folder(path) ? add_folder(files, path, 0) : files.paths.push_back(path);
    if (files.paths.size() == before) {
      throw InputError(path, " has no .txt, .md or .jsonl files. Name other files one by one");
    }
  }
  return files;
}

void read_jobs(const std::string& path, const BpeTokenizer& tokenizer,
               const std::function<void(TextJob)>& take) {
  TextReader reader(path, Reading::tidy, job_bytes);
  TextJob next{path, "", is_json_lines(path) || extension(path) == "json", 1, true};
  std::string text;
  const auto hand_over = [&](size_t bytes) {
    if (bytes == 0) return;
    next.text = text.substr(0, bytes);
    text.erase(0, bytes);
    take(next);
    if (next.json_lines) next.first_line += std::count(next.text.begin(), next.text.end(), '\n');
    next.opens_document = false;
  };

  for (size_t held = 0; reader.read(text); held = text.size()) {
    if (text.size() < job_bytes) continue;
    if (!next.json_lines) {
      const size_t cut = tokenizer.last_safe_cut(text);
      hand_over(cut == 0 && text.size() > longest_piece ? text.size() : cut);
    } else if (text.find('\n', held) != text.npos) {
      hand_over(text.rfind('\n') + 1);
    } else if (text.size() > Json::max_file_bytes) {
      throw InputError(path, ", line ", next.first_line, ", is over 100 MB long. JSON Lines has ",
                       "one object to a line");
    }
  }
  hand_over(text.size());
}

}  // namespace pop
