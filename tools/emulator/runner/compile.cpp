#include "tools/emulator/runner/compile.hpp"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <future>
#include <stdexcept>

#include "common/support/strings.hpp"
#include "pop_emulator_toolchain.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/rewriter/tokens.hpp"
#include "tools/emulator/runner/messages.hpp"

namespace pop_emulator {
namespace {

namespace fs = std::filesystem;
using pop::run_process;
using pop::split;

class Compiler {
 public:
  explicit Compiler(const CompileSettings& settings)
      : settings_(settings),
        name_(settings.compiler.empty() ? toolchain::compiler : settings.compiler),
        clang_(run_tool({name_, "--version"}).out.find("clang") != std::string::npos) {}

  Compiled compile(const std::string& object, const std::string& source, Code code) const {
    if (code != Code::host) return compile_cuda(object, source, code == Code::checked_cuda);
    const std::string file = shown_name(fs::canonical(source), settings_.root);
    const Words output = {"-c", file, "-o", fs::absolute(object)};
    return explained(run(output, settings_.root), {file});
  }

  // A whole program, in the passes that runtime/passes.hpp describes.
  Compiled build(const std::string& program, const Words& sources) const {
    Words rewritten, host_objects, checked_objects;
    std::string warnings;
    for (const std::string& source : sources) {
      const std::string stem = pop::concat(program, '.', rewritten.size());
      rewritten.push_back(stem + ".cpp");
      host_objects.push_back(stem + ".host.o");
      checked_objects.push_back(stem + ".checked.o");
      Words files =
          rewrite_file({source, rewritten.back(), settings_.include_folders, settings_.root});
      for (std::string& file : files) file = shown_name(file, settings_.root);

      Compiled compiled = explained(
          compile_passes(rewritten.back(), host_objects.back(), checked_objects.back()), files);
      if (!compiled.succeeded) return compiled;
      warnings += compiled.messages;
    }
    write_optimising_script(program, rewritten, lacks_return(warnings));
    const Compiled linked = link(program, host_objects, checked_objects);
    return {linked.succeeded, warnings + linked.messages};
  }

 private:
  Words cuda_flags() const {
    return split(toolchain::emulated_flags, ';') +
           Words{"-isystem", toolchain::include_folder,
                 pop::concat("-DPOP_ARCH=", 10 * settings_.architecture)};
  }

  Words checked_flags() const {
    return split(clang_ ? toolchain::clang_flags : toolchain::gcc_flags, ';');
  }

  // Only the optimiser makes a crash of a missing return, and nvcc leaves it off for the host.
  static bool lacks_return(const std::string& messages) {
    return messages.find("-Wreturn-type") != std::string::npos;
  }

  // The host's pass keeps the hooks on loads and stores, to see what it does to the GPU's memory.
  Exit compile_passes(const std::string& source, const std::string& host_object,
                      const std::string& checked_object) const {
    Words host = cuda_flags() + Words{"-DPOP_CHECKED",
                                      "-DPOP_HOST_PASS",
                                      "-O1",
                                      "-gdwarf-4",
                                      "-g1",
                                      "-U_FORTIFY_SOURCE",
                                      "-fsanitize=thread",
                                      "-fno-optimize-sibling-calls",
                                      "-c",
                                      source,
                                      "-o",
                                      host_object};
    host = host + (clang_ ? Words{"-Wno-pass-failed", "-mllvm", "-tsan-distinguish-volatile",
                                  "-mllvm", "-tsan-instrument-func-entry-exit=0"}
                          : Words{"-finline-small-functions", "--param=tsan-distinguish-volatile=1",
                                  "--param=tsan-instrument-func-entry-exit=0"});
    Words checked = cuda_flags() + checked_flags() +
                    Words{"-fsanitize-coverage=trace-cmp", "-c", source, "-o", checked_object};
    if (!clang_) checked.push_back("-fno-gnu-unique");

    std::future<Exit> of_host = std::async(std::launch::async, [&] { return run(host); });
    const Exit of_kernels = run(checked);
    Exit exit = of_host.get();
    if (of_kernels.status != 0) return of_kernels;
    if (exit.status == 0 && lacks_return(exit.err)) exit.status = run(host + Words{"-O0"}).status;
    exit.err += of_kernels.err;
    return exit;
  }

  // The checked pass keeps all its symbols to itself, and loses its initialisers.
  Compiled link(const std::string& program, const Words& host, const Words& checked) const {
    const std::string kernels = program + ".checked.o";
    for (const Words& step :
         {Words{"ld", "-r", "--force-group-allocation", "-o", kernels} + checked,
          Words{"objcopy", "--wildcard", "--localize-symbol=*", "--remove-section=.init_array*",
                kernels},
          Words{name_, "-o", program} + host + Words{kernels} + split(toolchain::libraries, ';')}) {
      const Exit exit = run_tool(step);
      if (exit.status != 0) return {false, explain_linker(exit.err)};
    }
    return {true, ""};
  }

