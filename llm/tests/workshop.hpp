// A folder with a short text in it, where the real program trains a tiny model in a few moments.
#pragma once

#include "01_embedding/story.hpp"
#include "common/support/process.hpp"
#include "common/support/testing/testing.hpp"
#include "common/support/text.hpp"

namespace pop::testing {

class Workshop : public TemporaryFolder {
 public:
  Workshop() { write("text.txt", story_tokenizer()->decode(story_ids(5, 300))); }

  std::string program = "03_training_loop";

  // For runs on the CPU: the emulator's program has the same host code, and no CUDA to load.
  void start_quickly() {
    if (path_exists(program_path(program + "-emulated"))) program += "-emulated";
  }

  static Words tiny(const std::string& out, const std::string& data = "text.txt") {
    return {"train", "--data",    data, "--tokenizer", "char", "--width", "16", "--embedding-width",
            "8",     "--context", "8",  "--batch",     "4",    "--out",   out};
  }

  static Words on_device() { return {"--device", device_flag(), "--threads", "1", "--json"}; }

  Finished run(const Words& words) const {
    return run_program(program, words + on_device(), path());
  }

  Finished succeed(const Words& words) const {
    Finished finished = run(words);
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    return finished;
  }

  // Expects the status of bad input, and a message with these words in it.
  void refuse(const Words& words, const std::string& message) const {
    const Finished finished = run(words);
    CHECK_MESSAGE(finished.status == 2, finished.err);
    CHECK_MESSAGE(contains(finished.err, message), finished.err);
  }

  // The weights, and the state that belongs to them.
  std::string checkpoint(const std::string& out, int step) const {
    return file_bytes(*this / out + "/model.safetensors") +
           file_bytes(*this / concat(out, "/state-", step, ".safetensors"));
  }
};

}  // namespace pop::testing
