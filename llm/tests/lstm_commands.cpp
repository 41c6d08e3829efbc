// The lesson and the three commands, as a learner meets them.
#include <cmath>

#include "common/support/files.hpp"
#include "common/support/json.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;

DEVICE_TEST("the lesson passes its checks, and each improvement is one") {
  const Finished run = Workshop().succeed({});
  REQUIRE(run.number("checks") >= 4);
  if (emulated()) CHECK(run.number("predictions") >= 2);
  if (emulated()) return;

  enum { smallest, tuned, batches, too_high, clipping, adamw, schedule, recipes };
  REQUIRE(run.number("recipes") == recipes);
  const auto loss = [&](int recipe) { return run.number(concat("recipes/", recipe, "/val_loss")); };
  CHECK(loss(smallest) < std::log(100.0) - 0.5);
  CHECK(loss(tuned) < run.number("baseline_loss"));
  CHECK(loss(batches) < loss(tuned));
  CHECK(loss(clipping) < loss(too_high) / 2);
  CHECK(loss(adamw) < loss(clipping));
  CHECK(loss(schedule) < loss(adamw));
  CHECK(loss(schedule) > run.number("floor_loss"));
  CHECK(run.number("teacher_forced_accuracy") > run.number("free_running_accuracy"));
}

TEST_CASE("overfitting takes the training loss below the floor, and the validation loss up") {
  const Finished run = Workshop().succeed({"overfit"});
  CHECK(run.number("train_loss") < run.number("floor_loss"));
  CHECK(run.number("val_loss") > run.number("best_val_loss") + 0.05);
}

DEVICE_TEST("a model trains, eval repeats its validation loss, and sample finds the newest run") {
  const Workshop shop;
  if (emulated()) shop.write("text.txt", "the cat sat on the mat, and the rat ran");
  const int steps = emulated() ? 2 : 60;
  const Finished train = shop.succeed(shop.tiny("runs/03-mine") + Words{"--steps", concat(steps)});
  CHECK(train.number("steps") == steps);
  CHECK(train.number("ranks") == 1);
  if (!emulated()) CHECK(train.number("train_loss") < 3.1);
  CHECK(contains(train.err, "./course run 03 sample --model runs/03-mine"));

  const Finished held_out = shop.succeed({"eval", "--split", "val"});
  CHECK(held_out.number("loss") == doctest::Approx(train.number("val_loss")));
  CHECK(held_out.number("perplexity") == doctest::Approx(std::exp(held_out.number("loss"))));
  CHECK(shop.succeed({"eval", "--data", "text.txt"}).number("tokens") ==
        file_bytes(shop / "text.txt").size() - 1);

  const Finished sample = shop.succeed({"sample", "--prompt", "the", "--tokens", "5"});
  CHECK(sample.number("ids") == 5);
  CHECK(sample.text("text") == "the" + sample.text("completion"));
}

TEST_CASE("--plan writes nothing, --profile names the operations, and the log has every step") {
  const Workshop shop;
  const Finished plan = shop.succeed(shop.tiny("a") + Words{"--plan"});
  CHECK_FALSE(path_exists(shop / "a"));

  const Finished run =
      shop.succeed(shop.tiny("a") + Words{"--steps", "6", "--profile", "--report", "a.html"});
  CHECK(run.number("parameters") == plan.number("parameters"));
  CHECK(run.number("planned_memory_bytes") == plan.number("planned_memory_bytes"));
  for (const char* name : {"\"adamw\"", "\"classifier_loss/cross_entropy\"", "\"lookup\""})
    CHECK(contains(run.out, name));
  CHECK(contains(file_bytes(shop / "a.html"), "bigram baseline"));
  const std::string log = file_bytes(shop / "a/metrics.jsonl");
  const JsonField first = parse_json(log.substr(0, log.find('\n')), "the log");
  CHECK(first["tokens"].integer(0, 100) == 4 * 8);
  CHECK(contains(log, "\"step\":6,\"tokens\":192"));
}

TEST_CASE("fine-tuning lowers the loss on the new text, and leaves the old model alone") {
  const Workshop shop;
  shop.succeed(shop.tiny("old") + Words{"--steps", "20"});
  const std::string before = shop.checkpoint("old", 20);
  std::string text;
  for (int i = 0; i < 100; ++i) text += "a cat ";
  const Words tune = {"train",   "--model", "old",       "--data", shop.write("new.txt", text),
                      "--steps", "40",      "--context", "8"};
  const Finished run = shop.succeed(tune + Words{"--out", "new"});
  CHECK(run.number("after/val_loss") < run.number("before/val_loss"));
  shop.refuse(tune + Words{"--out", "./old", "--overwrite"}, "would be lost");
  shop.refuse(tune + Words{"--width", "32"}, "--width");
  shop.refuse({"train", "--resume", "new", "--width", "32"}, "--width is its model's own");
  CHECK(shop.checkpoint("old", 20) == before);
}

