#include "tools/emulator/emulate/nvcc_messages.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "common/support/strings.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/runner/object_file.hpp"

namespace pop_emulator {
namespace {

struct Complaint {
  const char* words;
  Breach::Weight weight;
  const char* advice;
};

// The first that fits counts. Every version of nvcc refuses these.
constexpr Complaint complaints[] = {
    {"--expt-relaxed-constexpr", Breach::doubtful,
     "Give that flag to nvcc and to emulate, or call a __device__ function."},
    {"closure type for a lambda", Breach::refused, "Write [=] __device__ (...) { ... }."},
    {"calling a __host__ function", Breach::refused,
     "Put __device__ before a function of your own, or __host__ __device__ if the host calls it "
     "too.\nOf the standard library, a kernel has little but the maths and printf."},
    {"calling a __device__ function", Breach::refused,
     "Mark it __host__ __device__, and both can call it."},
    {"must be configured", Breach::refused, "Launch a kernel with <<<grid, block>>>."},
    {"cannot be configured", Breach::refused, "Only a __global__ function can be launched."},
    {"undefined in device code", Breach::refused,
     "It belongs to the host. Pass a variable as an argument, or declare it __device__."},
    {"too much shared data", Breach::refused,
     "Shared arrays of fixed size may take 48 KiB together. For more, use extern __shared__ and\n"
     "cudaFuncSetAttribute."},
    {"constant data", Breach::refused,
     "Keep a larger table in global memory, with __device__ or cudaMalloc."},
    {"parameter space", Breach::refused, "Pass a pointer to a copy in the GPU's memory."},
    {"requires .target", Breach::refused, "Name a newer GPU with --arch, or leave --arch out."},
    {"not supported on .target", Breach::refused,
     "Name a newer GPU with --arch, or leave --arch out."},
    {"device code", Breach::refused, ""},
    {"__global__", Breach::refused, ""},
    {"__device__", Breach::refused, ""},
    {"__shared__", Breach::refused, ""},
    {"__constant__", Breach::refused, ""},
    {"__managed__", Breach::refused, ""},
    {"", Breach::doubtful,
     "The emulator takes this. Is an #include missing, or is it for another version of CUDA?"},
};

// "'_Z1kPf' uses 0xc000 bytes" becomes "'k(float*)' uses 49,152 bytes".
std::string readable(std::string text) {
  for (size_t at = 0; (at = text.find("'_Z", at)) != text.npos;) {
    ++at;
    const size_t length = text.find('\'', at) - at;
    text.replace(at, length, demangled(text.substr(at, length)));
  }
  for (size_t at; (at = text.find(" 0x")) != text.npos || (at = text.find("(0x")) != text.npos;) {
    char* end;
    const int64_t number = std::strtoll(&text[at + 1], &end, 16);
    const size_t length = std::max<size_t>(end - &text[at + 1], 2);
    text.replace(at + 1, length, pop::with_commas(number));
  }
  return text.substr(0, 400);
}

class MessageReader {
 public:
  MessageReader(const Words& own_files, const std::string& root) : files_(own_files), root_(root) {}

  // "file(12): error: ..."
  Place place_of(const std::string& line) const {
    const size_t close = line.find("): "), open = line.rfind('(', close);
    if (close == line.npos || open == line.npos) return {};
    return own(line.substr(0, open), std::atoi(&line[open + 1]));
  }

  // "detected during instantiation of ... at line 12 of file"
  Place origin_of(const std::string& line) const {
    const size_t at = line.rfind(" at line "), of = line.find(" of ", at);
    if (at == line.npos || of == line.npos) return {};
    return own(line.substr(of + 4), std::atoi(&line[at + 9]));
  }

 private:
  Place own(const std::string& file, int line) const {
    std::error_code ignored;
    const std::string path = std::filesystem::canonical(file, ignored);
    if (std::find(files_.begin(), files_.end(), path) == files_.end()) return {};
    return {shown_name(path, root_), line};
  }

  const Words& files_;
  const std::string& root_;
};

const Complaint& complaint_in(const std::string& text) {
  return *std::find_if(
      std::begin(complaints), std::end(complaints),
      [&](const Complaint& complaint) { return pop::contains(text, complaint.words); });
}

// What follows "error:", "error   :" or "error #20011-D:". Empty if the line is no such message.
std::string message_in(const std::string& line, const std::string& kind) {
  const bool of_assembler = pop::starts_with(line, "ptxas");
  const size_t at = line.find((of_assembler ? " " : "): ") + kind);
  const size_t colon = at == line.npos ? at : line.find(": ", at + 2);
  return colon == line.npos ? "" : line.substr(colon + 2);
}

}  // namespace

Opinion read_nvcc(const Exit& exit, const Words& own_files, const std::string& source,
                  const std::string& root) {
  const MessageReader reader(own_files, root);
  const Words lines = pop::split(exit.err + exit.out, '\n');
  Opinion opinion = {true, exit.status == 0};
  bool has_error = false;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string warning = message_in(lines[i], "warning");
    std::string error = message_in(lines[i], "error");
    if (pop::contains(lines[i], "Unresolved extern")) error = message_in(lines[i], "fatal");
    if (error.empty() && !pop::contains(warning, "calling a __host__ function")) continue;
    Place place = reader.place_of(lines[i]);
    if (error.empty()) {  // which makes no code for the call
      if (place.file.empty()) continue;
      opinion.breaches.push_back({Breach::doubtful, place.file, place.line,
                                  "nvcc warns: " + readable(warning),
                                  complaint_in(warning).advice});
      continue;
    }

    // An error in a header of the system's is the program's only if its own line led there.
    for (size_t j = i + 1; place.file.empty() && j < lines.size() && lines[j][0] == ' '; ++j) {
      place = reader.origin_of(lines[j]);
    }
    if (pop::starts_with(lines[i], "ptxas")) place = {shown_name(source, root), 0};
    if (place.file.empty() && !has_error) return {false, false, {}, lines[i].substr(0, 200)};
    if (place.file.empty()) continue;
    has_error = true;
    const Complaint& complaint = complaint_in(error);
    opinion.breaches.push_back({complaint.weight, place.file, place.line,
                                "nvcc refuses this: " + readable(error), complaint.advice});
  }
  if (opinion.accepted || has_error) return opinion;
  const auto telling = std::find_if(lines.begin(), lines.end(), [](const std::string& line) {
    return pop::contains(line, "error") || pop::contains(line, "fatal");
  });
  if (telling != lines.end()) return {false, false, {}, telling->substr(0, 200)};
  return {false, false, {}, pop::concat("it ended with status ", exit.status)};
}

}  // namespace pop_emulator
