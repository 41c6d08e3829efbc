// `prepare`, `tokenize`, `train` and `eval` on the same data, and shards from elsewhere.
#ifdef POP_HAS_PCRE2
#include <filesystem>
#include <map>

#include "llm/checkpoint/huggingface/tokenizer.hpp"
#include "llm/data/shards/shard.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Ids = std::vector<int>;

std::string rows_of(const std::string& text, int count) {
  std::string lines;
  for (int i = 0; i < count; ++i) lines += concat("{\"text\": \"", text, ' ', i, "\"}\n");
  return lines;
}

template <class Unit>
std::string bare(const Ids& ids) {
  const std::vector<Unit> units(ids.begin(), ids.end());
  return {reinterpret_cast<const char*>(units.data()), units.size() * sizeof(Unit)};
}

class Kitchen : public Workshop {
 public:
  Kitchen() {
    program = "05_gpt_mini";
    std::filesystem::create_directory(*this / "t");
    tokenizer->save(*this / "t");
  }

  static Words prepare(const std::string& data, const std::string& out = "out") {
    return {"prepare", "--merges", "t", "--data", data, "--out", out};
  }
  static Words train(const std::string& data, const std::string& out) {
    return {"train",   "--data",  data,      "--out",    out,       "--layers", "1",
            "--width", "8",       "--heads", "1",        "--batch", "2",        "--context",
            "8",       "--steps", "2",       "--device", "cpu"};
  }

  // Without the flags of Workshop, which commands with no kernels have no use for.
  Finished call(const Words& words) const {
    return run_program(program, words + Words{"--json"}, path());
  }
  Finished good(const Words& words) const {
    Finished finished = call(words);
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    return finished;
  }
  void bad(const Words& words, const std::string& message) const {
    const Finished finished = call(words);
    CHECK_MESSAGE((finished.status == 2 && contains(finished.err, message)), finished.err);
  }
  Finished shell(const std::string& script, const Words& arguments) const {
    return run_program("/bin/sh", Words{"-c", script, "sh", program_path(program)} + arguments,
                       path());
  }

  Ids shard(const std::string& name) const {
    const Shard file(*this / name + "_000000.bin");
    std::vector<int> ids;
    for (int64_t t = 0; t < file.size(); ++t) ids.push_back(file[t]);
    return ids;
  }
  std::map<std::string, std::string> files_in(const std::string& folder) const {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::directory_iterator(*this / folder)) {
      if (entry.is_regular_file()) files[entry.path().filename()] = file_bytes(entry.path());
    }
    return files;
  }

  const std::unique_ptr<BpeTokenizer> tokenizer = train_bpe("corn pops corn pops", 300);
};

Ids ids_of(const Finished& run) {
  Ids ids(run.number("ids"));
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = run.number(concat("ids/", i));
  return ids;
}

}  // namespace

TEST_CASE("all four commands make the same tokens of documents, and hold out the same") {
  const Kitchen shop;
  shop.write("a.jsonl", rows_of("corn pops", 21) + "{\"text\": null}\n");
  Ids expected;
  for (int i = 0; i < 21; ++i) {
    expected.push_back(shop.tokenizer->end_of_text_id());
    for (const int id : shop.tokenizer->encode(concat("corn pops ", i))) expected.push_back(id);
  }
  const Finished prepared = shop.shell("cat a.jsonl | \"$@\" --json", shop.prepare("-"));
  CHECK(prepared.number("empty_rows") == 1);
  CHECK(shop.shard("out/train") == expected);
  CHECK(ids_of(shop.good({"tokenize", "--merges", "t", "--data", "a.jsonl"})) == expected);

  const Words gpt2 = {"--tokenizer", "gpt2", "--merges", "t"};
  const double loss = shop.good(shop.train("a.jsonl", "m") + gpt2).number("val_loss");
  for (const char* data : {"a.jsonl", "out"}) {
    const Words eval = {"eval", "--model", "m", "--device", "cpu", "--data", data};
    CHECK(shop.good(eval + Words{"--split", "val"}).number("loss") == doctest::Approx(loss));
    CHECK(shop.good(eval).number("tokens") == expected.size() - 1);
  }
  for (const auto& file : shop.files_in("out")) CHECK_FALSE(contains(file.second, shop.path()));
  shop.bad(shop.train("out", "n") + Words{"--key", "text"}, "not for shards");
}

TEST_CASE("tokenize encodes a file of prose as it is, and learns from a pipe") {
  const Kitchen shop;
  const std::string text = "\xef\xbb\xbf{\"a\": 1}\r\n{\"a\": 2}\r\n";
  const Ids ids =
      ids_of(shop.good({"tokenize", "--merges", "t", "--data", shop.write("a.txt", text)}));
  CHECK(shop.tokenizer->decode(ids) == text);
  CHECK(
      shop.shell("echo corn | \"$@\"", {"tokenize", "--tokenizer", "char", "--data", "-", "--json"})
          .number("tokens") == 5);
}

