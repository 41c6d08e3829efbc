// The program as a learner meets it.
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

Finished run(std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--device", device_flag(), "--json"});
  return run_program("01_embedding", arguments);
}

}  // namespace

DEVICE_TEST("the lesson and its experiments pass their checks") {
  for (auto arguments : std::vector<std::vector<std::string>>{
           {"--seed", "1"}, {"blocks", "--block-size", "160"}, {"race"}}) {
    if (device() == Device::cpu && arguments[0] != "--seed") continue;
    if (!emulated() && arguments[0] != "race") arguments.insert(arguments.end(), {"--n", "1001"});
    const Finished finished = run(arguments);
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    CHECK(finished.number("checks") > 0);
    if (emulated() && arguments[0] != "race") CHECK(finished.number("predictions") >= 4);
    if (arguments[0] != "race") continue;
    CHECK(
        (emulated() ? finished.number("race/findings") > 0 : finished.number("race/plain") < 4096));
  }
}

DEVICE_TEST("the story's analogies are at least 80% right, whatever the seed") {
  if (emulated()) skip("training takes too long in the emulator");
  for (const char* seed : {"2", "3", "4"}) {
    const Finished words = run({"words", "--seed", seed, "--ask", "france : paris :: italy : ?",
                                "--ask", "Oslo - Norway + Peru"});
    REQUIRE_MESSAGE(words.status == 0, words.err);
    CHECK(words.number("analogies/asked") == 142);
    CHECK(words.number("analogies/right") >= 0.8 * 142);
    CHECK(words.text("answers/0/matches/0/word") == "Rome");
    CHECK(words.text("answers/1/matches/0/word") == "Lima");
  }
  CHECK(run({"words", "--lr", "0", "--steps", "1"}).number("analogies/right") < 15);
}

TEST_CASE("word vectors learn from a user's file, whose name stays text in the report") {
  std::string text;
  const char* drinks[] = {"Tea", "café"};
  const char* tools[] = {"saw", "drill"};
  for (int i = 0; i < 200; ++i) {
    const Random random(i);
    text += random.below(0, 2)
                ? concat("we sip hot ", drinks[random.below(1, 2)], " from cups.\r\n")
                : concat("they lift a ", tools[random.below(1, 2)], " at work.\r\n");
  }
  const TemporaryFolder folder;
  const Finished words = run({"words", "--data", folder.write("<script>.txt", text), "--ask", "TEA",
                              "--window", "2", "--report", folder / "report.html"});
  REQUIRE_MESSAGE(words.status == 0, words.err);
  CHECK(words.text("answers/0/matches/0/word") == "café");
  CHECK(contains(file_bytes(folder / "report.html"), ">café<"));
  CHECK_FALSE(contains(file_bytes(folder / "report.html"), "<script>"));
}

TEST_CASE("bad questions and texts are explained, with status 2") {
  const TemporaryFolder folder;
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"words", "--ask", "zebra"}, "\"zebra\" is not among"},
      {{"words", "--ask", "dog cat"}, "one word, or three"},
      {{"words", "--ask", "dog + cat + owl"}, "one word, or three"},
      {{"words", "--data", folder.write("empty", "")}, "has 0 words"},
      {{"words", "--data", folder.write("short", "too few words")}, "At least 100"},
      {{"words", "--vocab-size", "8"}, "--vocab-size 8 leaves 4 words"},
      {{"tokens", "--data", folder / "empty"}, "has 0 characters"},
      {{"blocks", "--block-size", "100"}, "multiple of 32"}};
  for (const auto& bad : cases) {
    const Finished finished = run(bad.first);
    CHECK_MESSAGE(finished.status == 2, bad.second);
    CHECK_MESSAGE(contains(finished.err, bad.second), finished.err);
  }
}

TEST_CASE("a learning rate that is far too high stops the run and names the step") {
  const Finished finished = run({"words", "--lr", "100"});
  CHECK(finished.status == 1);
  CHECK(contains(finished.err, "at step "));
}

TEST_CASE("tokens and story print what they are asked for") {
  const Finished tokens = run({"tokens", "--prompt", "the zebra sailed."});
  CHECK(tokens.text("text") == "the <unk> sailed.");
  CHECK(tokens.number("ids") == 4);
  const Finished controls = run({"tokens", "--tokenizer", "char", "--prompt", "\t\x1b"});
  CHECK(contains(controls.err, "not in the vocabulary: \\t\n"));
  CHECK(contains(controls.err, "not in the vocabulary: \\x1b\n"));
  const std::string story = run({"story", "--n", "1"}).text("text");
  CHECK(story.find('\n') == story.size() - 1);
}

TEST_CASE("with no GPU, bench counts the accesses of the tuned kernels") {
  check_emulated_bench("01_embedding", {"streaming stores", "sorted", "sorted, in chunks"});
}
