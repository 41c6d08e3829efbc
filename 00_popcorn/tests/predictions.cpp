// The predicted and recorded times that every lesson shows, on the first lesson.
#include <cstdlib>

#include "common/support/files.hpp"
#include "common/support/process.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

Finished run(const Words& flags) {
  if (!path_exists(program_path("00_popcorn-checked"))) skip("the emulator was not built");
  return run_program("00_popcorn", flags + Words{"--json"});
}

// The milliseconds of a row of "timings", "predictions" or "recorded", or 0 if there is none.
double time_of(const Finished& run, const std::string& list, const std::string& version) {
  for (int i = 0; i < run.number(list); ++i) {
    const std::string row = concat(list, "/", i, "/");
    if (run.text(row + "name") == "Popping the corn: " + version) return run.number(row + "ms");
  }
  return 0;
}

}  // namespace

TEST_CASE("with no GPU, the lesson shows a GPU's rows and its crossover, and labels them") {
  const TemporaryFolder folder;
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  const Finished lesson = run({"--report", folder / "report.html"});
  unsetenv("CUDA_VISIBLE_DEVICES");
  REQUIRE_MESSAGE(lesson.status == 0, lesson.err);

  CHECK(time_of(lesson, "timings", "reference CPU") > 0);
  for (const char* version : {"plain GPU, kernel alone", "plain GPU, with copies"}) {
    CHECK(time_of(lesson, "timings", version) == 0);
    const double ratio =
        time_of(lesson, "predictions", version) / time_of(lesson, "recorded", version);
    CHECK_MESSAGE((ratio > 0.5 && ratio < 2), version, ": ", ratio);
  }
  CHECK(lesson.text("predictions/0/gpu") == "H100");
  CHECK(lesson.number("predicted_crossover/alone") > 0);
  for (const char* label : {"measured", "predicted, H100", "recorded, H100"}) {
    CHECK_MESSAGE(contains(lesson.err, label), label);
    CHECK_MESSAGE(contains(file_bytes(folder / "report.html"), concat("(", label, ")")), label);
  }
}

TEST_CASE("--gpu names the GPU, and the book's time stands only beside the same work") {
  const Words large = {"--device", "emulated", "--n", "50000000"};
  const Finished h100 = run(large), t4 = run(large + Words{"--gpu", "t4"});
  const char* version = "plain GPU, kernel alone";
  CHECK(time_of(t4, "predictions", version) > 5 * time_of(h100, "predictions", version));
  CHECK(time_of(h100, "predictions", version) > 0);
  CHECK(time_of(h100, "recorded", version) == 0);
  CHECK(contains(t4.err, "not calibrated"));
  CHECK(run(large + Words{"--gpu", "none"}).number("predictions") == 0);
}

TEST_CASE("a --gpu that is unknown, or could have no effect, is refused at once") {
  for (const Words& flags : {Words{"--gpu", "voodoo"}, Words{"--gpu", "t4", "--device", "cpu"}}) {
    const Finished refused = run(flags);
    CHECK(refused.status == 2);
    CHECK_MESSAGE(contains(refused.err, flags.back()), refused.err);
    CHECK_FALSE(contains(refused.err, "Popping"));
  }
}

GPU_TEST("with a GPU, the prediction stands beside the measurement") {
  const Finished lesson = run({});
  CHECK(time_of(lesson, "timings", "plain GPU, kernel alone") > 0);
  CHECK(time_of(lesson, "predictions", "plain GPU, kernel alone") > 0);
  CHECK(contains(lesson.err, "ms  predicted, H100  recorded, H100"));
}
