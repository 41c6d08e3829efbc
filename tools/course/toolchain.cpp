#include "tools/course/toolchain.hpp"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "common/error.hpp"
#include "pop_course_build.hpp"
#include "tools/course/parallel.hpp"
#include "tools/course/places.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/runner/messages.hpp"

namespace pop::course {
namespace {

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

void build_target(const std::string& target, const std::string& product) {
  if (built_targets().count("all") || !built_targets().insert(target).second) return;
  if (!std::filesystem::exists(product)) {
    std::fprintf(stderr, "Building %s, which takes a while the first time\n", target.c_str());
  }
  const char* level = std::getenv("CMAKE_BUILD_PARALLEL_LEVEL");
  const std::string jobs = level ? level : concat(cores());
  const Exit exit =
      run_tool({build::cmake, "--build", build::folder, "--parallel", jobs, "--target", target});
  if (exit.status == 0) return;
  const std::string messages = exit.out + exit.err;
  const size_t error = messages.find("error");
  const size_t line = error == std::string::npos ? 0 : messages.rfind('\n', error) + 1;
  throw std::runtime_error("the course itself does not build:\n" + messages.substr(line, 2000));
}

Words listed_in(const std::string& name) {
  return split(read_file(in_build(concat("course/", name, ".objects"))), '\n');
}

// A link command as record_link.sh noted it, taken apart.
struct Link {
  std::string folder, linker;
  Words objects, rest;

  Link(const std::string& stage, Flavour flavour) {
    const Words words = split(read_file(link_record(stage, flavour)), '\n');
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

  Compiled with(const Words& own_objects, const std::string& program) const {
    const Exit exit = run_tool(Words{linker, "-o", program} + own_objects + rest, folder);
    return {exit.status == 0, exit.status == 0 ? "" : pop_emulator::explain_linker(exit.err)};
  }
};

Compiled compile_with_nvcc(const std::string& file, const std::string& folder, double seconds) {
  const Words flags = {"-std=c++17", has_card() ? "-arch=native" : "-arch=sm_75",
                       "--default-stream=per-thread", "-I", build::checkout};
  const Exit exit = run_tool(split(build::nvcc, ';') + flags + Words{"-c", file, "-o", "answer.o"},
                             folder, seconds);
  const bool succeeded = exit.status == 0;
  return {succeeded, pop_emulator::explain_compiler(exit.out + exit.err, succeeded, {file}, folder),
          exit.timed_out};
}

Words symbols(const Words& arguments, char type) {
  const Exit exit = run_tool(Words{build::nm, "--demangle", "--extern-only"} + arguments);
  expect(exit.status == 0, "nm failed: ", exit.err);
  Words names;
  for (const std::string& line : split(exit.out, '\n')) {
    const size_t at = line.find(concat(' ', type, " pop::"));
    if (at != std::string::npos) names.push_back(line.substr(at + 3));
  }
  return names;
}

}  // namespace

bool has_nvcc() { return *build::nvcc != '\0'; }

bool has_card() {
  static const bool found = [] {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (!has_nvcc() || (visible && (*visible == '\0' || *visible == '-'))) return false;
    return run_tool({"sh", "-c", "nvidia-smi -L"}).status == 0;
  }();
  return found;
}

std::string link_record(const std::string& stage, Flavour flavour) {
  return in_build(concat("course/", flavoured(stage, flavour), ".link"));
}

void build_checks(const std::string& stage, Flavour flavour) {
  build_target(flavoured(stage + "_checks", flavour), link_record(stage, flavour));
}

void build_program(const std::string& stage, Flavour flavour) {
  build_target(flavoured(stage, flavour), link_record(stage, flavour));
}

void assume_built() { built_targets().insert("all"); }

Compiled compile(const Exercise& exercise, const std::string& source, Flavour flavour,
                 const std::string& folder, double seconds) {
  const std::string copy = concat(folder, '/', exercise.file());
  std::filesystem::create_directories(std::filesystem::path(copy).parent_path());
  pop_emulator::write_scratch_file(copy, source);
  if (flavour == Flavour::native && !exercise.on_host()) {
    return compile_with_nvcc(exercise.file(), folder, seconds);
  }

  pop_emulator::CompileSettings settings;
  settings.include_folders = {build::checkout};
  settings.flags = {"-std=c++17", "-I", build::checkout};
  settings.root = folder;
  settings.own_headers = false;
  settings.seconds = seconds;
  Code code = flavour == Flavour::checked ? Code::checked_cuda : Code::unchecked_cuda;
  if (exercise.on_host()) {  // -Og is the least at which g++ sees a variable that was never set
    code = Code::host;
    settings.flags.push_back(flavour == Flavour::checked ? "-Og" : "-O2");
    settings.flags.push_back("-D_GLIBCXX_ASSERTIONS");
  }
  return pop_emulator::compile_object(folder + "/answer.o", copy, code, settings);
}

Compiled link_check(const Exercise& exercise, Flavour flavour, const std::string& folder) {
  Words objects = listed_in("harness") + listed_in(flavoured("observer", flavour));
  objects.push_back(folder + "/answer.o");
  for (const std::string& object : listed_in(exercise.stage)) {
    if (ends_with(object, concat('/', exercise.stem(), ".cpp.o"))) objects.push_back(object);
  }
  return Link(exercise.stage, flavour).with(objects, folder + "/check");
}

Compiled link_program(const std::string& stage, Flavour flavour, const Words& objects,
                      const std::string& program) {
  const Link link(stage, flavour);
  return link.with(link.objects + objects, program);
}

Words stage_libraries(const std::string& stage, Flavour flavour) {
  const Link link(stage, flavour);
  std::set<std::string> libraries;
  for (const std::string& word : link.rest) {
    if (word.find("libpop_0") == std::string::npos) continue;
    libraries.insert(std::filesystem::path(link.folder) / word);
  }
  return {libraries.begin(), libraries.end()};
}

Words functions_defined(const Words& files) {
  return symbols(Words{"--defined-only"} + files, 'T');
}
Words functions_called(const std::string& object) { return symbols({"-u", object}, 'U'); }

}  // namespace pop::course
