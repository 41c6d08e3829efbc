#include "tools/emulator/runner/program.hpp"

#include <algorithm>
#include <filesystem>
#include <future>
#include <utility>

#include "common/support/strings.hpp"
#include "pop_emulator_toolchain.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/runner/device_rules.hpp"
#include "tools/emulator/runner/outline.hpp"

namespace pop_emulator {
namespace {

bool mentions(const std::string& text, std::initializer_list<const char*> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](const char* part) { return text.find(part) != text.npos; });
}

// Only the optimiser makes a crash of a missing return, and nvcc leaves it off for the host.
bool lacks_return(const std::string& messages) { return mentions(messages, {"-Wreturn-type"}); }

bool includes_toolkit(const SourceFiles& files) {
  for (const SourceFile& file : files) {
    for (int i = 0; i < file.tokens.size(); ++i) {
      if (!file.begins_directive(i, "include")) continue;
      const std::string_view name =
          file.tokens[i + 2].is("<") ? file.tokens[i + 3].text : file.tokens[i + 2].text.substr(1);
      for (const char* start : {"cu", "nv", "thrust", "vector_", "driver_", "device_"}) {
        if (pop::starts_with(name, start)) return true;
      }
    }
  }
  return false;
}

std::string shell_word(const std::string& word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + '\'';
}

}  // namespace

Program::Program(std::string path, const Words& sources, CompileSettings settings)
    : path_(std::move(path)),
      settings_(std::move(settings)),
      compiler_(settings_),
      standard_is_open_(settings_.standard == 0) {
  for (const std::string& source : sources) {
    const std::string stem = pop::concat(path_, '.', units_.size());
    Unit& unit = units_.emplace_back();
    unit.stem = stem;
    unit.files = rewrite_file({source, stem + ".cpp", settings_.include_folders, settings_.root});
    unit.sources = read_sources(unit.files, settings_);

    // nvcc goes by the ending, unless it is told that a file with kernels is CUDA all the same.
    const std::string ending = std::filesystem::path(source).extension();
    const bool for_host = Token{Token::word, ending, false}.is_one_of(".c .cc .cpp .cxx") &&
                          !mentions(unit.sources.front().text, {"__global__", "__device__", "<<<"});
    unit.language = !for_host                        ? Unit::cuda
                    : includes_toolkit(unit.sources) ? Unit::cpp_with_runtime
                    : ending == ".c"                 ? Unit::c
                                                     : Unit::cpp;
  }
  if (settings_.architecture == 0) choose_architecture();
  choose_dialect();
}

void Program::choose_architecture() {
  for (const int architecture : {75, 80, 90}) {
    settings_.architecture = architecture;
    std::vector<Need> needs;
    for (const Unit& unit : units_) {
      if (needs.empty()) needs = needs_beyond(architecture, unit.sources);
    }
    if (needs.empty()) return;
    const auto strict = std::find_if(needs.begin(), needs.end(), [](auto& n) { return n.strict; });
    const Need& need = strict == needs.end() ? needs[0] : *strict;
    reason_ = pop::concat(need.feature, " at ", need.file->name, ':', need.line);
  }
}

// clang's OpenMP is a package of its own, so it is asked for only if the program cannot do without.
void Program::choose_dialect() {
  if (standard_is_open_) settings_.standard = 17;
  for (const Unit& unit : units_) {
    const SourceFiles& files = unit.sources;
    if (spells(files, {"omp", ".", "h"}) || spells(files, {"\"omp.h\""}) ||
        (!compiler_.is_clang() && spells(files, {"pragma", "omp"}))) {
      openmp_ = {"-fopenmp"};
    }
    for (const char* header : {"span", "concepts", "ranges", "bit", "numbers", "compare"}) {
      if (standard_is_open_ && spells(files, {"include", "<", header, ">"}))
        settings_.standard = 20;
    }
  }
}

Words Program::cuda_sources() const {
  Words sources;
  for (const Unit& unit : units_) {
    if (unit.language == Unit::cuda) sources.push_back(unit.files[0]);
  }
  return sources;
}

Words Program::own_files() const {
  Words files;
  for (const Unit& unit : units_) files = files + unit.files;
  return files;
}

