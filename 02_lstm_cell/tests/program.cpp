// The program as a learner meets it.
#include <cmath>

#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

Finished run_json(std::vector<std::string> arguments) {
  arguments.emplace_back("--json");
  Finished run = run_program("02_lstm_cell", arguments);
  REQUIRE_MESSAGE(run.status == 0, run.err);
  return run;
}

}  // namespace

DEVICE_TEST("the lesson passes its checks, and its LSTM learns to remember") {
  const TemporaryFolder folder;
  std::vector<std::string> flags = {"--device", device_flag(), "--n",
                                    "33",       "--report",    folder / "02.html"};
  if (!emulated())
    flags.insert(flags.end(), {"--text", "CadbbAgeH", "--batch", "3", "--width", "24"});
  const Finished run = run_json(flags);
  REQUIRE(run.number("checks") >= 4);
  if (emulated()) CHECK(run.number("predictions") >= 2);
  for (int i = 0; i < run.number("checks"); ++i) CHECK(run.number(concat("checks/", i, "/passed")));
  if (emulated()) return;  // it runs only the kernels

  CHECK(run.text("memory/before") != "CCCCCAAAH");
  CHECK(run.text("memory/after") == "CCCCCAAAH");
  CHECK(run.number("memory/recall/1/distance") == 10);
  CHECK(run.number("memory/recall/1/right") > 0.9);
  CHECK(run.number("profiles/0/matmul/calls") == 6 * 64);
  const std::string page = file_bytes(folder / "02.html");
  for (const char* title : {"hidden state over time", "forget gate over time", "roofline"}) {
    CHECK_MESSAGE(page.find(title) != std::string::npos, title);
  }
}

TEST_CASE("the rows of `steps` follow the LSTM's formulas") {
  const Finished run = run_json({"steps", "--device", "cpu", "--steps", "20", "--text", "CadB"});
  REQUIRE(run.number("letters") == 4);
  double cell = 0;
  for (int t = 0; t < 4; ++t) {
    const auto get = [&](const char* key) { return run.number(concat("letters/", t, "/", key)); };
    cell = get("forget") * cell + get("input") * get("candidate");
    CHECK(get("cell") == doctest::Approx(cell));
    CHECK(get("hidden") == doctest::Approx(get("output") * std::tanh(cell)));
  }
}

TEST_CASE("gradients vanish or explode in a plain recurrence, and survive an open forget gate") {
  const Finished run = run_json({"gradients", "--device", "cpu"});
  const auto far = [&](int row) {
    return run.number(concat("gradients/", row, "/by_distance/64"));
  };
  CHECK(far(0) < 1e-9);
  CHECK(far(1) > 1e3);
  CHECK(far(4) > 0.05);
  CHECK(far(4) < 20);
}

TEST_CASE("a text that the LSTM cannot read is refused, with the place") {
  const std::pair<std::string, const char*> cases[] = {{"abc", "character 1"},
                                                       {"Abz", "character 3"},
                                                       {"Aé", "character 2"},
                                                       {std::string(1001, 'A'), "at most 1000"}};
  for (const auto& [text, message] : cases) {
    const Finished run = run_program("02_lstm_cell", {"steps", "--text", text});
    CHECK(run.status == 2);
    CHECK_MESSAGE(run.err.find(message) != std::string::npos, run.err);
  }
}

TEST_CASE("with no GPU, bench counts the accesses of the tuned kernels") {
  check_emulated_bench("02_lstm_cell",
                       {"1 register tiles", "2 wide loads", "3 asynchronous copies",
                        "4 tensor cores", "5 TMA and wgmma", "6 producer warp", "7 persistent",
                        "8 clusters", "2 fused gates", "3 persistent", "5 clusters"});
}
