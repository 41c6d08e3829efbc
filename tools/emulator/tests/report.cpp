// The flags of a report. report/tests/browser.py tests the page.
#include "common/support/testing/testing.hpp"
#include "tools/emulator/tests/compilers.hpp"

using namespace pop::testing;

namespace {

constexpr const char* three_launches =
    "__global__ void first() {}\n"
    "__global__ void second(int* p) { p[blockIdx.y * 8 + blockIdx.x] = 1; }\n"
    "int main() {\n"
    "  int* p;\n"
    "  cudaMalloc(&p, 256);\n"
    "  first<<<1, 1>>>();\n"
    "  for (int i = 0; i < 2; ++i) second<<<dim3(8, 4), 1>>>(p);\n"
    "}\n";

Finished report(const TemporaryFolder& folder, std::vector<std::string> flags) {
  folder.write("a.cu", three_launches);
  flags.insert(flags.begin(), {folder / "a.cu", "--nvcc", "none"});
  return run_program("pop-emulate", flags);
}

}  // namespace

TEST_CASE("a report records the launch and the block that are asked for, also with clang") {
  require_compiler("clang++");
  const TemporaryFolder folder;
  const std::string path = folder / "a.html";
  const Finished run = report(
      folder, {"--report", path, "--launch", "3", "--block", "5,2", "--compiler", "clang++"});
  REQUIRE_MESSAGE(run.status == 0, run.err);
  const std::string page = file_bytes(path);
  CHECK(page.find(R"("index":[5,2,0],"kernel":"second","launch":3)") != page.npos);
  CHECK(page.find(R"(["write",0,1,0,4,84,)") != page.npos);  // to byte 4 * (2 * 8 + 5)
  CHECK(page.find(R"("launch":1)") == page.npos);
  CHECK(page.find(folder.path()) == page.npos);

  const Finished again = report(folder, {"--report", path, "--launch", "third"});
  CHECK_MESSAGE(again.status == 0, again.err);
  CHECK(file_bytes(path).find("--launch third names no kernel") != page.npos);
}

TEST_CASE("a report replaces no other file, and its flags are checked before the work") {
  const TemporaryFolder folder;
  folder.write("mine.html", "<p>mine");
  const auto refuses = [&](const std::vector<std::string>& flags, const std::string& why) {
    const Finished run = report(folder, flags);
    CHECK(run.status == 2);
    CHECK_MESSAGE(run.err.find(why) != run.err.npos, run.err);
  };
  refuses({"--report", folder / "mine.html"}, "is not a report");
  refuses({"--report", folder / "a.cu"}, "a.cu");
  refuses({"--launch", "2"}, "without --report");
  for (const char* index : {"x", "1,,2", "1,2,3,4", "99999999999999999999"}) {
    refuses({"--report", folder / "a.html", "--block", index}, "a block's index");
  }
  CHECK(file_bytes(folder / "mine.html") == "<p>mine");
  CHECK(file_bytes(folder / "a.cu") == three_launches);
}
