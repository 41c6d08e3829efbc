// A run is the same however many of its threads get a core.
#include <cstdlib>

#include "common/support/testing/crowd.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

TEST_CASE("training gives the same bytes on a busy machine, and with most threads away") {
  const TemporaryFolder folder;
  const auto weights = [&](const std::string& name) {
    const Finished run =
        run_program("05_gpt_mini", {"train", "--device", "cpu", "--threads", "3", "--steps", "20",
                                    "--width", "84", "--heads", "2", "--batch", "7", "--context",
                                    "61", "--dropout", "0.1", "--out", folder / name});
    REQUIRE_MESSAGE(run.status == 0, run.err);
    return file_bytes(folder / name + "/model.safetensors");
  };
  const std::string alone = weights("alone");
  {
    const Crowd others;
    CHECK((weights("crowded") == alone));
  }
  setenv("OMP_THREAD_LIMIT", "1", 1);
  CHECK((weights("limited") == alone));
  unsetenv("OMP_THREAD_LIMIT");
}