TEST_CASE("prepare keeps the splits apart, and training leaves the test alone") {
  const Kitchen shop;
  shop.write("set/README.md", "zzz");
  shop.write("set/train-0.jsonl", rows_of("corn", 9));
  shop.write("set/train-1.json", "[\"pops\"]");
  shop.write("set/validation.jsonl", rows_of("salt", 3));
  shop.write("set/test.jsonl", rows_of("oil", 2));
  const Finished run = shop.good(shop.prepare("set"));
  CHECK(run.number("train/documents") == 10);
  CHECK(run.number("val/documents") == 3);
  CHECK(shop.tokenizer->decode(shop.shard("out/test")) == "<|endoftext|>oil 0<|endoftext|>oil 1");
  CHECK(contains(
      shop.good(shop.train("out", "m")).err,
      concat(shop.shard("out/train").size(), " tokens, and ", shop.shard("out/val").size())));
  const Words eval = {"eval", "--model", "m", "--device", "cpu", "--data", "out"};
  CHECK(shop.good(eval).number("tokens") == shop.shard("out/val").size() - 1);
  CHECK(shop.good(eval + Words{"--split", "test"}).number("tokens") ==
        shop.shard("out/test").size() - 1);

  shop.good(shop.prepare("set/test.jsonl", "named") + Words{"--data", "set/train-0.jsonl"});
  CHECK(shop.shard("named/test") == shop.shard("out/test"));
  shop.bad(shop.prepare("set/test.jsonl", "same") + Words{"--val-data", "set/test.jsonl"},
           "to train on");
  shop.bad(shop.prepare("set", "t") + Words{"--overwrite"}, "a tokenizer, and no shards");
}

TEST_CASE("the old shards outlive a full disk and a kill, and a second prepare is refused") {
  const Kitchen shop;
  shop.good(shop.prepare("text.txt"));
  const auto old = shop.files_in("out");
  const Words overwrite = {"--overwrite", "--shard-tokens", "1000"};

  shop.write("long.txt", std::string(100'000, '!'));
  const Finished full = shop.shell("trap '' XFSZ; ulimit -f 64; \"$@\"",
                                   shop.prepare("long.txt") + Words{"--overwrite"});
  CHECK_MESSAGE(contains(full.err, "cannot write out/train_000000.bin"), full.err);
  CHECK(shop.files_in("out") == old);

  // The first has written its training shards, and waits for validation text that never comes.
  const Finished second = shop.shell(
      "mkfifo never; \"$@\" --val-data never & exec 3> never; \"$@\"; echo status $?; kill -9 $!; "
      "wait",
      shop.prepare("long.txt") + overwrite);
  CHECK(contains(second.out, "status 2"));
  CHECK_MESSAGE(contains(second.err, "another run is writing to out"), second.err);
  CHECK(shop.files_in("out") == old);
  shop.good(shop.train("out", "m"));
  CHECK(shop.good(shop.prepare("long.txt") + overwrite).number("train/shards") == 101);
}

TEST_CASE("nanoGPT's bare ids are read once their tokenizer is named, and each is checked") {
  const Kitchen shop;
  Ids ids = shop.tokenizer->encode(file_bytes(shop / "text.txt"));
  shop.write("nano/train.bin", bare<uint16_t>(ids));
  shop.write("nano/val.bin", bare<uint16_t>({ids.begin(), ids.begin() + 50}));
  const Words named = shop.train("nano", "m") + Words{"--merges", "t"};
  shop.bad(shop.train("nano", "m"), "--tokenizer gpt2, or --merges");
  CHECK(
      contains(shop.good(named).err, concat(with_commas(ids.size()), " tokens, and 50 held out")));
  const Words eval = {"eval", "--model", "m", "--device", "cpu", "--data"};
  CHECK(shop.good(eval + Words{"nano/train.bin"}).number("tokens") == ids.size() - 1);

  shop.bad(eval + Words{shop.write("wide.bin", bare<uint32_t>(ids))}, "not bare ids of 16 bits");
  shop.bad(eval + Words{shop.write("odd.bin", bare<uint16_t>(ids) + "x")},
           "not bare ids of 16 bits");
  shop.write("chars/meta.pkl", "");
  shop.bad(eval + Words{shop.write("chars/train.bin", bare<uint16_t>(ids))}, "--tokenizer char");
  ids.back() = 60'000;  // which two steps would never reach
  shop.write("nano/train.bin", bare<uint16_t>(ids));
  shop.bad(named + Words{"--overwrite"}, concat("the id 60000 at position ", ids.size() - 1));
}
#endif
