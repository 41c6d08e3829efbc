// Every example under the checker, compiled by both compilers, and held against a GPU's record.
#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "common/support/testing/testing.hpp"
#include "tools/emulator/runner/compile.hpp"
#include "tools/emulator/runner/results.hpp"
#include "tools/emulator/tests/compilers.hpp"

using namespace pop_emulator;
using namespace pop::testing;
using std::filesystem::path;

namespace {

// The reference page says why a GPU counts these differently.
const std::set<std::string> counted_differently = {"compact", "intrinsics", "scan_tree"};

std::set<path> examples(const std::string& group) {
  return {std::filesystem::directory_iterator(source_path("tools/emulator/examples/" + group)), {}};
}

Results run(const std::string& program, const path& example, Order order, bool count = false) {
  Options options;
  options.order = order;
  options.step_budget = 1'000'000;
  return run_checked({{program, example.stem()}, {}, 60}, options, count);
}

struct Marks {
  std::string kind;  // "// <- race" at the end of each line that has a part in the fault
  std::set<int> lines;
  std::string advice;     // "// advice: Put __syncwarp()": words that the explanation must have
  int architecture = 90;  // "// arch: sm_75", if the example depends on an older GPU's limits
};

Marks marks_in(const path& example) {
  Marks marks;
  std::istringstream source(file_bytes(example));
  int number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    if (line.rfind("// advice: ", 0) == 0) marks.advice = line.substr(11);
    if (line.rfind("// arch: sm_", 0) == 0) marks.architecture = std::stoi(line.substr(12));
    const size_t at = line.find("// <- ");
    if (at == line.npos) continue;
    marks.kind = line.substr(at + 6);
    marks.lines.insert(number);
  }
  return marks;
}

void check_faulty(const std::string& program, const path& example, Order order) {
  const Marks marks = marks_in(example);
  const Results results = run(program, example, order);
  INFO(example.stem().string(), ", ", std::string(order_names[int(order)]), "\n", results.exit.err);
  CHECK(results.findings.size() == 1);
  if (results.findings.empty()) return;

  const Finding& finding = results.findings[0];
  CHECK(finding.kind == marks.kind);
  CHECK(finding.explanation.find(marks.advice) != std::string::npos);
  CHECK(path(finding.evidence[0].file).filename() == example.filename());
  CHECK(marks.lines.count(finding.evidence[0].line) == 1);
  for (const int line : marks.lines) {
    CHECK(std::any_of(finding.evidence.begin(), finding.evidence.end(),
                      [&](const Evidence& evidence) { return evidence.line == line; }));
  }
}

// Returns the number of kernels that it compared.
int check_counts(const Results& results, const std::string& name, const nlohmann::json& gpu) {
  size_t kernel = 0;
  for (const nlohmann::json& row : gpu.at("counts")) {
    if (row.at("example") != name || counted_differently.count(name)) continue;
    const KernelCounts& counts = results.kernels.at(kernel++);
    INFO(counts.kernel);
    CHECK(counts.sectors == row.at("sectors").get<int64_t>());
    CHECK(counts.bank_conflicts == row.at("bank_conflicts").get<int64_t>());
  }
  return static_cast<int>(kernel);
}

void check_examples(const std::string& compiler) {
  require_compiler(compiler);
  const TemporaryFolder folder;
  const std::string root = source_path("");
  const auto build = [&](const path& source, int architecture) {
    const std::string program = folder / source.stem().string();
    CompileSettings settings = {{root}, {"-w"}, root, compiler};
    settings.architecture = architecture;
    const Compiled compiled = compile_checked(program, {source}, settings);
    REQUIRE_MESSAGE(compiled.succeeded, compiled.messages);
    return program;
  };
  const std::string joined = build(POP_ALL_EXAMPLES, 90);
  const auto program_of = [&](const path& example) {
    const int architecture = marks_in(example).architecture;
    return architecture == 90 ? joined : build(example, architecture);
  };

  CHECK(examples("faulty").size() >= 30);
  for (const path& example : examples("faulty")) {
    const std::string program = program_of(example);
    check_faulty(program, example, Order::forward);
    check_faulty(program, example, Order::reverse);
  }

  const auto gpu = nlohmann::json::parse(file_bytes(root + "tools/emulator/examples/card.json"));
  int kernels = 0;
  CHECK(gpu.at("outputs").size() >= 26);
  for (const path& example : examples("correct")) {
    const std::string program = program_of(example);
    for (const Order order : {Order::forward, Order::reverse, Order::shuffled}) {
      const std::string name = example.stem();
      const Results results = run(program, example, order, order == Order::forward);
      INFO(name, ", ", std::string(order_names[int(order)]), "\n", results.exit.err);
      CHECK(results.exit.status == 0);
      CHECK(results.findings.empty());
      CHECK(results.complete());
      if (gpu.at("outputs").contains(name)) {
        CHECK(results.exit.out == gpu.at("outputs").at(name).get<std::string>());
      } else {  // it has only its own comparison to go by
        CHECK(results.exit.out.find("right") != std::string::npos);
      }
      if (order == Order::forward) kernels += check_counts(results, name, gpu);
    }
  }
  CHECK(kernels >= 10);
}

}  // namespace

TEST_CASE("with g++, faults are found at their lines, and correct programs do as on a GPU") {
  check_examples("g++");
}

TEST_CASE("with clang, faults are found at their lines, and correct programs do as on a GPU") {
  check_examples("clang++");
}