std::vector<Need> Program::lacking_in(const Unit& unit) const {
  std::vector<Need> lacking;
  for (const Need& need : needs_beyond(settings_.architecture, unit.sources)) {
    if (need.strict) lacking.push_back(need);
  }
  return lacking;
}

std::vector<Need> Program::lacking() const {
  for (const Unit& unit : units_) {
    if (std::vector<Need> lacking = lacking_in(unit); !lacking.empty()) return lacking;
  }
  return {};
}

Compiled Program::build() {
  std::string warnings;
  for (const Unit& unit : units_) {
    Exit exit = compile(unit);
    if (exit.status != 0 && relax_for(exit.err)) {
      if (Exit again = compile(unit); again.status == 0) exit = std::move(again);
    }
    Compiled compiled = compiler_.explained(exit, unit.files);
    if (!compiled.succeeded) return compiled;
    warnings += compiled.messages;
    if (unit.language != Unit::cuda) continue;

    const Breaches found =
        check_device_rules(unit.stem + ".checked.o", unit.sources, lacking_in(unit), settings_);
    breaches_.insert(breaches_.end(), found.begin(), found.end());
  }
  write_optimising_script(lacks_return(warnings));
  const Compiled linked = link();
  return {linked.succeeded, warnings + linked.messages};
}

bool Program::warns_of_fault(const std::string& warnings) const {
  const auto is_in_host_code = [&](const std::string& warning) {
    for (const Unit& unit : units_) {
      for (const auto& [name, function] : outline_of(unit.sources)) {
        const std::string file = function.file->name + ':';
        if (function.kind != Declared::definition || !pop::starts_with(warning, file)) continue;
        const int line = std::atoi(warning.c_str() + file.size());
        if (line < function.first_line || line > function.last_line) continue;
        return !function.marks.for_gpu() && !function.inside.for_gpu();
      }
    }
    return false;
  };
  const Words lines = pop::split(warnings, '\n');
  return std::any_of(lines.begin(), lines.end(), [&](const std::string& line) {
    return mentions(line, {": warning: "}) && mentions(line, {"uninitialized", "-Wreturn-type"}) &&
           !is_in_host_code(line);
  });
}

// nvcc includes these headers in every file, and in device code lets these liberties pass.
Words Program::cuda_flags() const {
  Words flags = compiler_.cuda_flags(settings_.architecture) + openmp_;
  flags.push_back(pop::concat("-std=gnu++", settings_.standard));
  for (const char* header : {"ctype.h", "new", "utility"})
    flags = flags + Words{"-include", header};
  flags = flags + Words{"-Wno-narrowing", "-Wno-register"};
  if (!compiler_.is_clang()) flags.push_back("-Wno-class-memaccess");  // dim3 has a constructor
  if (permissive_) flags.push_back("-fpermissive");
  if (!compiler_.is_clang()) return flags;
  return flags + Words{"-Wno-reserved-user-defined-literal", "-Wno-invalid-source-encoding"};
}

// Whether another try is worth it. -fpermissive would also hide true errors, so there must be none.
bool Program::relax_for(const std::string& errors) {
  if (standard_is_open_ && settings_.standard == 17 &&
      mentions(errors, {"C++20", "c++20", "c++2a", "-fconcepts", "'concept'", "'consteval'",
                        "'requires'", "'auto' not allowed in function prototype", "'typename'"})) {
    settings_.standard = 20;
    return true;
  }
  bool harmless = false;
  for (const std::string& line : pop::split(errors, '\n')) {
    if (!mentions(line, {" error: "})) continue;
    harmless = mentions(line, {"jump to label", "jump to case label", "extra qualification",
                               "that depend on a template parameter"});
    if (!harmless) break;
  }
  return harmless && !std::exchange(permissive_, true);
}

Exit Program::compile(const Unit& unit) const {
  if (unit.language != Unit::cuda) return compile_host(unit);
  Words checked = cuda_flags() + compiler_.checked_flags();
  checked.push_back("-fsanitize-coverage=trace-cmp");
  if (!compiler_.is_clang()) checked.push_back("-fno-gnu-unique");

  std::future<Exit> of_host = std::async(std::launch::async, [&] { return compile_host(unit); });
  Exit of_kernels =
      compiler_.run(checked + Words{"-c", unit.stem + ".cpp", "-o", unit.stem + ".checked.o"});
  Exit exit = of_host.get();
  if (of_kernels.status != 0) return of_kernels;
  exit.err += of_kernels.err;
  return exit;
}

