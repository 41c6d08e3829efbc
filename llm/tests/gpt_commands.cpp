// The program as a user runs it.
#include <cmath>

#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

Finished run(const TemporaryFolder& folder, std::vector<std::string> arguments, int status = 0) {
  arguments.insert(arguments.end(), {"--json", "--device", device_flag()});
  const Finished finished = run_program("05_gpt_mini", arguments, folder.path());
  INFO(finished.err);
  REQUIRE(finished.status == status);
  return finished;
}

std::vector<std::string> tiny(std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--layers", "1", "--width", "16", "--heads", "2", "--context",
                                     "16", "--batch", "4", "--dropout", "0.1", "--steps", "20"});
  return arguments;
}

std::string some_text() {
  std::string text;
  for (int i = 0; i < 150; ++i) text += concat("Kernel ", i % 7, " pops in the pan. Café!\n");
  return text;
}

}  // namespace

DEVICE_TEST("the lesson passes its checks and writes a story") {
  const TemporaryFolder folder;
  std::vector<std::string> flags = {"--json", "--device", device_flag()};
  if (!emulated()) flags.insert(flags.end(), {"--steps", "60"});
  const Finished lesson = run_program("05_gpt_mini", flags);
  INFO(lesson.err);
  REQUIRE(lesson.status == 0);
  CHECK(lesson.number("checks") >= 4);
  if (emulated()) CHECK(lesson.number("predictions") >= 2);
  CHECK(lesson.err.find("switched off") == std::string::npos);  // said of no trial run
  if (emulated()) return;
  CHECK(lesson.number("val_loss") < 3);  // a blind guess gets 4.6
  CHECK(lesson.number("floor") < lesson.number("val_loss"));
  CHECK(!lesson.text("text").empty());
}

DEVICE_TEST("a GPT trains, resumes to the same bytes, evaluates, samples and is fine-tuned") {
  // The plain kernels' atomics repeat bit for bit only if the blocks run one after another.
  if (emulated()) setenv("OMP_NUM_THREADS", "1", 1);
  const TemporaryFolder folder;
  folder.write("pan.txt", some_text());
#ifdef POP_HAS_PCRE2
  const auto train =
      tiny({"train", "--data", "pan.txt", "--tokenizer", "bpe", "--vocab-size", "270"});
#else
  const auto train = tiny({"train", "--data", "pan.txt", "--tokenizer", "char"});
#endif
  const auto with = [&](std::vector<std::string> more) {
    more.insert(more.begin(), train.begin(), train.end());
    return run(folder, more);
  };
  const double loss = with({"--out", "whole"}).number("val_loss");
  with({"--out", "halves", "--stop-after", "10"});
  run(folder, {"train", "--resume", "halves"});
  CHECK(file_bytes(folder / "halves/model.safetensors") ==
        file_bytes(folder / "whole/model.safetensors"));

  CHECK(run(folder, {"eval", "--model", "whole", "--split", "val"}).number("loss") ==
        doctest::Approx(loss).epsilon(1e-3));
  const Finished sampled = run(
      folder, {"sample", "--model", "whole", "--prompt", "Café", "--tokens", "40", "--ignore-eos"});
  CHECK(sampled.number("ids") == 40);  // past the context of 16
  CHECK(sampled.text("text").rfind("Café", 0) == 0);

  const Finished tuned = run(
      folder, {"train", "--model", "whole", "--data", "pan.txt", "--steps", "20", "--lr", "3e-3"});
  CHECK(tuned.text("after/text").substr(0, 16) == tuned.text("before/text").substr(0, 16));
  CHECK(tuned.number("after/val_loss") < tuned.number("before/val_loss"));

  CHECK(run(folder, {"cache", "--model", "whole", "--tokens", "16"}).number("checks/0/passed") ==
        1);
  run(folder, {"cache", "--model", "whole", "--tokens", "17"}, 2);
  run(folder, {"attention", "--model", "whole", "--prompt", "<b> & <b>", "--report", "maps.html"});
  CHECK(file_bytes(folder / "maps.html").find("<svg") != std::string::npos);
}

GPU_TEST("in fp16 a run skips the steps that overflow, and resumes to the same bytes") {
  const TemporaryFolder folder;
  folder.write("pan.txt", some_text());
  const auto train = tiny({"train", "--data", "pan.txt", "--tokenizer", "char", "--max-sm", "75"});
  for (const char* out : {"whole", "halves"}) {
    std::vector<std::string> words = train;
    words.insert(words.end(), {"--out", out, "--stop-after", "2"});
    CHECK(run(folder, words).number("loss_scale") == 1024);

    // We raise the stored scale far too high, in as many characters.
    const std::string state = concat(out, "/state-2.safetensors");
    std::string bytes = file_bytes(folder / state);
    const size_t at = bytes.find(R"(\"scale\":1024.0)");
    REQUIRE(at != std::string::npos);
    folder.write(state, bytes.replace(at + 10, 6, "64.0e6"));
  }
  const Finished whole = run(folder, {"train", "--resume", "whole"});
  CHECK(whole.number("skipped_steps") > 3);
  CHECK(whole.number("skipped_steps") < 18);
  CHECK(whole.number("loss_scale") == std::floor(std::ldexp(64e6, -whole.number("skipped_steps"))));

  CHECK(run(folder, {"train", "--resume", "halves", "--stop-after", "4"}).number("loss_scale") ==
        16e6);
  run(folder, {"train", "--resume", "halves", "--stop-after", "17"});
  run(folder, {"train", "--resume", "halves"});
  for (const std::string file : {"/model.safetensors", "/state-20.safetensors"}) {
    CHECK((file_bytes(folder / "halves" + file) == file_bytes(folder / "whole" + file)));
  }
}

TEST_CASE(
    "without a loss scale most gradients vanish in fp16, and with too large a one some overflow") {
  const Finished lesson = run(TemporaryFolder(), {"loss-scaling"});
  CHECK(lesson.number("fixed/0/zero_share") > 0.99);
  CHECK(lesson.number("fixed/5/median_error") < 0x1p-11);
  CHECK(lesson.number("fixed/5/infinite") == 0);
  CHECK(lesson.number("fixed/8/infinite") == 4);  // the targets of its rows
  CHECK(lesson.number("loss_scale") == 0x1p30);   // the last at which scale / 2^15 is below 2^16
}

TEST_CASE("the largest preset is planned without memory, and impossible sizes are refused") {
  const TemporaryFolder folder;
  const Finished plan = run(folder, {"train", "--plan", "--preset", "gpt3-2.7b"});
  CHECK(plan.number("parameters") == 2'651'553'280);

  const Finished refused = run(folder, {"train", "--width", "50", "--heads", "4"}, 2);
  CHECK(refused.err.find("divides the width") != std::string::npos);
}

TEST_CASE("the experiments that need a GPU say so") {
  const TemporaryFolder folder;
  const Finished fusions = run(folder, {"bench", "--only", "fusions"});  // it finds its rungs first
  CHECK(fusions.number("timings") == 0);
  CHECK(fusions.err.find("only on a GPU") != std::string::npos);
  CHECK(run(folder, {"precisions"}, 2).err.find("only a GPU") != std::string::npos);
}
