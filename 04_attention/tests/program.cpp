// The program as a learner meets it.
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

DEVICE_TEST("the lesson passes: attention recalls at every distance, the LSTM at short ones") {
  const TemporaryFolder folder;
  const Finished run = run_program(
      "04_attention", {"--device", device_flag(), "--json", "--report", folder / "report.html"});
  REQUIRE_MESSAGE(run.status == 0, run.err);
  REQUIRE(run.number("checks") > 0);
  if (emulated()) CHECK(run.number("predictions") >= 2);
  for (int i = 0; i < run.number("checks"); ++i) CHECK(run.number(concat("checks/", i, "/passed")));
  if (emulated()) return;

  CHECK(run.number("recall/attention/reach") == 47);
  CHECK(run.number("recall/lstm/reach") >= 3);
  CHECK(run.number("recall/lstm/accuracy/23") < 0.95);
  const double ratio =
      run.number("recall/lstm/parameters") / run.number("recall/attention/parameters");
  CHECK((ratio >= 1 && ratio < 1.05));
  CHECK(run.number("lengths/1/stored_bytes") == 16 * run.number("lengths/0/stored_bytes"));
  CHECK(run.number("lengths/1/flash_bytes") == 4 * run.number("lengths/0/flash_bytes"));
  const std::string page = file_bytes(folder / "report.html");
  for (const char* title : {"Attention maps", "Recall against", "Time against", "Memory against",
                            "Sinusoidal positions"}) {
    CHECK_MESSAGE(page.find(title) != std::string::npos, title);
  }
}

TEST_CASE("attention needs positions of either kind to tell the order of a list") {
  const auto last_recall = [](const std::string& positions) {
    const Finished run =
        run_program("04_attention", {"recall", "--device", "cpu", "--n", "4", "--steps", "150",
                                     "--positions", positions, "--json"});
    REQUIRE_MESSAGE(run.status == 0, run.err);
    return run.number("recall/attention/accuracy/3");
  };
  CHECK(last_recall("sinusoidal") > 0.95);
  CHECK(last_recall("none") < 0.5);
}

TEST_CASE("heads that do not divide the width are refused") {
  const Finished run = run_program("04_attention", {"recall", "--heads", "5", "--device", "cpu"});
  CHECK(run.status == 2);
  CHECK(run.err.find("5 equal heads") != std::string::npos);
}

TEST_CASE("with no GPU, bench counts the accesses of the tuned kernels") {
  check_emulated_bench("04_attention", {"plain flash", "tensor cores", "Hopper"});
  check_emulated_bench("04_attention", {"tensor cores"}, {"--max-sm", "75"});
}