  // Fusing no multiplication with an addition, it computes what the checked pass does.
  void write_optimising_script(const std::string& program, const Words& sources, bool plain) const {
    const std::string path = fs::absolute(program);
    write_scratch_file(path + ".ld",
                       "SECTIONS { /DISCARD/ : { *(.init_array*) } } INSERT BEFORE .init_array;\n");
    Words command = Words{name_,
                          "-std=gnu++17",
                          "-w",
                          plain ? "-O0" : "-O2",
                          "-ffp-contract=off",
                          "-fno-math-errno",
                          "-fPIC",
                          "-fno-semantic-interposition",
                          "-shared",
                          "-Wl,-Bsymbolic",
                          "-T",
                          path + ".ld",
                          "-o",
                          path + ".so"} +
                    split(toolchain::cpu_flags, ' ') + cuda_flags() + settings_.flags;
    if (!clang_) command.push_back("-fno-gnu-unique");
    for (const std::string& source : sources) command.push_back(fs::absolute(source));
    std::string script = "exec";
    for (const std::string& word : command) {
      script += " '";
      for (const char c : word) script += c == '\'' ? "'\\''" : std::string(1, c);
      script += '\'';
    }
    write_scratch_file(path + ".sh", script + '\n');
  }

  Compiled compile_cuda(const std::string& object, const std::string& source, bool checked) const {
    const std::string rewritten = object + ".cpp";
    Words files = rewrite_file({source, rewritten, settings_.include_folders, settings_.root});
    if (!settings_.own_headers) files.resize(1);

    const Words cuda = cuda_flags(), level = checked ? checked_flags() : Words{"-O2"};
    Exit exit = run(cuda + level + Words{"-c", rewritten, "-o", object});

    // A local variable that was never set reaches no hook of the checker, so it is up to the
    // compiler's warning. g++ gives that only when it optimises, which takes a second run.
    const auto suspect = [](const std::string& file) {
      return may_leave_variable_unset(read_source_code(file));
    };
    if (exit.status == 0 && checked && !clang_ &&
        std::any_of(files.begin(), files.end(), suspect)) {
      exit = run(cuda + Words{"-Og", "-S", rewritten, "-o", object + ".s"});
    }
    for (std::string& file : files) file = shown_name(file, settings_.root);
    return explained(exit, files);
  }

  // The warnings are those that find bugs. A starter has arguments that it does not use yet.
  Exit run(const Words& more, const std::string& folder = "") const {
    Words words = {name_, "-std=gnu++17", "-pipe", "-Wall", "-Wno-unused", "-Wno-sign-compare"};
    words = words + (clang_ ? Words{"-ferror-limit=10", "-fno-caret-diagnostics",
                                    "-Wconditional-uninitialized"}
                            : Words{"-fmax-errors=10", "-fno-diagnostics-show-caret"});
    return run_tool(words + settings_.flags + more, folder, settings_.seconds);
  }

  Compiled explained(const Exit& exit, const Words& files) const {
    const bool succeeded = exit.status == 0;
    return {succeeded, explain_compiler(exit.err, succeeded, files, settings_.root),
            exit.timed_out};
  }

  const CompileSettings& settings_;
  std::string name_;
  bool clang_;
};

// Is token `i` a name that follows a type or a comma, and ends its part of the statement?
bool ends_declarator(const Source& source, int i) {
  if (source[i].kind != Token::word) return false;
  if (source[i - 1].kind != Token::word && !source[i - 1].is_one_of("* > , )")) return false;
  while (source[i + 1].is("[") && source.partner(i + 1) > 0) i = source.partner(i + 1);
  return source[i + 1].is_one_of("; ,");
}

}  // namespace

bool may_leave_variable_unset(const std::string& text) {
  const Source source(text);
  std::vector<bool> holds_statements = {false};  // of the file, and of each bracket that is open
  bool harmless = false, in_value = false;       // of the statement so far
  for (int i = 0; i < source.size(); ++i) {
    const Token& token = source[i];
    if (token.is_one_of("( [ {")) {
      holds_statements.push_back(token.is("{") || source[i - 1].is("for"));
    } else if (token.is_one_of(") ] }") && holds_statements.size() > 1) {
      holds_statements.pop_back();
    }
    if (token.is_one_of("; { }")) harmless = in_value = false;
    if (!holds_statements.back()) continue;

    harmless |= token.is_one_of("return break continue using template __shared__");
    if (token.is_one_of("= ,")) in_value = token.is("=");
    if (!harmless && !in_value && ends_declarator(source, i)) return true;
  }
  return false;
}

Compiled compile_object(const std::string& object, const std::string& source, Code code,
                        const CompileSettings& settings) {
  return Compiler(settings).compile(object, source, code);
}

Compiled compile_checked(const std::string& program, const Words& sources,
                         const CompileSettings& settings) {
  return Compiler(settings).build(program, sources);
}

Exit run_tool(const Words& words, const std::string& folder, double seconds) {
  Exit exit = run_process({words, {"LC_ALL=C"}, seconds, true, folder});
  if (exit.signal == SIGINT) throw std::runtime_error("interrupted");
  return exit;
}

}  // namespace pop_emulator
