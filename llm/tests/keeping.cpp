// What a run keeps for the user, what it leaves alone, and what it tells those who get its files.
#include <filesystem>

#include "llm/checkpoint/checkpoint.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;
namespace fs = std::filesystem;

namespace {

// The held-out tenth has the letters of the rest, in another order. So its loss falls, then rises.
struct Overfitting : Workshop {
  Overfitting() {
    std::string text = "cdefghijklmnopqrstuvwxyz";
    for (int i = 0; i < 245; ++i) text += i < 220 ? "abab" : "aabb";
    write("text.txt", text);
  }
  static Words train(const std::string& out) {
    return tiny(out) + Words{"--steps", "100", "--eval-every", "5"};
  }
};

}  // namespace

TEST_CASE("a run that overfits keeps its best weights, names them, and keeps them over a resume") {
  const Overfitting shop;
  const Finished whole = shop.succeed(shop.train("a"));
  const int step = whole.number("best/step");
  CHECK(whole.number("best/val_loss") < whole.number("val_loss") - 0.3);
  CHECK(contains(whole.err, "sample --model a/best"));
  CHECK(shop.succeed({"eval", "--model", whole.text("best/model"), "--split", "val"})
            .number("loss") == doctest::Approx(whole.number("best/val_loss")));

  for (const int stop : {step - 1, step, step + 6}) {
    shop.succeed(shop.train("b") + Words{"--stop-after", concat(stop), "--overwrite"});
    CHECK(shop.succeed({"train", "--resume", "b"}).number("best/step") == step);
    CHECK(shop.checkpoint("b", 100) == shop.checkpoint("a", 100));
    CHECK(file_bytes(shop / "b/best/model.safetensors") ==
          file_bytes(shop / "a/best/model.safetensors"));
  }
  shop.refuse({"train", "--model", "a/best", "--out", "a", "--overwrite", "--steps", "1"},
              "would destroy the input");
}

TEST_CASE("last weights that are the best are stored once, and kept if the run is taken further") {
  const Overfitting shop;
  const Words train =
      shop.train("a") + Words{"--steps", "27", "--schedule-steps", "100", "--eval-every", "10"};
  shop.write("a/best/notes.txt", "mine");
  const Finished first = shop.succeed(train);
  CHECK_FALSE(contains(first.out, "best"));
  CHECK_FALSE(path_exists(shop / "a/best-2"));

  const Finished more =
      shop.succeed({"train", "--resume", "a", "--steps", "100", "--eval-every", "50"});
  CHECK(more.text("best/model") == "a/best-2");
  CHECK(more.number("best/val_loss") == first.number("val_loss"));
  CHECK(names_in(shop / "a/best") == Words{"notes.txt"});
}

TEST_CASE("damaged numbers, and the parts of another run, are refused") {
  const Workshop shop;
  const Words training = {"--steps", "4", "--stop-after", "2"}, resume = {"train", "--resume", "a"};
  shop.succeed(shop.tiny("a") + training);
  const auto refuse_with = [&](const std::string& name, const std::string& bytes, const char* why) {
    const std::string good = file_bytes(shop / "a/" + name);
    shop.write("a/" + name, bytes);
    shop.refuse(resume, why);
    if (name == "model.safetensors") shop.refuse({"sample", "--model", "a"}, why);
    shop.write("a/" + name, good);
  };
  for (const std::string name : {"model.safetensors", "state-2.safetensors"}) {
    std::string zeroed = file_bytes(shop / "a/" + name), flipped = zeroed;
    std::fill(zeroed.end() - 4096, zeroed.end(), 0);
    flipped[flipped.size() - 4] ^= 1;
    for (const std::string& bytes : {zeroed, flipped}) refuse_with(name, bytes, "its checksum");
  }

  std::string reordered = file_bytes(shop / "text.txt");
  std::swap(reordered[0], reordered[1]);
  const Words other = shop.tiny("b");
  for (const Words& train : {other + Words{"--seed", "2"}, other + Words{"--lr", "0.02"},
                             other + Words{"--schedule-steps", "5"},
                             shop.tiny("b", shop.write("other.txt", reordered))}) {
    shop.succeed(train + training + Words{"--overwrite"});
    for (const std::string name : {"model.safetensors", "state-2.safetensors", "config.json"}) {
      refuse_with(name, file_bytes(shop / "b/" + name), "from another run");
    }
  }
  shop.succeed(resume);
}

