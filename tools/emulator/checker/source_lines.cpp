#include "tools/emulator/checker/source_lines.hpp"

#include <cuda_emulator.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

namespace pop_emulator {
namespace {

struct LineTable {
  std::set<std::string> sources;
  std::map<const void*, std::vector<SourceLine>> lines;  // several, where a call was inlined
};

LineTable& line_table() {
  static LineTable& only = *new LineTable;
  return only;
}

const char* image_of(const void* address) {
  Dl_info info;
  return dladdr(address, &info) ? static_cast<const char*>(info.dli_fbase) : nullptr;
}

// The compiler puts its working folder before a relative name, so we compare the ends.
const std::string* own_source(const std::string& path) {
  const std::string* best = nullptr;
  for (const std::string& source : line_table().sources) {
    if (source.size() > path.size()) continue;
    const size_t start = path.size() - source.size();
    const bool matches =
        path.compare(start, path.npos, source) == 0 && (start == 0 || path[start - 1] == '/');
    if (matches && (!best || source.size() > best->size())) best = &source;
  }
  return best;
}

// Not pop::run_process: a stand-alone program does not link common/, and must not miss a Ctrl-C.
std::string start_addr2line(const std::string& addresses) {
  const std::string command = words("addr2line -a -i -e /proc/", getpid(), "/exe 2>/dev/null");
  std::string output;
  if (FILE* pipe = popen((command + addresses).c_str(), "r")) {
    for (char buffer[1024]; fgets(buffer, sizeof buffer, pipe);) output += buffer;
    pclose(pipe);
  }
  return output;
}

void run_addr2line(const void* const* addresses, size_t count, const char* image) {
  // An ELF header says at byte 16 whether addresses are absolute (2) or relative to it.
  const uintptr_t base = image[16] == 2 ? 0 : reinterpret_cast<uintptr_t>(image);
  std::string numbers;
  for (size_t i = 0; i < count; ++i) {
    char number[24];  // one less than a return address lies within the call
    snprintf(number, sizeof number, " %zx", reinterpret_cast<uintptr_t>(addresses[i]) - base - 1);
    numbers += number;
  }

  const std::string output = (options().addr2line ? options().addr2line : start_addr2line)(numbers);
  size_t answered = 0;
  for (size_t from = 0, to; (to = output.find('\n', from)) != output.npos; from = to + 1) {
    const std::string answer = output.substr(from, to - from);
    const size_t colon = answer.rfind(':');
    if (colon == answer.npos) {
      ++answered;  // the address, which comes before its lines
    } else if (const std::string* source = own_source(answer.substr(0, colon))) {
      const int line = atoi(answer.c_str() + colon + 1);
      if (line && answered - 1 < count)
        line_table().lines[addresses[answered - 1]].push_back({*source, line});
    }
  }
  static bool warned = false;
  if (answered == 0 && !std::exchange(warned, true)) {
    fputs("note: install binutils, whose addr2line gives the emulator its line numbers\n", stderr);
  }
}

}  // namespace

bool add_source(const char* file) { return line_table().sources.insert(file).second; }

bool is_in_static_storage(const void* address) { return image_of(address) != nullptr; }

void look_up_lines(const std::vector<const void*>& addresses) {
  static const char* const program = image_of(reinterpret_cast<const void*>(&add_source));
  std::vector<const void*> unknown;
  for (const void* address : addresses) {
    const bool is_new = line_table().lines.try_emplace(address).second;
    if (is_new && program && image_of(address) == program) unknown.push_back(address);
  }
  constexpr size_t batch = 4096;
  for (size_t i = 0; i < unknown.size(); i += batch) {
    run_addr2line(&unknown[i], std::min(batch, unknown.size() - i), program);
  }
}

std::vector<SourceLine> source_lines(const CallStack& stack) {
  look_up_lines(stack);
  std::vector<SourceLine> lines;
  for (const void* address : stack) {
    for (const SourceLine& line : line_table().lines[address]) {
      const bool repeats = !lines.empty() && lines.back().line == line.line;
      if (!repeats) lines.push_back(line);
    }
  }
  return lines;
}

SourceLine source_line(const CallStack& stack) {
  const std::vector<SourceLine> lines = source_lines(stack);
  return lines.empty() ? SourceLine{} : lines[0];
}

}  // namespace pop_emulator
