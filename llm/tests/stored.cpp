// A GPT from the disk: one that an earlier version wrote, and texts longer than it can read.
#include <filesystem>

#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

// Never make this fixture again: it stands for the checkpoints that people have on their disks.
// Its context is 16 words.
struct OldGpt : Workshop {
  OldGpt() {
    program = "05_gpt_mini";
    std::filesystem::copy(source_path("llm/tests/fixtures/gpt-v1"), *this / "old");
  }
};

}  // namespace

TEST_CASE("a GPT of format version 1 opens, gives its loss, and resumes") {
  const OldGpt shop;
  shop.write("text.txt", "Long ago in France, Anna sold the best cheese in Paris.\n");
  CHECK(shop.succeed({"eval", "--model", "old", "--data", "text.txt"}).number("loss") ==
        doctest::Approx(3.647411).epsilon(1e-4));

  const double before = shop.succeed({"eval", "--model", "old", "--split", "val"}).number("loss");
  const Finished resumed = shop.succeed({"train", "--resume", "old"});
  CHECK(contains(resumed.err, "Resuming after step 50"));
  CHECK(resumed.number("val_loss") < before);
}

TEST_CASE("a Llama is sent to its own stage") {
  OldGpt().refuse({"describe", "--model", source_path("llm/tests/fixtures/llama")}, "stage 06");
}

TEST_CASE("a prompt or a sample that is longer than the context works, and the cut is said") {
  const OldGpt shop;
  const auto sample = [&](const std::string& prompt, int tokens) {
    return shop.succeed({"sample", "--model", "old", "--prompt", prompt, "--tokens", concat(tokens),
                         "--likeliest", "1"});
  };
  std::string sixteen;
  for (int i = 0; i < 4; ++i) sixteen += "Anna sold the cheese ";
  const Finished fits = sample(sixteen, 1), cut = sample("Long ago in " + sixteen, 1);
  CHECK_FALSE(contains(fits.err, "cut"));
  CHECK(contains(cut.err, "the prompt's first 3 are cut"));
  CHECK(cut.number("likeliest/0/probability") == fits.number("likeliest/0/probability"));

  const Finished beyond = sample("", 100);
  CHECK(beyond.number("ids") == 100);
  CHECK(contains(beyond.err, "outgrew the 16 tokens"));
  shop.refuse({"eval", "--model", "old", "--context", "17"}, "longer than the 16 tokens");
}
