// Thrust under the checker. The other C++ libraries have their programs among the examples.
#include <filesystem>
#include <set>
#include <sstream>

#include "common/support/testing/testing.hpp"
#include "tools/emulator/runner/compile.hpp"
#include "tools/emulator/runner/results.hpp"

using namespace pop_emulator;
using namespace pop::testing;

TEST_CASE("Thrust's vectors are the GPU's memory, and its findings name the program's lines") {
  const TemporaryFolder folder;
  const std::string root = source_path(""), program = folder / "thrust";
  const std::string source = source_path("tools/emulator/examples/thrust.cu");
  const Compiled compiled = compile_checked(program, {source}, {{root}, {"-w"}, root});
  if (compiled.messages.find("apt install libthrust-dev") != std::string::npos) {
    skip("Thrust is not installed");
  }
  REQUIRE_MESSAGE(compiled.succeeded, compiled.messages);

  std::set<std::pair<int, std::string>> marked, found;
  std::istringstream text(file_bytes(source));
  int number = 1;
  for (std::string line; std::getline(text, line); ++number) {
    if (const size_t at = line.find("// <- "); at != line.npos) {
      marked.emplace(number, line.substr(at + 6));
    }
  }
  const Results results = run_checked({{program}, {}, 60});
  INFO(results.exit.err);
  for (const Finding& finding : results.findings) {
    found.emplace(finding.evidence[0].line, finding.kind);
    for (const Evidence& evidence : finding.evidence) {
      CHECK(std::filesystem::path(evidence.file).filename() == "thrust.cu");
    }
  }
  CHECK(results.exit.out == "right\n");
  CHECK(marked.size() == 6);
  CHECK(found == marked);

  const pop::Exit refused = run_checked({{program, "generate"}, {}, 60}).exit;
  CHECK(refused.status == 2);
  CHECK(pop::contains(refused.err, "does not cover threadIdx or blockIdx in a functor"));
}