TEST_CASE("two models that were fine-tuned alike do not take each other's state") {
  const Workshop shop;
  for (const std::string seed : {"1", "2"}) {
    shop.succeed(shop.tiny(seed) + Words{"--steps", "1", "--seed", seed});
    shop.succeed(
        {"train", "--model", seed, "--data", "text.txt", "--steps", "1", "--out", "tuned" + seed});
  }
  shop.write("tuned1/state-1.safetensors", file_bytes(shop / "tuned2/state-1.safetensors"));
  shop.refuse({"train", "--resume", "tuned1"}, "from another run");
}

TEST_CASE("the files that are passed on hold no path, and the run still finds its data") {
  const Workshop shop;
  const std::string text = shop.write("my secret/text.txt", file_bytes(shop / "text.txt"));
  fs::remove(shop / "text.txt");
  shop.succeed(shop.tiny(shop / "my secret/a", text) + Words{"--steps", "4", "--stop-after", "2",
                                                             "--report", "a.html", "--figures",
                                                             "pictures"});
  fs::rename(shop / "my secret/a", shop / "a");
  for (const char* name :
       {"a/config.json", "a/vocabulary.json", "a/model.safetensors", "a/best/config.json",
        "a/metrics.jsonl", "a.html", "pictures/loss.svg"}) {
    CHECK_FALSE(contains(file_bytes(shop / name), "secret"));
  }
  CHECK(contains(file_bytes(shop / "a.html"), "…/text.txt"));
  shop.succeed({"eval", "--model", "a"});
  shop.succeed({"train", "--resume", "a"});
  fs::remove(shop / "a/state-4.safetensors");
  shop.refuse({"eval", "--model", "a"}, "Give --data");
}

TEST_CASE("a report or a picture replaces an earlier one, and no input or other file") {
  const Workshop shop;
  const Words train = shop.tiny("a") + Words{"--steps", "2", "--overwrite"};
  const std::string text = file_bytes(shop / "text.txt"),
                    drawing = "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"9\"/>";
  fs::create_symlink("text.txt", shop / "link.html");
  shop.write("page.html", "<!doctype html>\n<html lang=\"en\">mine");
  for (const char* name : {"text.txt", "link.html", "page.html"}) {
    shop.refuse(train + Words{"--report", name}, "is not a report");
  }
  CHECK(file_bytes(shop / "text.txt") == text);
  shop.refuse(train + Words{"--figures", "text.txt"}, "is a file");
  CHECK_FALSE(path_exists(shop / "a"));

  fs::create_directory(shop / "a");
  shop.refuse(train + Words{"--report", "a/config.json"}, "is not a report");
  for (int i = 0; i < 2; ++i) shop.succeed(train + Words{"--report", "a/r.html", "--figures", "a"});
  shop.refuse(shop.tiny("b", "a/r.html") + Words{"--report", "a/../a/r.html"},
              "would destroy the input");

  shop.write("a/loss.svg", drawing);
  shop.refuse(train + Words{"--figures", "a"}, "is not a picture of ours");
  CHECK(file_bytes(shop / "a/loss.svg") == drawing);
}

TEST_CASE("escapes in a name, a text or an error stay text") {
  const Workshop shop;
  std::string text;
  for (int i = 0; i < 100; ++i) text += "\033[2J\a\xc2\x9b";
  const std::string name = shop.write("\033[31m.txt", text);
  const Words sample = {"sample", "--model", "a", "--prompt", "\033[2J\a\xc2\x9b"};
  for (const Words& words : {shop.tiny("a", name) + Words{"--steps", "2"}, sample,
                             Words{"eval", "--model", "\033[2J"}}) {
    const Finished run = shop.run(words);
    CHECK(contains(run.err, "\\x1b["));
    CHECK((run.out + run.err).find_first_of("\033\a\x9b") == std::string::npos);
  }
  CHECK(starts_with(shop.succeed(sample).text("text"), sample.back()));
}
