#include "tools/course/toolchain.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>

#include "common/error.hpp"
#include "pop_course_build.hpp"
#include "tools/course/places.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/runner/messages.hpp"

namespace pop::course {
namespace {

namespace fs = std::filesystem;
using pop_emulator::Code;
using pop_emulator::read_file;
using pop_emulator::run_tool;

std::string flavoured(const std::string& name, Flavour flavour) {
  const char* suffixes[] = {"-checked", "-emulated", ""};
  return name + suffixes[static_cast<int>(flavour)];
}

std::set<std::string>& built_targets() {
  static std::set<std::string> targets;
  return targets;
}

// The script is the one that ./course builds with. It shows the progress, and any error.
void build_target(const std::string& target) {
  if (built_targets().count("all") || !built_targets().insert(target).second) return;
  Command command{
      {"bash", in_checkout("tools/setup/make.sh"), build::cmake, build::folder, target}};
  command.capture = false;
  const int lock = open(build::folder, O_RDONLY | O_CLOEXEC);  // answers are checked side by side
  flock(lock, LOCK_EX);
  const Exit exit = run_process(command);
  close(lock);
  if (exit.signal == SIGINT) throw std::runtime_error("interrupted");
  if (exit.status != 0) throw std::runtime_error("the course itself does not build");
}

// A link command as record_link.sh noted it, taken apart.
struct Link {
  std::string folder, linker;
  Words objects, rest;
  bool emulated;

  Link(const std::string& program, Flavour flavour) : emulated(flavour != Flavour::native) {
    const Words words = split(read_file(link_record(program, flavour)), '\n');
    folder = words.at(0);
    linker = words.at(1);
    for (size_t i = 2; i < words.size(); ++i) {
      const auto is_depfile = [&](size_t at) {
        return at < words.size() && words[at].find("--dependency-file") != std::string::npos;
      };
      if (words[i] == "-o" || (words[i] == "-Xlinker" && is_depfile(i + 1))) {
        ++i;
      } else if (!is_depfile(i)) {
        (ends_with(words[i], ".o") ? objects : rest).push_back(words[i]);
      }
    }
  }

  // The objects and libraries that have this in their names.
  Words files(const std::string& part = "") const {
    std::set<std::string> found;
    for (const std::string& word : objects + rest) {
      if (word[0] != '-' && fs::path(word).filename().string().find(part) != std::string::npos) {
        found.insert(fs::path(folder) / word);
      }
    }
    return {found.begin(), found.end()};
  }

