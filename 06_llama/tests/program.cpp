// The program as a learner meets it.
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

DEVICE_TEST("the lesson passes its checks, and shows what each change does") {
  std::vector<std::string> flags = {"--json", "--device", device_flag()};
  if (!emulated()) flags.insert(flags.end(), {"--steps", "30"});
  const Finished lesson = run_program("06_llama", flags);
  INFO(lesson.err);
  REQUIRE(lesson.status == 0);
  CHECK(lesson.number("checks") >= 4);
  CHECK(lesson.err.find("steps aside") == std::string::npos);
  if (emulated()) {
    CHECK(lesson.number("predictions") >= 2);
    return;
  }
  REQUIRE(lesson.number("changes") == 5);
  for (int i = 0; i < 5; ++i) {
    CHECK(lesson.number(concat("changes/", i, "/val_loss")) < 4);  // a blind guess gets 4.9
  }
  CHECK(lesson.number("changes/3/cache_bytes_per_token") ==
        4 * lesson.number("changes/4/cache_bytes_per_token"));
}

TEST_CASE("with no GPU, bench counts the accesses of the tuned kernels") {
  check_emulated_bench("06_llama", {"1 wide"});
}