// The host's pass keeps the hooks on loads and stores, to see what it does to the GPU's memory.
Exit Program::compile_host(const Unit& unit) const {
  Words flags = {"-O1", "-gdwarf-4", "-g1", "-U_FORTIFY_SOURCE", "-fsanitize=thread"};
  flags = flags + Words{"-fno-optimize-sibling-calls", "-o", unit.stem + ".host.o", "-c"};
  flags = flags + (compiler_.is_clang()
                       ? Words{"-Wno-pass-failed", "-mllvm", "-tsan-distinguish-volatile", "-mllvm",
                               "-tsan-instrument-func-entry-exit=0"}
                       : Words{"-finline-small-functions", "--param=tsan-distinguish-volatile=1",
                               "--param=tsan-instrument-func-entry-exit=0"});
  if (unit.language == Unit::cuda || unit.language == Unit::cpp_with_runtime) {
    flags = flags + cuda_flags() + Words{"-DPOP_CHECKED", "-DPOP_HOST_PASS", unit.stem + ".cpp"};
  } else {
    flags = flags + openmp_ + Words{shown_name(unit.files[0], settings_.root)};
    for (const std::string& folder : settings_.include_folders) flags.push_back("-I" + folder);
    if (unit.language == Unit::c) return compiler_.run_c(flags + Words{"-O0"});
    flags.push_back(pop::concat("-std=gnu++", settings_.standard));
  }
  Exit exit = compiler_.run(flags);
  if (exit.status == 0 && lacks_return(exit.err)) {
    exit.status = compiler_.run(flags + Words{"-O0"}).status;
  }
  return exit;
}

// The checked pass keeps all its symbols to itself, and loses its initialisers.
Compiled Program::link() const {
  Words host, checked;
  for (const Unit& unit : units_) {
    host.push_back(unit.stem + ".host.o");
    if (unit.language == Unit::cuda) checked.push_back(unit.stem + ".checked.o");
  }
  std::vector<Words> steps;
  if (!checked.empty()) {
    const std::string kernels = path_ + ".checked.o";
    steps = {
        Words{"ld", "-r", "--force-group-allocation", "-o", kernels} + checked,
        {"objcopy", "--wildcard", "--localize-symbol=*", "--remove-section=.init_array*", kernels}};
    host.push_back(kernels);
  }
  steps.push_back(Words{compiler_.name(), "-o", path_} + host + settings_.libraries + openmp_ +
                  pop::split(toolchain::libraries, ';'));
  for (const Words& step : steps) {
    const Exit exit = run_tool(step);
    if (exit.status != 0) return {false, explain_linker(exit.err)};
  }
  return {true, ""};
}

// Fusing no multiplication with an addition, it computes what the checked pass does. If the
// rewriter has misread a kernel, its loop over threads does not compile, and the pass does without.
void Program::write_optimising_script(bool plain) const {
  const std::string path = std::filesystem::absolute(path_);
  write_scratch_file(path + ".ld",
                     "SECTIONS { /DISCARD/ : { *(.init_array*) } } INSERT BEFORE .init_array;\n");
  Words command = {compiler_.name(), "-w", plain ? "-O0" : "-O2", "-ffp-contract=off"};
  command = command + Words{"-fno-math-errno", "-fPIC", "-fno-semantic-interposition", "-shared"};
  command = command + Words{"-Wl,-Bsymbolic", "-T", path + ".ld", "-o", path + ".so"};
  command = command + pop::split(toolchain::cpu_flags, ' ') + cuda_flags() + settings_.flags;
  if (!compiler_.is_clang()) command.push_back("-fno-gnu-unique");
  for (const Unit& unit : units_) {
    if (unit.language == Unit::cuda)
      command.push_back(std::filesystem::absolute(unit.stem + ".cpp"));
  }
  std::string line;
  for (const std::string& word : command) line += shell_word(word) + ' ';
  write_scratch_file(path + ".sh", line + "-DPOP_OPTIMISED_PASS || " + line + '\n');
}

Compiled compile_checked(const std::string& path, const Words& sources,
                         const CompileSettings& settings) {
  Program program(path, sources, settings);
  const Compiled compiled = program.build();
  return with_breaches(compiled, program.breaches(), settings.root);
}

}  // namespace pop_emulator