TEST_CASE("sampling takes any prompt, and any setting that means something") {
  const Workshop shop;
  shop.succeed(shop.tiny("a") + Words{"--steps", "5"});
  const Words sample = {"sample", "--model", "a", "--tokens", "40"};
  const auto text = [&](const Words& flags) { return shop.succeed(sample + flags).text("text"); };

  CHECK(text({"--prompt", ""}).size() >= 40);
  CHECK(text({"--prompt", std::string(1000, 'a')}).size() >= 1040);  // an LSTM has no window
  const Finished unknown = shop.succeed(sample + Words{"--prompt", "the é☃é"});
  CHECK(contains(unknown.err, "unknown: \"é\" \"☃\"\n"));
  CHECK(contains(unknown.text("text"), "the é☃é"));
  shop.refuse(sample + Words{"--prompt", "caf\xe9"}, "not UTF-8 at byte 3");

  const std::string greedy = text({"--temperature", "0"});
  CHECK(text({"--temperature", "0", "--seed", "9"}) == greedy);
  CHECK(text({"--top-k", "1"}) == greedy);
  CHECK(text({"--temperature", "1e-44"}) == greedy);
  CHECK(text({"--top-k", "1000000"}) == text({}));
  CHECK(text({"--seed", "9"}) != text({}));
  for (const char* bad : {"-1", "nan", "inf"})
    shop.refuse(sample + Words{"--temperature", bad}, "--temperature");
  shop.refuse(sample + Words{"--top-p", "1.5"}, "--top-p");
}

TEST_CASE("the vocabulary's padding is never sampled, and never in the loss") {
  const Workshop shop;
  const Finished run = shop.succeed(shop.tiny("a") + Words{"--steps", "1", "--lr", "0"});
  const int64_t vocabulary = read_json(shop / "a/config.json")["vocab_size"].integer(1, 64);
  CHECK(run.number("val_loss") ==
        doctest::Approx(std::log(vocabulary)).epsilon(0.03));  // not log 128

  const Finished sample = shop.succeed({"sample", "--model", "a", "--temperature", "1000",
                                        "--tokens", "2000", "--likeliest", "999"});
  CHECK(sample.number("likeliest") == vocabulary);
  int64_t highest = 0;
  for (const JsonField& id : parse_json(sample.out, "the output")["ids"].items())
    highest = std::max(highest, id.integer(0, INT32_MAX));
  CHECK(highest == vocabulary - 1);
}

TEST_CASE("an empty path is refused") {
  const Workshop shop;
  shop.refuse(shop.tiny("a") + Words{"--steps", "1", "--resume", ""}, "--resume is empty");
  shop.refuse({"eval", "--data", ""}, "--data is empty");
  CHECK_FALSE(path_exists(shop / "a"));
}

TEST_CASE("too little text says how much there is and how much is needed") {
  const Workshop shop;
  shop.write("text.txt", "abcdefg");
  shop.refuse(shop.tiny("a"), "has 7 tokens, and at least 11 are needed");
  CHECK_FALSE(path_exists(shop / "a"));
  shop.write("text.txt", "abcdefghijk");
  shop.succeed(shop.tiny("a") + Words{"--steps", "1"});
}

TEST_CASE("a batch that does not fit is split, and a model that does not fit is refused") {
  const Workshop shop;
  const Words big = {"train",   "--data",  "text.txt", "--tokenizer",  "char",
                     "--width", "32",      "--batch",  "48",           "--context",
                     "32",      "--steps", "4",        "--stop-after", "2"};
  const Finished whole = shop.succeed(big + Words{"--out", "whole"});
  const Finished split = shop.succeed(big + Words{"--out", "split", "--memory-limit", "1"});
  CHECK(whole.number("micro_batch") == 48);
  CHECK(contains(split.err, concat(" micro-batches of ", split.number("micro_batch"))));
  CHECK(split.number("train_loss") == doctest::Approx(whole.number("train_loss")));
  CHECK(split.number("val_loss") == doctest::Approx(whole.number("val_loss")));

  const Finished resumed = shop.succeed({"train", "--resume", "split", "--memory-limit", "1"});
  CHECK(resumed.number("planned_memory_bytes") == split.number("planned_memory_bytes"));
  shop.refuse({"train", "--data", "text.txt", "--width", "65536", "--layers", "1024"},
              "are free: try fewer --layers");
  shop.refuse(shop.tiny("a") + Words{"--batch", "1000000", "--memory-limit", "64"},
              "try a smaller --batch");
}
