#include "tools/emulator/runner/messages.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include "common/support/strings.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"

namespace pop_emulator {
namespace {

constexpr const char* see_coverage = "See docs/reference/emulator-coverage.md\n";

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// For what we cannot put better.
std::string first_lines(const std::string& text, size_t most) {
  std::string first;
  for (const std::string& line : pop::split(text, '\n')) {
    if (most-- == 0) break;
    first += line.substr(0, 400) + '\n';
  }
  return first;
}

struct Message {
  std::string file;  // empty unless it is one of the program's own
  size_t line = 0;
  std::string text;  // from "error: " or "warning: " on; empty for a note
};

// g++ and clang begin with "file:12:3:", and nvcc with "file(12):".
Message parse(const std::string& line, const std::vector<std::string>& files) {
  Message message;
  for (const std::string& file : files) {
    if (!pop::starts_with(line, file + ':') && !pop::starts_with(line, file + '(')) continue;
    message.line = std::strtoul(line.c_str() + file.size() + 1, nullptr, 10);
    if (message.line > 0) message.file = file;
  }
  const size_t start = std::min(line.find(" error: "), line.find(" warning: "));
  if (start != line.npos) message.text = line.substr(start + 1);
  return message;
}

// An error inside a header comes with a note on the line that led there: g++ puts it just before,
// and clang after.
void blame_own_line(std::vector<Message>& all, size_t i) {
  const auto take = [&](size_t j) {
    if (all[i].file.empty()) all[i] = {all[j].file, all[j].line, all[i].text};
  };
  for (size_t j = i; j-- > 0 && all[j].text.empty();) take(j);
  for (size_t j = i + 1; j < all.size() && all[j].text.empty(); ++j) take(j);
}

// The name in "'x' was not declared", if it looks like one of CUDA's.
std::string missing_cuda_name(const std::string& text) {
  const bool missing =
      pop::contains(text, "not declared") || pop::contains(text, "not been declared") ||
      pop::contains(text, "undeclared identifier") || pop::contains(text, "not name a type") ||
      pop::contains(text, "unknown type name");
  const size_t start = text.find('\'') + 1;
  const std::string name = text.substr(start, text.find('\'', start) - start);
  for (const char* prefix :
       {"cuda", "__", "atomic", "tex1D", "tex2D", "tex3D", "cublas", "CUBLAS", "curand", "CURAND",
        "cufft", "CUFFT", "cusparse", "CUSPARSE", "nvtx", "cuMem", "cuCtx", "cuStream", "CU_"}) {
    if (missing && name.rfind(prefix, 0) == 0) return name;
  }
  return "";
}

// Where the compiler's words are about the emulator's own code.
std::string reworded(const std::string& text) {
  if (const size_t at = text.find(refusal_prefix); at != text.npos) {
    return "error: " + text.substr(at, text.find('"', at) - at);
  }
  if (const std::string name = missing_cuda_name(text); !name.empty()) {
    return "error: " + name + " is misspelt, or else the emulator lacks it";
  }
  if (pop::contains(text, "thrust/") &&
      (pop::contains(text, "No such file") || pop::contains(text, "file not found"))) {
    return "error: this header is misspelt, or else Thrust is not installed";
  }
  if (pop::contains(text, "Chevrons<")) {
    return "error: a launch is kernel<<<grid, block>>>, with shared bytes and a stream if needed";
  }
  if (pop::contains(text, "KnownKernel<"))
    return "error: the arguments do not fit the kernel's parameters";
  if ((pop::contains(text, "typedef") && pop::contains(text, "_pop' is initialized")) ||
      pop::contains(text, "only variables can be initialized")) {
    return "error: a __shared__ variable cannot be given a value where it is declared";
  }
  return text.substr(0, std::min<size_t>(text.find(" [-W#pragma"), 400));
}

// For slips with CUDA, where the message does not say what to do.
std::string advice_on(const std::string& error, const std::string& line) {
  if (pop::contains(error, "do not fit the kernel's")) {
    return "Compare their number and types. A pointer comes from cudaMalloc or, in the course's\n"
           "code, from a tensor's .floats() or .ints().\n";
  }
  if (pop::contains(error, "omp.h")) {
    return "This compiler lacks OpenMP. Install libomp-dev, or add --compiler g++.\n";
  }
  if (pop::contains(error, "No such file") || pop::contains(error, "file not found")) {
    return "If it is a header of the program's own, name its folder with -I FOLDER.\n";
  }
  if (pop::contains(error, "Thrust is not installed"))
    return "Install it: sudo apt install libthrust-dev\n";
  if (pop::contains(error, "a __shared__ variable cannot")) {
    return "Let one thread set it, and the others wait at __syncthreads().\n";
  }
  if (pop::contains(error, "no matching function") && pop::contains(error, "'atomicSub")) {
    return "atomicSub takes the address of an int, and an amount.\n"
           "There is no atomicSub for floats: use atomicAdd with a negative amount.\n";
  }
  if (pop::contains(error, "no matching function") && pop::contains(error, "'atomicAdd")) {
    return "atomicAdd takes an address and an amount of the same type: atomicAdd(&sum, 1.0f).\n";
  }
  if ((pop::contains(error, "uint3") || pop::contains(error, "dim3")) &&
      (pop::contains(line, "Idx") || pop::contains(line, "Dim"))) {
    return "threadIdx, blockIdx, blockDim and gridDim hold three numbers each. Is a .x missing?\n";
  }
  return "";
}

std::string quoted_line(const Message& message, const std::string& root) {
  const auto lines = lines_of(read_source_code(std::filesystem::path(root) / message.file));
  if (message.line > lines.size()) return "";
  const std::string& line = lines[message.line - 1];
  return "    " + line.substr(std::min(line.find_first_not_of(" \t"), line.size()), 200) + '\n';
}

}  // namespace

std::string explain_compiler(const std::string& messages, bool succeeded,
                             const std::vector<std::string>& files, const std::string& root) {
  std::vector<Message> all;
  for (const std::string& line : lines_of(messages)) all.push_back(parse(line, files));

  // After a feature that the emulator lacks, the other errors are only its echo.
  const bool refused = pop::contains(messages, refusal_prefix);
  std::string text;
  std::set<std::string> said;
  for (size_t i = 0; i < all.size(); ++i) {
    if (!pop::starts_with(all[i].text, succeeded ? "warning: " : "error: ")) continue;
    if (refused && !pop::contains(all[i].text, refusal_prefix)) continue;
    blame_own_line(all, i);
    const std::string place = pop::concat(all[i].file, ':', all[i].line, ": ");
    const std::string words = reworded(all[i].text) + '\n';
    if (all[i].file.empty() || !said.insert(refused ? words : place).second) continue;
    const std::string line = quoted_line(all[i], root), advice = advice_on(words, line);
    text += place + words + line + (pop::contains(text, advice) ? "" : advice);
  }
  if (!succeeded && text.empty()) return first_lines(messages, 12);
  return text + (refused || pop::contains(text, "the emulator lacks") ? see_coverage : "");
}

bool any_is_error(const Breaches& breaches) {
  return std::any_of(breaches.begin(), breaches.end(),
                     [](const Breach& breach) { return breach.weight != Breach::doubtful; });
}

std::string explain_breaches(const Breaches& breaches, const std::string& root) {
  const bool errors = any_is_error(breaches);
  std::map<std::pair<std::string, int>, const Breach*> by_line;
  for (const Breach& breach : breaches) {
    if (errors && breach.weight == Breach::doubtful) continue;
    by_line.try_emplace({breach.file, breach.line}, &breach);
  }
  std::string text;
  for (const auto& [place, breach] : by_line) {
    text += breach->file + (breach->line > 0 ? pop::concat(':', breach->line) : "");
    text += (errors ? ": error: " : ": warning: ") + breach->what + '\n';
    if (breach->line > 0) text += quoted_line({breach->file, size_t(breach->line), ""}, root);
    if (!pop::contains(text, breach->advice)) text += breach->advice + '\n';
  }
  return text.empty() ? "" : text + "See docs/reference/emulator.md#nvccs-rules\n";
}

std::string explain_linker(const std::string& messages) {
  const std::string sign = "undefined reference to `";
  const size_t found = messages.find(sign), start = found + sign.size();
  if (found == messages.npos) {
    return "error: it compiles, but does not link:\n" + first_lines(messages, 4);
  }
  const std::string name = messages.substr(start, messages.find('\'', start) - start);
  if (name != "main") return "error: this is used, but not defined:\n    " + name + '\n';
  return "error: there is no main(). Name all files of the program, or add a main() that "
         "launches the kernel.\n";
}

}  // namespace pop_emulator
