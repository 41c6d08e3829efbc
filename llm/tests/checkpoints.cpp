// Checkpoints that are resumed, old, damaged or mixed up, given to the real program.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/support/json.hpp"
#include "llm/checkpoint/run_folder.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

struct Trained : Workshop {
  Trained() {
    start_quickly();
    succeed(tiny("a") + Words{"--steps", "4", "--stop-after", "2"});
  }

  void refuse_with(const std::string& file, const std::string& bytes,
                   const std::string& message) const {
    const std::string good = file_bytes(*this / "a/" + file);
    write("a/" + file, bytes);
    refuse({"sample", "--model", "a"}, message);
    refuse({"train", "--resume", "a"}, message);
    write("a/" + file, good);
  }
};

void check_resuming() {
  const Workshop shop;
  for (const std::string optimizer : {"adamw", "sgd"}) {
    const Words training = {"--steps", "20", "--optimizer", optimizer,
                            "--seed",  "7",  "--overwrite"};
    const Finished whole = shop.succeed(shop.tiny("whole") + training);
    const Finished half =
        shop.succeed(shop.tiny("my halves") + training + Words{"--stop-after", "10"});
    CHECK(contains(half.err, "train --resume 'my halves'"));
    const Finished rest = shop.succeed({"train", "--resume", "my halves"});
    CHECK(shop.checkpoint("my halves", 20) == shop.checkpoint("whole", 20));
    CHECK(rest.number("train_loss") == whole.number("train_loss"));
    CHECK(names_in(shop / "my halves") == names_in(shop / "whole"));
  }
}

}  // namespace

TEST_CASE("twenty steps give the bytes of ten, a resume, and ten more") { check_resuming(); }
GPU_TEST("on a GPU too, a resumed run gives the same bytes") { check_resuming(); }

TEST_CASE("a flag that repeats one of a run's settings leaves the others as they were saved") {
  const Workshop shop;
  shop.succeed(shop.tiny("a") + Words{"--steps", "4", "--stop-after", "2", "--kernels", "plain"});
  CHECK(contains(shop.succeed({"train", "--resume", "a", "--precision", "fp32"}).text("hardware"),
                 "plain kernels"));
}

TEST_CASE("resuming a run that has nothing left to do says so, and changes nothing") {
  const Trained shop;
  const auto check = [&](const Words& flags, int step, const char* advice) {
    const std::string before = shop.checkpoint("a", step);
    CHECK(contains(shop.succeed(Words{"train", "--resume", "a"} + flags).err, advice));
    CHECK(shop.checkpoint("a", step) == before);
  };
  check({"--stop-after", "1"}, 2, "at step 2 already. To train it further, raise --stop-after");
  shop.succeed({"train", "--resume", "a"});
  const std::string log = file_bytes(shop / "a/metrics.jsonl");
  check({}, 4, "at step 4 already. To train it further, raise --steps");
  CHECK(file_bytes(shop / "a/metrics.jsonl") == log);
  shop.refuse({"train", "--resume", "a", "--steps", "3"}, "the run is at 4");
  CHECK(shop.succeed({"train", "--resume", "a", "--steps", "6"}).number("steps") == 6);
}

TEST_CASE("resuming drops the log's later steps and a torn line, and nothing else") {
  for (const char* tail : {"{\"loss\":1,\"step\":3}\n", "{\"loss\":1,\"st"}) {
    const Trained shop;
    const std::string log = "# my notes\n" + file_bytes(shop / "a/metrics.jsonl");
    shop.write("a/metrics.jsonl", log + tail);
    shop.succeed({"train", "--resume", "a"});
    const std::string after = file_bytes(shop / "a/metrics.jsonl");
    CHECK(after.substr(0, log.size()) == log);
    CHECK_FALSE(contains(after, "\"loss\":1,"));
  }
}

TEST_CASE("a run that is still going cannot be resumed, only planned") {
  const Trained shop;
  const RunFolder running(shop / "a");
  shop.succeed({"train", "--resume", "a", "--plan"});
  std::filesystem::remove(shop / "text.txt");  // the refusal comes before any data is read
  shop.refuse({"train", "--resume", "a"}, "is still running");
}

// Never make this fixture again: it stands for the checkpoints that people have on their disks.
DEVICE_TEST("a checkpoint of format version 1 opens, gives its loss, and resumes") {
  const Workshop shop;
  std::filesystem::copy(source_path("llm/tests/fixtures/lstm-v1"), shop / "old");
  shop.write("text.txt", "Long ago in France, Anna sold the best cheese in Paris.\n");
  CHECK(shop.succeed({"eval", "--model", "old", "--data", "text.txt"}).number("loss") ==
        doctest::Approx(4.203319).epsilon(1e-4));
  if (emulated()) return;
  const Finished resumed = shop.succeed({"train", "--resume", "old"});
  CHECK(resumed.number("val_loss") == doctest::Approx(4.280891).epsilon(1e-4));
}

TEST_CASE("resuming takes the data's path out of a config that the first release wrote") {
  const Workshop shop;
  std::filesystem::copy(source_path("llm/tests/fixtures/lstm-v1"), shop / "old");
  Json config = read_json(shop / "old/config.json").value();
  config["popcorn_to_gpt"]["data"] = "/secret/text.txt";
  shop.write("old/config.json", config.dump());
  shop.succeed({"train", "--resume", "old"});
  CHECK_FALSE(contains(file_bytes(shop / "old/config.json"), "secret"));
  shop.succeed({"eval", "--model", "old", "--split", "val"});
}

