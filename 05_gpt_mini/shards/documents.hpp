// Reading documents of any size as a stream of small jobs, which threads can encode independently.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "05_gpt_mini/bpe/bpe.hpp"

namespace pop {

bool is_json_lines(const std::string& path);  // by its name

constexpr size_t job_bytes = 1 << 18;

struct TextJob {
  std::string path;
  std::string text;
  bool json_lines = false;  // if so, it is whole lines, and each is a document
  int64_t first_line = 1;
  bool opens_document = false;
};

struct DocumentFiles {
  std::vector<std::string> paths;
  std::vector<std::string> skipped;  // found in a folder, and not named as text or JSON Lines
};

// The files that were named, and those in the folders that were named, at any depth, by name.
DocumentFiles find_documents(const std::vector<std::string>& names);

void read_jobs(const std::string& path, const BpeTokenizer& tokenizer,
               const std::function<void(TextJob)>& take);

}  // namespace pop