  // Few answers need more than the emulator's core, so the rest is built when one first does.
  Linked with(const Words& own_objects, const std::string& program) const {
    const Words start = Words{linker, "-o", program} + own_objects;
    Exit exit = run_tool(start + rest, folder);
    const bool lacks_own_function = contains(exit.err, "reference to `pop::exercise::");
    const bool with_extras = exit.status != 0 && emulated && !lacks_own_function;
    if (with_extras) {
      build_whole_emulator();
      exit = run_tool(start + Words{emulator_extras()} + rest, folder);
    }
    const bool succeeded = exit.status == 0;
    return {{succeeded, succeeded ? "" : pop_emulator::explain_linker(exit.err)}, with_extras};
  }
};

// As CUDA sees it, and 0 if it cannot use the GPU.
int architecture_of_the_gpu() {
  static const int architecture = [] {
    build_target("answer");
    const Exit exit = run_tool({in_build("course/answer"), "architecture"}, "", 60);
    return static_cast<int>(std::strtol(exit.out.c_str(), nullptr, 10));
  }();
  return architecture;
}

// Code for sm_90a has no PTX beside it, which would have to do without wgmma.
std::string nvcc_target(const Exercise& exercise) {
  if (exercise.architecture == 90) return "-gencode=arch=compute_90a,code=sm_90a";
  const int needed = std::max(exercise.architecture, 75);
  const bool runs_here = has_gpu() && (needed == 75 || architecture_of_the_gpu() >= needed);
  return runs_here ? "-arch=native" : concat("-arch=sm_", needed);
}

Compiled compile_with_nvcc(const Exercise& exercise, const std::string& folder, double seconds) {
  const std::string file = exercise.file();
  const Words flags = {"-std=c++17", nvcc_target(exercise), "--default-stream=per-thread", "-I",
                       build::checkout};
  const Exit exit = run_tool(split(build::nvcc, ';') + flags + Words{"-c", file, "-o", "answer.o"},
                             folder, seconds);
  const bool succeeded = exit.status == 0;
  return {succeeded, pop_emulator::explain_compiler(exit.out + exit.err, succeeded, {file}, folder),
          exit.timed_out};
}

}  // namespace

bool has_nvcc() { return *build::nvcc != '\0'; }

bool has_gpu() {
  static const bool found = [] {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (!has_nvcc() || (visible && (*visible == '\0' || *visible == '-'))) return false;
    return run_tool({"sh", "-c", "nvidia-smi -L"}).status == 0;
  }();
  return found;
}

// A GPU that cannot be used lacks nothing: the attempt to run on it says why not.
std::string what_the_gpu_lacks(const Exercise& exercise) {
  if (exercise.architecture <= 75) return "";
  const int yours = architecture_of_the_gpu();
  if (yours == 0 || suits(yours, exercise)) return "";
  return concat("it needs ", architecture_of(exercise), ", and yours is sm_", yours);
}

std::string link_record(const std::string& program, Flavour flavour) {
  return in_build(concat("course/", flavoured(program, flavour), ".link"));
}

void build_checks(const std::string& stage, Flavour flavour) {
  build_target(flavoured(stage + "_checks", flavour));
}

void build_program(const std::string& stage, Flavour flavour) {
  build_target(flavoured(stage, flavour));
}

void build_whole_emulator() { build_target("pop_emulator_extras"); }

void assume_built() { built_targets().insert("all"); }

Compiled compile(const Exercise& exercise, const std::string& source, Flavour flavour,
                 const std::string& folder, double seconds) {
  const std::string copy = concat(folder, '/', exercise.file());
  fs::create_directories(fs::path(copy).parent_path());
  pop_emulator::write_scratch_file(copy, source);
  if (flavour == Flavour::native && !exercise.on_host()) {
    return compile_with_nvcc(exercise, folder, seconds);
  }

  pop_emulator::CompileSettings settings;
  settings.include_folders = {build::checkout};
  settings.flags = {"-std=c++17", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM", "-I", build::checkout};
  settings.root = folder;
  settings.own_headers = false;
  settings.seconds = seconds;
  settings.architecture = exercise.architecture;
  Code code = flavour == Flavour::checked ? Code::checked_cuda : Code::unchecked_cuda;
  if (exercise.on_host()) {  // -Og is the least at which g++ sees a variable that was never set
    code = Code::host;
    settings.flags.push_back(flavour == Flavour::checked ? "-Og" : "-O2");
    settings.flags = settings.flags + Words{"-D_GLIBCXX_ASSERTIONS", "-gdwarf-4", "-g1"};
  }
  try {
    return pop_emulator::compile_object(folder + "/answer.o", copy, code, settings);
  } catch (const std::runtime_error& error) {
    if (!starts_with(error.what(), "cannot read")) throw;
    return {false, concat(exercise.file(), ": error: in an #include, ", error.what(), '\n')};
  }
}

Linked link_answer(const Exercise& exercise, Flavour flavour, const std::string& folder) {
  const Link link("answer", flavour);
  Words words = link.objects + Words{folder + "/answer.o", check_object(exercise)};
  for (const auto& [name, kind] : symbols_in({check_object(exercise)})) {
    if (kind != Symbol::undefined || !starts_with(name, "_ZN3pop3cpu")) continue;
    words.push_back(concat("-Wl,--defsym=", name, "=pop_withheld"));  // a reference in pop::cpu
  }
  return link.with(words, folder + "/answer");
}

Linked link_program(const std::string& stage, Flavour flavour, const Words& objects,
                    const std::string& program) {
  const Link link(stage, flavour);
  return link.with(link.objects + objects, program);
}

std::string judge_of(const std::string& stage) { return in_build("course/judge-" + stage); }

std::string check_object(const Exercise& exercise) {
  const std::string list = in_build(concat("course/", exercise.stage, ".objects"));
  for (const std::string& object : split(read_file(list), '\n')) {
    if (ends_with(object, concat('/', exercise.check, ".cpp.o"))) return object;
  }
  throw std::runtime_error(concat(exercise.id, " has no check in tools/course/checks"));
}

Words stage_libraries(const std::string& stage, Flavour flavour) {
  const Link link(stage, flavour);
  return link.files("libpop_0") + link.files("libpop_muon");
}

Words libraries_of_the_judge(const std::string& stage) {
  return stage_libraries("judge-" + stage, Flavour::checked);
}

Words shared_libraries(const std::string& stage) {
  return Link("judge-" + stage, Flavour::checked).files(".so");
}

Words code_beside_an_answer() {
  const Link link("answer", Flavour::checked);
  return link.files(".cpp.o") + link.files("libpop_");
}

std::string emulator_extras() { return in_build("tools/emulator/libpop_emulator_extras.a"); }

Words link_inputs(const Exercise& exercise) {
  return Link("answer", Flavour::checked).files() +
         Words{link_record("answer", Flavour::checked), check_object(exercise), emulator_extras(),
               in_build(concat("course/", exercise.stage, ".objects"))};
}

Words headers_for_answers() {
  Words headers = {in_checkout("tools/emulator/include")};
  for (const std::string& part : stages() + Words{"common"}) {
    for (fs::recursive_directory_iterator file(in_checkout(part)), end; file != end; ++file) {
      const fs::path name = file->path().filename();
      if (name == "solutions" || name == "exercises" || (name == "fast" && part != "common")) {
        file.disable_recursion_pending();
      }
      if (name.extension() == ".hpp" || name.extension() == ".cuh") headers.push_back(file->path());
    }
  }
  return headers;
}

std::vector<Symbol> symbols_in(const Words& files) {
  std::string table;
  Command nm{Words{build::nm, "-P", "--no-sort"} + files};
  nm.output = [&](std::string_view piece) { table += piece; };  // however long it is
  const Exit exit = run_process(nm);
  expect(exit.status == 0, "nm failed: ", exit.err);

  std::vector<Symbol> symbols;
  for (const std::string& line : split(table, '\n')) {  // "NAME LETTER ADDRESS SIZE", or "FILE:"
    const size_t space = line.find(' ');
    if (space == std::string::npos || line.back() == ':') continue;
    const char letter = line[space + 1];
    const Symbol::Kind kind = std::strchr("Uvw", letter)   ? Symbol::undefined
                              : std::strchr("VWu", letter) ? Symbol::weak
                              : std::islower(letter)       ? Symbol::local
                                                           : Symbol::strong;
    symbols.push_back({line.substr(0, space), kind});
  }
  return symbols;
}

}  // namespace pop::course
