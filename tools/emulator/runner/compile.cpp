#include "tools/emulator/runner/compile.hpp"

#include <algorithm>
#include <csignal>
#include <filesystem>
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

  Compiled link(const std::string& program, const Words& objects) const {
    const Exit exit =
        run_tool(Words{name_, "-o", program} + objects + split(toolchain::libraries, ';'));
    return {exit.status == 0, exit.status == 0 ? exit.err : explain_linker(exit.err)};
  }

 private:
  Compiled compile_cuda(const std::string& object, const std::string& source, bool checked) const {
    const std::string rewritten = object + ".cpp";
    Words files = rewrite_file({source, rewritten, settings_.include_folders, settings_.root});
    if (!settings_.own_headers) files.resize(1);

    const Words cuda =
        split(toolchain::emulated_flags, ';') + Words{"-isystem", toolchain::include_folder};
    const Words level =
        checked ? split(clang_ ? toolchain::clang_flags : toolchain::gcc_flags, ';') : Words{"-O2"};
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
  const Compiler compiler(settings);
  Words objects;
  std::string warnings;
  for (const std::string& source : sources) {
    objects.push_back(pop::concat(program, '.', objects.size(), ".o"));
    Compiled compiled = compiler.compile(objects.back(), source, Code::checked_cuda);
    if (!compiled.succeeded) return compiled;
    warnings += compiled.messages;
  }
  const Compiled linked = compiler.link(program, objects);
  return {linked.succeeded, warnings + linked.messages};
}

Exit run_tool(const Words& words, const std::string& folder, double seconds) {
  Exit exit = run_process({words, {"LC_ALL=C"}, seconds, true, folder});
  if (exit.signal == SIGINT) throw std::runtime_error("interrupted");
  return exit;
}

}  // namespace pop_emulator
