// What the tests of several ranks share.
#pragma once

#include "common/support/json.hpp"
#include "common/support/testing/testing.hpp"
#include "llm/parallel/libraries.hpp"

namespace pop::testing {

// A folder in which shell commands run, with the stage's program as "$GPT".
class RanksFolder : public TemporaryFolder {
 public:
  RanksFolder() {
    if (!parallel::built_with_mpi()) skip("built without MPI");
    setenv("OMP_NUM_THREADS", "1", 1);
    setenv("GPT", program_path("05_gpt_mini").c_str(), 1);
    parallel::prepare_local_launch(1);
  }

  Finished shell(const std::string& script) const {
    return run_program("/bin/sh", {"-c", script}, path());
  }

  // The command line of a tiny run, with dropout and with a gradient that gets clipped. A flag that
  // is added to it wins. In bf16, rounding would hide a small mistake.
  static std::string train() {
    return concat("\"$GPT\" train --json --device ", device_flag(), " --precision fp32 --layers 3 ",
                  "--width 16 --heads 2 --context 16 --batch 8 --dropout 0.1 --clip 0.5 ",
                  "--warmup-steps 2 --steps 20 --eval-every 10 --rank-timeout 120 ");
  }

  Finished succeeds(const std::string& script) const {
    const Finished finished = shell(script);
    INFO(script, "\n", finished.err);
    REQUIRE(finished.status == 0);
    return finished;
  }

  // A number from each line of a run's log that has it.
  std::vector<float> logged(const std::string& run, const std::string& key) const {
    std::vector<float> values;
    for (const std::string& text : split(file_bytes(*this / run + "/metrics.jsonl"), '\n')) {
      const JsonField line = parse_json(text, run);
      if (line[key]) values.push_back(line[key].number(0, 1e9));
    }
    return values;
  }

  void check_same_run(const std::string& run, const std::string& expected) const {
    INFO(run);
    REQUIRE(logged(expected, "loss").size() == 20);
    for (const char* key : {"loss", "gradient_norm"}) {
      INFO(std::string(key));
      CHECK_CLOSE(logged(run, key), logged(expected, key), 2e-5);
    }
    CHECK(logged(run, "val_loss").at(1) ==
          doctest::Approx(logged(expected, "val_loss").at(1)).epsilon(1e-5));
  }
};

inline int times_in(const std::string& text, const std::string& words) {
  int times = 0;
  for (size_t at = 0; (at = text.find(words, at)) != text.npos; ++at) ++times;
  return times;
}

}  // namespace pop::testing