TEST_CASE("weights that are something else are named for what they are") {
  const Trained shop;
  const std::string good = file_bytes(shop / "a/model.safetensors");
  const std::pair<std::string, std::string> cases[] = {
      {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n", "a Git LFS pointer"},
      {"\n<!DOCTYPE html><title>Not found</title>", "an HTML page"},
      {"PK\3\4 archive/data.pkl", "a PyTorch pickle"},
      {"", "cut short"},
      {good.substr(0, 100), "cut short"},
      {good.substr(0, good.size() - 1), "cut short"},
      {std::string(8, '\x7f') + good.substr(8), "a header of over 100 MB"},
      {good.substr(0, good.size() - 4) + "\xff\xff\xff\x7f", "NaN"}};
  for (const auto& [bytes, message] : cases) shop.refuse_with("model.safetensors", bytes, message);
  shop.refuse({"sample", "--model", "text.txt"}, "is a file");
  shop.refuse({"sample"}, "./course run 03 train");
}

TEST_CASE("a weight may be stored under two names, if both have the same numbers") {
  const TemporaryFolder folder;
  folder.write("config.json", "{}");
  Context context;
  Arena arena(context);
  Parameters parameters;
  const Parameter& tied = parameters.add("tied", {2}, Initialiser::constant(0), Decay::no);
  parameters.allocate(context, arena, false);

  using Floats = std::vector<float>;
  const auto load = [&](const Floats& a, const Floats& b) {
    write_safetensors(folder / "model.safetensors", {{"a", view(a)}, {"b", view(b)}}, {});
    Checkpoint(folder.path()).load_weights(parameters, [](auto&) { return "tied"; });
    return download(tied.master);
  };
  CHECK(load({1, 2}, {1, 2}) == Floats{1, 2});
  CHECK_THROWS_WITH_AS(load({1, 2}, {1, 3}), doctest::Contains("a and b differ"), InputError);
  CHECK_THROWS_WITH_AS(load({1, 2}, {1}), doctest::Contains("has b as [1]"), InputError);
}

TEST_CASE("a config with absurd sizes or nesting, or from the future, is refused") {
  const Trained shop;
  const Json config = read_json(shop / "a/config.json").value();
  const auto with = [&](const char* key, const Json& value) {
    Json changed = config;
    changed[key] = value;
    return changed.dump();
  };
  shop.refuse_with("config.json", with("width", int64_t{1} << 40), "from 1 to 65,536");
  shop.refuse_with("config.json", with("width", 65536), "belong to the same model?");
  shop.refuse_with("config.json", with("width", 16.5), "a whole number");
  shop.refuse_with("config.json", with("layers", -1), "\"layers\" should be");
  shop.refuse_with("config.json", with("model_type", "gpt2"), "stage 05");
  shop.refuse_with("config.json", with("popcorn_to_gpt", {{"format_version", 2}}),
                   "update the course");
  shop.refuse_with("config.json", R"({"width": 16,})", R"(at byte 14, near "{\"width\": 16,}")");
  shop.refuse_with("config.json", R"({"width": 1)", "ends too early");
  shop.refuse_with("config.json", "\n", "config.json is empty");
  shop.refuse_with("config.json", std::string(100'000, '['), "nested more than 64 deep");
}

TEST_CASE("a config as an editor on Windows saves it gives the same text") {
  const Trained shop;
  const Words sample = {"sample", "--model", "a", "--tokens", "20"};
  const std::string expected = shop.succeed(sample).text("text");
  std::string marked = "\xef\xbb\xbf", wide = "\xff\xfe";
  Json config = read_json(shop / "a/config.json").value();
  config["popcorn_to_gpt"] = {{"format_version", 1.0}};
  for (const char c : config.dump(2)) {
    marked += c == '\n' ? "\r\n" : std::string(1, c);
    wide += std::string{c, '\0'};
  }
  for (const std::string& bytes : {marked, wide}) {
    shop.write("a/config.json", bytes);
    CHECK(shop.succeed(sample).text("text") == expected);
  }
}

TEST_CASE("another model's tokenizer, other data and other settings are noticed") {
  const Trained shop;
  const std::string text = file_bytes(shop / "text.txt");
  shop.refuse({"train", "--resume", "a", "--lr", "0.5"}, "--lr is 0.01");
  shop.refuse({"train", "--resume", "a", "--seed", "2"}, "--seed is 1");
  shop.refuse({"train", "--resume", "a", "--data", shop.write("other.txt", text + "a")},
              "is not the data");

  // One has more tokens, and one the same in another order.
  for (const std::string& more : {std::string("αβγ"), std::string(500, 'y')}) {
    shop.write("text.txt", text + more);
    shop.succeed(shop.tiny("b") + Words{"--steps", "1", "--overwrite"});
    shop.refuse_with("vocabulary.json", file_bytes(shop / "b/vocabulary.json"),
                     "tokenizer does not belong");
  }
  shop.succeed({"train", "--resume", "a", "--data", shop.write("moved.txt", text)});

  std::filesystem::remove(shop / "a/state-4.safetensors");
  shop.refuse({"train", "--resume", "a"}, "start a new run from them with --model");
}

TEST_CASE("a run replaces another only when told to, and never what it did not write") {
  const Trained shop;
  const std::string before = shop.checkpoint("a", 2);
  shop.refuse(shop.tiny("a"), "holds another run");
  CHECK(shop.checkpoint("a", 2) == before);

  shop.write("a/notes.txt", "mine");
  shop.succeed(shop.tiny("a") + Words{"--steps", "1", "--overwrite"});
  CHECK(names_in(shop / "a") == Words{"config.json", "metrics.jsonl", "model.safetensors",
                                      "notes.txt", "state-1.safetensors", "vocabulary.json"});

  shop.write("theirs/config.json", "{}");
  shop.refuse(shop.tiny("theirs") + Words{"--overwrite"}, "no run of ours wrote");
  CHECK(names_in(shop / "theirs") == Words{"config.json"});
}
