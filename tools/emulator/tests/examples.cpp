// Every example under the checker, compiled by both compilers, and held against a GPU's record.
#include <algorithm>
#include <filesystem>
#include <map>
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

// Where the kind of a finding does not settle the advice.
const std::map<std::string, std::string> advice = {
    {"shuffle_as_barrier", "orders no accesses to memory"},
    {"vote_as_barrier", "orders no accesses to memory"},
    {"volatile_in_global", "Put __syncwarp()"},
    {"volatile_between_warps", "Put __syncthreads()"},
    {"shuffle_beyond_block", "Launch whole warps"},
    {"atomic_of_block_scope", "Drop the _block"},
    {"atomics_of_mixed_scope", "Drop the _block"},
    {"fence_of_block_scope", "use __threadfence()"},
    {"managed_not_cleared", "cudaMallocManaged"}};

struct Marks {  // "// <- race" at the end of each line that has a part in the fault
  std::string kind;
  std::set<int> lines;
};

Marks marks_in(const path& example) {
  Marks marks;
  std::istringstream source(file_bytes(example));
  int number = 1;
  for (std::string line; std::getline(source, line); ++number) {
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
  if (const auto expected = advice.find(example.stem()); expected != advice.end()) {
    CHECK(finding.explanation.find(expected->second) != std::string::npos);
  }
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
  const std::string program = folder / "examples", root = source_path("");
  const Compiled compiled =
      compile_checked(program, {POP_ALL_EXAMPLES}, {{root}, {"-w"}, root, compiler});
  REQUIRE_MESSAGE(compiled.succeeded, compiled.messages);

  CHECK(examples("faulty").size() >= 30);
  for (const path& example : examples("faulty")) {
    check_faulty(program, example, Order::forward);
    check_faulty(program, example, Order::reverse);
  }

  const auto gpu = nlohmann::json::parse(file_bytes(root + "tools/emulator/examples/card.json"));
  int kernels = 0;
  CHECK(gpu.at("outputs").size() >= 26);
  for (const path& example : examples("correct")) {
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
