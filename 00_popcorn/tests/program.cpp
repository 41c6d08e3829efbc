// The program as a learner meets it. These cases also cover what all stages share: flags, JSON,
// exit statuses and reports.
#include <cstdlib>
#include <filesystem>

#include "common/support/testing/crowd.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

DEVICE_TEST("the lesson checks its results, and times only real hardware") {
  const Finished run = run_program(
      "00_popcorn", {"--device", device_flag(), "--n", "5001", "--block-size", "96", "--json"});
  REQUIRE_MESSAGE(run.status == 0, run.err);
  CHECK(run.text("device") == device_flag());
  REQUIRE(run.number("checks") > 0);
  for (int i = 0; i < run.number("checks"); ++i) CHECK(run.number(concat("checks/", i, "/passed")));
  CHECK((run.number("timings") == 0) == emulated());
  for (int i = 0; i < run.number("timings"); ++i)
    CHECK(run.number(concat("timings/", i, "/ms")) > 0);
  if (emulated()) CHECK(run.number("counts/0/sectors") == 2 * ((5001 * 4 + 31) / 32));
}

GPU_TEST("first.cu agrees with its CPU loop") {
  const Finished run = run_program("first", {});
  CHECK(run.status == 0);
  CHECK(contains(run.out, "GPU    ******"));
}

TEST_CASE("without a GPU the lesson says why and goes on, and --device gpu fails") {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  const Finished lesson = run_program("00_popcorn", {"--n", "1000", "--json"});
  CHECK(lesson.status == 0);
  CHECK(lesson.text("device") == "cpu");
  CHECK(contains(lesson.err, "no GPU: "));
  CHECK_FALSE(contains(lesson.out, "\"device\": \"gpu\""));

  const Finished refused = run_program("00_popcorn", {"--device", "gpu"});
  CHECK(refused.status == 1);
  CHECK(contains(refused.err, "--device gpu: "));
  CHECK(refused.out.empty());
  unsetenv("CUDA_VISIBLE_DEVICES");
}

TEST_CASE("bad arguments are named, with status 2") {
  const std::vector<std::vector<std::string>> cases = {{"--n", "0"},
                                                       {"--n", "1.5"},
                                                       {"--n", "many"},
                                                       {"--n", "nan"},
                                                       {"--block-size", "1025"},
                                                       {"--device", "tpu"},
                                                       {"--precision", "bf16"},
                                                       {"--unknown"},
                                                       {"--report", "/no/such/folder/x.html"}};
  for (const auto& arguments : cases) {
    const Finished run = run_program("00_popcorn", arguments);
    CHECK_MESSAGE(run.status == 2, arguments[0]);
    CHECK_MESSAGE(contains(run.err, arguments.back()), run.err);
  }
}

TEST_CASE("--help lists the everyday flags before the others") {
  const Finished run = run_program("00_popcorn", {"--help"});
  CHECK(run.status == 0);
  REQUIRE(contains(run.out, "--max-sm"));
  CHECK(run.out.find("--block-size") < run.out.find("--max-sm"));
}

TEST_CASE("a report is one page with its pictures inside") {
  const TemporaryFolder folder;
  const Finished run =
      run_program("00_popcorn", {"sweep", "--device", "cpu", "--report", folder / "a b.html"});
  REQUIRE(run.status == 0);
  const std::string page = file_bytes(folder / "a b.html");
  CHECK(contains(page, "<svg"));
  CHECK(contains(page, "time (ms)"));
  CHECK_FALSE(contains(page, " src="));
}

TEST_CASE("a CPU that lacks the tuned code's vectors gets an error, and no crash") {
  if (!std::filesystem::exists("/usr/bin/qemu-x86_64")) skip("an older CPU is played by qemu-user");
#ifdef __SANITIZE_ADDRESS__
  skip("qemu-user runs out of memory on AddressSanitizer's shadow of the address space");
#endif
  const Finished run = run_program(
      "/usr/bin/qemu-x86_64",
      {"-cpu", "Nehalem", program_path("00_popcorn"), "--device", "cpu", "--n", "1000"});
  INFO(run.err);
  if (run.status == 0 || run.err.find("Invalid ELF") != std::string::npos)
    skip("this build has no wide x86 vectors");
  CHECK(run.status == 1);
  CHECK(run.err.find("was built for a CPU with AVX2") != std::string::npos);
}

TEST_CASE("no row passes its limit by more than its spread, at any size and on a busy machine") {
  const Crowd others;
  for (const char* n : {"3000", "40000", "1000000"}) {
    const Finished run = run_program("00_popcorn", {"--device", "cpu", "--n", n, "--json"});
    REQUIRE_MESSAGE(run.status == 0, run.err);
    REQUIRE(run.number("timings") >= 2);
    for (int row = 0; row < run.number("timings"); ++row) {
      const std::string path = concat("timings/", row, "/");
      INFO(n, " kernels of corn, ", run.text(path + "name"));
      CHECK(run.number(path + "share_of_limit") <= 1 + run.number(path + "spread"));
    }
  }
}
