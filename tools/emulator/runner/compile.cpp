// One file into one object, as an exercise's answer is compiled.
#include "tools/emulator/runner/compile.hpp"

#include <algorithm>
#include <filesystem>

#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/runner/architecture.hpp"
#include "tools/emulator/runner/compiler.hpp"
#include "tools/emulator/runner/device_rules.hpp"

namespace pop_emulator {
namespace {

Compiled compile_host(const std::string& object, const std::string& source,
                      const CompileSettings& settings) {
  const Compiler compiler(settings);
  const std::string path = std::filesystem::canonical(source);
  const Words output = {"-c", shown_name(path, settings.root), "-o",
                        std::filesystem::absolute(object)};
  return compiler.explained(compiler.run(output, settings.root), {path});
}

int oldest_architecture_for(const SourceFiles& sources) {
  for (const int architecture : {75, 80}) {
    if (needs_beyond(architecture, sources).empty()) return architecture;
  }
  return 90;
}

Compiled compile_cuda(const std::string& object, const std::string& source, bool checked,
                      CompileSettings settings) {
  const Compiler compiler(settings);
  const std::string rewritten = object + ".cpp";
  const Words files = rewrite_file({source, rewritten, settings.include_folders, settings.root});
  const Words blamed = settings.own_headers ? files : Words{files[0]};
  const SourceFiles sources = read_sources(files, settings);
  if (settings.architecture == 0) settings.architecture = oldest_architecture_for(sources);

  const Words cuda = compiler.cuda_flags(settings.architecture);
  const Words level = checked ? compiler.checked_flags() : Words{"-O2"};
  Exit exit = compiler.run(cuda + level + Words{"-c", rewritten, "-o", object});
  if (exit.status != 0 || !checked) return compiler.explained(exit, blamed);

  // A local variable that was never set reaches no hook of the checker, so it is up to the
  // compiler's warning. g++ gives that only when it optimises, which takes a second run.
  const auto suspect = [](const std::string& file) {
    return may_leave_variable_unset(read_source_code(file));
  };
  if (!compiler.is_clang() && std::any_of(blamed.begin(), blamed.end(), suspect)) {
    exit = compiler.run(cuda + Words{"-Og", "-S", rewritten, "-o", object + ".s"});
  }
  return with_breaches(compiler.explained(exit, blamed),
                       check_device_rules(object, sources, {}, settings), settings.root);
}

}  // namespace

Compiled compile_object(const std::string& object, const std::string& source, Code code,
                        const CompileSettings& settings) {
  if (code == Code::host) return compile_host(object, source, settings);
  return compile_cuda(object, source, code == Code::checked_cuda, settings);
}

}  // namespace pop_emulator
