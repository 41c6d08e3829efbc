#include "tools/emulator/runner/source_files.hpp"

#include <algorithm>

#include "common/support/strings.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"

namespace pop_emulator {

SourceFile::SourceFile(std::string name, std::string text)
    : name(std::move(name)), text(std::move(text)), tokens(this->text) {
  size_t start = 0;
  do {
    line_starts_.push_back(start);
    start = this->text.find('\n', start) + 1;
  } while (start != 0);
}

int SourceFile::line_of(int token) const {
  const size_t at = token < tokens.size() ? tokens[token].text.data() - text.data() : text.size();
  return std::upper_bound(line_starts_.begin(), line_starts_.end(), at) - line_starts_.begin();
}

bool SourceFile::begins_directive(int token, std::string_view names) const {
  const Token& before = tokens[token - 1];
  return tokens[token].in_directive && (!before.in_directive || before.kind == Token::end) &&
         tokens[token + 1].is_one_of(names);
}

int SourceFile::end_of_directive(int token) const {
  while (tokens[token].kind != Token::end) ++token;
  return token;
}

SourceFiles read_sources(const Words& paths, const CompileSettings& settings) {
  SourceFiles files;
  for (const std::string& path : paths) {
    files.emplace_back(shown_name(path, settings.root), read_source_code(path));
  }
  std::string definitions;
  for (std::string flag : settings.flags) {
    if (!pop::starts_with(flag, "-D")) continue;
    if (const size_t equals = flag.find('='); equals != flag.npos) flag[equals] = ' ';
    definitions += "#define " + flag.substr(2) + '\n';
  }
  files.emplace_back("-D", definitions);
  return files;
}

bool spells(const SourceFiles& files, std::initializer_list<std::string_view> tokens) {
  for (const SourceFile& file : files) {
    const auto in_text = [&](std::string_view word) { return file.text.find(word) != word.npos; };
    if (!std::all_of(tokens.begin(), tokens.end(), in_text)) continue;
    for (int i = 0; i < file.tokens.size(); ++i) {
      size_t n = 0;
      while (n < tokens.size() && file.tokens[i + n].is(tokens.begin()[n])) ++n;
      if (n == tokens.size()) return true;
    }
  }
  return false;
}

}  // namespace pop_emulator
