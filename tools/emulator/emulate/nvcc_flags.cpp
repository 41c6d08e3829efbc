#include "tools/emulator/emulate/nvcc_flags.hpp"

#include <cstdlib>
#include <filesystem>

#include "common/error.hpp"
#include "tools/emulator/rewriter/tokens.hpp"
#include "tools/emulator/runner/architecture.hpp"

namespace pop_emulator {
namespace {

using pop::InputError;
using pop::starts_with;

constexpr std::string_view without_effect =
    "-g -G -lineinfo --generate-line-info -w -m64 -rdc -pthread -fopenmp -Wall -Wextra "
    "-extended-lambda --extended-lambda -expt-extended-lambda --expt-extended-lambda "
    "-Wno-deprecated-gpu-targets -allow-unsupported-compiler --allow-unsupported-compiler -run";
constexpr std::string_view with_value_without_effect =
    "-o -x -rdc --relocatable-device-code -Xcompiler --compiler-options -Xptxas --ptxas-options "
    "-Xlinker -Xcudafe -maxrregcount --maxrregcount -code --gpu-code -cudart --cudart --threads "
    "-diag-suppress --diag-suppress";
constexpr std::string_view of_arithmetic =
    "-fmad --fmad -ftz --ftz -prec-div --prec-div "
    "-prec-sqrt --prec-sqrt";

bool is_one_of(std::string_view word, std::string_view words) {
  return Token{Token::word, word, false}.is_one_of(words);
}

// The emulator has its own headers in place of these.
bool is_of_toolkit(const std::filesystem::path& folder) {
  std::error_code ignored;
  return exists(folder / "crt/host_defines.h", ignored) ||
         exists(folder / "../crt/host_defines.h", ignored);
}

class FlagReader {
 public:
  FlagReader(const Words& words, NvccFlags& flags) : words_(words), flags_(flags) {}

  Words read() {
    Words others;
    for (; next_ < words_.size(); ++next_) {
      if (!read_named() && !read_letter()) others.push_back(words_[next_]);
    }
    return others;
  }

 private:
  // What follows the flag's name in its word, or else the next word.
  std::string value_after(const std::string& name, size_t skipped) {
    const bool separate = words_[next_] == name;
    if (separate && ++next_ == words_.size()) throw InputError(name, " needs a value");
    std::string value = words_[next_].substr(separate ? 0 : name.size() + skipped);
    if (value.empty()) throw InputError(name, " is empty: give it a value, or leave it out");
    return value;
  }

  bool read_named() {
    const std::string name = words_[next_].substr(0, words_[next_].find('='));
    if (is_one_of(name, "-arch --gpu-architecture")) {
      flags_.architecture = value_after(name, 1);
    } else if (is_one_of(name, "-gencode --generate-code")) {  // of several, the last counts
      const std::string value = value_after(name, 1);
      const size_t start = value.find('=') + 1;
      flags_.architecture = value.substr(start, value.find(',') - start);
    } else if (is_one_of(name, "-std --std")) {
      set_standard(value_after(name, 1));
    } else if (is_one_of(name, "-expt-relaxed-constexpr --expt-relaxed-constexpr")) {
      flags_.compiling.relaxed_constexpr = true;
    } else if (is_one_of(name, "-ccbin --compiler-bindir")) {
      flags_.for_nvcc_alone = {"-ccbin", value_after(name, 1)};
    } else if (is_one_of(name, "-default-stream --default-stream")) {
      if (value_after(name, 1) != "per-thread") return true;
      flags_.compiling.flags.push_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM");
    } else if (is_one_of(name, "-use_fast_math --use_fast_math") ||
               is_one_of(name, of_arithmetic)) {
      if (is_one_of(name, of_arithmetic)) value_after(name, 1);
      flags_.notes.push_back(name + " has no effect: the emulator's arithmetic stays as it is.");
    } else if (is_one_of(name, "-c -dc -ptx --ptx -cubin --cubin -shared")) {
      throw InputError(name, " makes no program to run: leave it out, and name all source files");
    } else if (is_one_of(name, with_value_without_effect)) {
      value_after(name, 1);
    } else {
      return is_one_of(name, without_effect);
    }
    return true;
  }

  bool read_letter() {
    const std::string name = words_[next_].substr(0, 2);
    if (name == "-O") return true;
    if (!is_one_of(name, "-I -D -U -l -L")) return false;
    const std::string value = value_after(name, 0);
    if (name == "-D" || name == "-U") flags_.compiling.flags.push_back(name + value);
    if (name == "-I" && !is_of_toolkit(value)) flags_.compiling.include_folders.push_back(value);
    if (name == "-L") flags_.compiling.libraries.push_back(name + value);
    for (const std::string& library : name == "-l" ? pop::split(value, ',') : Words{}) {
      const bool of_toolkit = (starts_with(library, "cu") && !is_one_of(library, "curl curses")) ||
                              starts_with(library, "nv") || library == "nccl";
      if (!of_toolkit) flags_.compiling.libraries.push_back(name + library);
    }
    return true;
  }

  // The emulator's headers need C++17.
  void set_standard(const std::string& value) {
    if (!is_one_of(value, "c++03 c++11 c++14 c++17 c++20")) {
      throw InputError("-std is ", value, ", and may be c++11, c++14, c++17 or c++20");
    }
    flags_.compiling.standard = value == "c++20" ? 20 : 17;
  }

  const Words& words_;
  NvccFlags& flags_;
  size_t next_ = 0;
};

}  // namespace

Words take_nvcc_flags(const Words& words, NvccFlags& flags) {
  return FlagReader(words, flags).read();
}

void set_architecture(const std::string& spelled, NvccFlags& flags) {
  if (is_one_of(spelled, "auto native all all-major")) return;
  const std::string number = spelled.substr(spelled.find('_') + 1);
  const bool known = is_one_of(number, "30 35 37 50 52 53 60 61 62 70 72 75 80 86 87 89 90 90a");
  if (!known || (spelled != "sm_" + number && spelled != "compute_" + number)) {
    throw InputError("--arch is ", spelled,
                     ", and the emulator imitates sm_75, sm_80 and sm_90a. Choose one, or leave "
                     "it out for the oldest that the program needs");
  }
  const int asked = std::atoi(number.c_str());
  const int imitated = asked < 80 ? 75 : asked < 90 ? 80 : 90;
  flags.compiling.architecture = imitated;
  if (architecture_name(imitated) == "sm_" + number) return;
  flags.notes.push_back(
      pop::concat("Imitating ", architecture_name(imitated), " for ", spelled, '.'));
}

}  // namespace pop_emulator
