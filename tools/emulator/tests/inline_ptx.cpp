// Inline PTX that cannot run is refused by name. The examples show what can.
#include "common/support/testing/testing.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/runner/compile.hpp"
#include "tools/emulator/runner/results.hpp"

using namespace pop_emulator;
using namespace pop::testing;

namespace {

// The macro hides each text from the rewriter. Case n stands on line n + 3.
constexpr const char* refused_when_run = R"(#define RUN(text) asm volatile(text : "+r"(x))
__global__ void k(int which, int x) {
  if (which == 0) RUN("vadd.u32.u32.u32 %0, %0, %0;");
  if (which == 1) RUN("add.u32.fast %0, %0, %0;");
  if (which == 2) RUN("add.u32 %0, %0;");
  if (which == 3) RUN("add.u32 %0, %0, %1;");
  if (which == 4) RUN("add.u32 %0, %0, nameless;");
  if (which == 5) RUN("add.u32 %0, %0, 1");
  if (which == 6) RUN("redux.sync.add.u32 %0, %0, 1;");
  if (which == 7) RUN("again: bra again;");
}
int main(int, char** words) { k<<<1, 1>>>(atoi(words[1]), 0); }
)";

}  // namespace

TEST_CASE("the rewriter names the PTX that it sees and the emulator lacks") {
  const auto rewritten = [](const std::string& statement) {
    return rewrite_text("__device__ void f() { " + statement + " }");
  };
  CHECK(pop::contains(rewritten(R"(asm("{ .reg .pred p; top: @!p tcgen05.alloc.b32 [%0]; }");)"),
                      "the PTX instruction tcgen05.alloc.b32"));
  CHECK(pop::contains(rewritten(R"(asm("trap; mma.sp.sync" SHAPE " {%0};");)"),
                      "the PTX instruction mma.sp.sync"));
  CHECK(pop::contains(rewritten(R"(asm("mov.b32 %0, 0;" : "=q"(x));)"), "the asm constraint =q"));
  CHECK(
      !pop::contains(rewritten(R"(asm("top: /* exit; */ " OPCODE ".f32 %0;");)"), refusal_prefix));
  CHECK(
      pop::contains(rewritten(R"(asm("add.u32 %0, %1, %2;" : "=r"(x) : "r"(y) "r"(z));)"), "y) ,"));

  const std::string for_host = R"(void f() { asm volatile("rdtsc" : "=a"(x)); g(a ? "b" : "c"); })";
  CHECK(rewrite_text(for_host) == for_host);
}

TEST_CASE("PTX that cannot run ends the kernel, at its line") {
  const TemporaryFolder folder;
  folder.write("refused.cu", refused_when_run);
  CompileSettings settings;
  settings.architecture = 75;
  const std::string program = folder / "refused";
  const Compiled compiled = compile_checked(program, {folder / "refused.cu"}, settings);
  REQUIRE_MESSAGE(compiled.succeeded, compiled.messages);

  int which = 0;
  for (const char* words :
       {"comes to vadd.u32.u32.u32", "the .fast of add", "too few operands", "names %1",
        "nameless, which no .reg declares", "lacks a ;", "needs sm_80, on an sm_75", "this loop"}) {
    Options options;
    options.step_budget = 100'000;
    const Results results = run_checked({{program, std::to_string(which)}, {}, 60}, options, false);
    INFO(results.exit.err);
    REQUIRE(results.findings.size() == 1);
    CHECK(pop::contains(results.findings[0].evidence[0].what, words));
    CHECK(results.findings[0].evidence[0].line == 3 + which++);
  }
}
