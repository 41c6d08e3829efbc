#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "01_embedding/story.hpp"
#include "03_training_loop/loss.hpp"
#include "common/support/files.hpp"
#include "common/support/testing/testing.hpp"
#include "common/support/text.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"
#include "llm/data/shards/dataset.hpp"
#include "llm/data/shards/shard.hpp"

using namespace pop;
using namespace pop::testing;
using doctest::Contains;
using Ids = std::vector<int>;

namespace {

// The bytes that llm.c would write. `claimed` is the header's count of tokens.
std::string shard_bytes(int first, int count, int32_t claimed, int32_t magic = 20240520) {
  const int32_t header[256] = {magic, 1, claimed};
  std::string bytes(reinterpret_cast<const char*>(header), sizeof header);
  for (int id = first; id < first + count; ++id) bytes += {char(id % 256), char(id / 256)};
  return bytes;
}

Dataset open(const std::string& path, int64_t length, uint64_t seed = 1, bool hold_out = true) {
  return shard_dataset(path, *story_tokenizer(), {length, seed, false, hold_out});
}

Ids targets_of(const BatchSource& source, int64_t first, int64_t sequences) {
  Ids ids(source.length()), targets(source.length()), all;
  for (int64_t index = first; index < first + sequences; ++index) {
    source.read(ids.data(), targets.data(), index);
    for (size_t t = 0; t < ids.size(); ++t) {
      if (targets[t] == masked) continue;
      CHECK(targets[t] == ids[t] + 1);
      all.push_back(targets[t]);
    }
  }
  return all;
}

}  // namespace

TEST_CASE("each pass over shards reads every sequence once, in an order set by seed and pass") {
  const TemporaryFolder folder;
  folder.write("interval_train_1.bin", shard_bytes(0, 41, 41));
  folder.write("interval_train_2.bin", shard_bytes(41, 0, 0));
  folder.write("interval_train_3.bin", shard_bytes(41, 44, 44));
  folder.write("interval_val_0.bin", shard_bytes(90, 6, 6));
  const Dataset data = open(folder.path(), 4);
  REQUIRE(data.training->sequences() == 20);
  const Ids first = targets_of(*data.training, 0, 20), second = targets_of(*data.training, 20, 20);
  CHECK(std::set<int>(first.begin(), first.end()).size() == 80);
  CHECK(std::is_permutation(first.begin(), first.end(), second.begin()));
  CHECK_FALSE(std::is_sorted(first.begin(), first.end()));
  CHECK(first != second);
  CHECK(second == targets_of(*open(folder.path(), 4).training, 20, 20));
  CHECK(first != targets_of(*open(folder.path(), 4, 2).training, 0, 20));
  CHECK(targets_of(*data.validation, 0, data.validation->sequences()) == Ids{91, 92, 93, 94, 95});

  const uint64_t fingerprint = data.fingerprint;
  write_file(folder / "interval_val_0.bin", shard_bytes(91, 6, 6));
  CHECK(open(folder.path(), 4).fingerprint != fingerprint);
}

TEST_CASE("with no shard for validation, the last tenth is held out") {
  const TemporaryFolder folder;
  const std::string path = folder.write("all.bin", shard_bytes(0, 50, 50));
  const Dataset data = open(path, 4);
  CHECK(targets_of(*data.validation, 0, 1) == Ids{46, 47, 48, 49});
  CHECK(data.training->sequences() == 11);
  CHECK(targets_of(*open(path, 4, 1, false).validation, 0, 13).size() == 49);
  CHECK_THROWS_WITH_AS(open(path, 64), Contains("needs 65"), InputError);
}

TEST_CASE("a file that is no whole shard, or is from another tokenizer, is named") {
  const TemporaryFolder folder;
  const auto refused = [&](const std::string& bytes, const char* why) {
    CHECK_THROWS_WITH_AS(
        targets_of(*open(folder.write("x.bin", bytes), 4, 1, false).validation, 0, 2),
        Contains(why), InputError);
  };
  refused("", "lacks the header");
  refused(std::string(5000, 'a'), "lacks the header");
  refused(shard_bytes(0, 9, 10), "tokens need 1,044");
  refused(shard_bytes(0, 11, 10), "tokens need 1,044");
  refused(shard_bytes(0, 0, -512), "tokens need");
  refused(shard_bytes(0, 10, 10, 20240801), "only version 7");
  refused(shard_bytes(95, 10, 10), "id 100 at position 5");
}

TEST_CASE("a shard of 4 GB is read to its end") {
  const TemporaryFolder folder;
  const std::string path = folder.write("large.bin", shard_bytes(0, 0, INT32_MAX));
  const int descriptor = ::open(path.c_str(), O_WRONLY);  // a hole takes no room on the disk
  const uint16_t end[] = {7, 8, 9};
  REQUIRE(pwrite(descriptor, end, 6, 1024 + 2 * int64_t{INT32_MAX} - 6) == 6);
  close(descriptor);
  const Dataset data = open(path, 2, 1, false);
  CHECK(targets_of(*data.validation, data.validation->sequences() - 1, 1) == Ids{8, 9});
}

#ifdef POP_HAS_PCRE2
namespace {

Ids prepared(const std::string& folder, const std::string& prefix) {
  Ids ids;
  for (const std::string& name : names_in(folder)) {
    if (name.find(prefix) != 0) continue;
    const Shard shard(folder + "/" + name);
    for (int64_t t = 0; t < shard.size(); ++t) ids.push_back(shard[t]);
  }
  return ids;
}

}  // namespace

TEST_CASE("a safe cut changes no token, in text with or without spaces") {
  for (const bool spaces : {true, false}) {
    const char* parts[] = {"a", "ll", "'", "1", "!", "\t", "\u3000", "猫", "<|endoftext|>",
                           " ", "\n"};
    std::string text;
    for (const int i : Random(1).integers(400, spaces ? 11 : 9)) text += parts[i];
    const auto tokenizer = train_bpe(text + text, 2000);
    tokenizer->allow_special();
    const Ids whole = tokenizer->encode(text);
    std::set<size_t> cuts;
    for (size_t seen = 0; seen < text.size(); ++seen) {
      if ((text[seen] & 0xc0) != 0x80) cuts.insert(tokenizer->last_safe_cut(text.substr(0, seen)));
    }
    CHECK(cuts.size() > 20);
    for (const size_t cut : cuts) {
      Ids ids = tokenizer->encode(text.substr(0, cut));
      for (const int id : tokenizer->encode(text.substr(cut))) ids.push_back(id);
      CHECK(ids == whole);
    }
  }
}

TEST_CASE("prepare puts every document into shards, and loses nothing when it fails") {
  const TemporaryFolder folder;
  const std::string stories = story_tokenizer()->decode(story_ids(1, 150'000));  // several jobs
  const auto tokenizer = train_bpe(stories, 400);
  tokenizer->allow_special();
  for (const char* name : {"t", "in/deep"}) std::filesystem::create_directories(folder / name);
  tokenizer->save(folder / "t");
  folder.write("in/a.txt", stories);
  folder.write("in/deep/b.jsonl",
               "\xef\xbb\xbf{\"text\": \"\\u00e9\\n\"}\r\n\r\n{\"text\": \"two\"}");
  folder.write("in/picture.png", "\x89PNG");
  const auto prepare = [&](std::vector<std::string> more) {
    more.insert(more.begin(),
                {"prepare", "--merges", folder / "t", "--out", folder / "out", "--json"});
    return run_program("05_gpt_mini", more);
  };

  const Finished run =
      prepare({"--data", folder / "in", "--shard-tokens", "100000", "--threads", "3", "--val-data",
               folder.write("v.txt", "x<|endoftext|>y"), "--allow-special"});
  REQUIRE_MESSAGE(run.status == 0, run.err);
  const Ids expected =
      tokenizer->encode("<|endoftext|>" + stories + "<|endoftext|>é\n<|endoftext|>two");
  CHECK(prepared(folder / "out", "train") == expected);
  CHECK(prepared(folder / "out", "val").size() == 4);
  CHECK(run.number("train/shards") > 1);
  CHECK(run.err.find("picture.png") != std::string::npos);
  CHECK(load_bpe(folder / "out")->vocabulary_size() == 400);

  const std::vector<std::string> files = names_in(folder / "out");
  CHECK(prepare({"--data", folder / "v.txt"}).err.find("--overwrite") != std::string::npos);
  const Finished bad = prepare({"--data", folder / "in", "--overwrite", "--val-data",
                                folder.write("bad.jsonl", "{\"text\": \"\"}\n{\"body\": \"\"}\n")});
  CHECK(bad.status == 2);
  CHECK_MESSAGE(bad.err.find("bad.jsonl, line 2") != std::string::npos, bad.err);
  CHECK(names_in(folder / "out") == files);
  CHECK(prepared(folder / "out", "train") == expected);

  CHECK(prepare({"--data", folder / "v.txt", "--overwrite"}).err.find("--allow-special") !=
        std::string::npos);
  CHECK(tokenizer->decode(prepared(folder / "out", "train")) == "<|endoftext|>x<|endoftext|>y");
  CHECK(prepared(folder / "out", "val").empty());
}

TEST_CASE("prepare trains neither on the validation text nor on its own files") {
  const TemporaryFolder folder;
  const auto tokenizer = train_bpe("pop pop pan pan", 300);
  tokenizer->save(folder.path());
  std::filesystem::create_directories(folder / "in");
  folder.write("in/a.txt", "pop");
  folder.write("in/b.txt", "pan");
  for (const char* time : {"first", "second"}) {
    INFO(std::string(time));
    const Finished run = run_program("05_gpt_mini",
                                     {"prepare", "--merges", ".", "--data", "in", "--val-data",
                                      "./in/b.txt", "--out", "in/out", "--overwrite"},
                                     folder.path());
    REQUIRE_MESSAGE(run.status == 0, run.err);
    CHECK(tokenizer->decode(prepared(folder / "in/out", "train")) == "<|endoftext|>pop");
    CHECK(tokenizer->decode(prepared(folder / "in/out", "val")) == "<|endoftext|>pan");
  }
}

TEST_CASE("shards of another tokenizer are refused, though all their ids are in range") {
  const TemporaryFolder folder;
  const auto own = train_bpe("pop pop", 300), other = train_bpe("pan pan", 300);
  own->save(folder.path());
  const std::string shard = folder.write("train_000000.bin", shard_bytes(0, 50, 50));
  for (const std::string& path : {folder.path(), shard}) {
    CHECK(shard_dataset(path, *own, {4, 1}).training->sequences() == 11);
    CHECK_THROWS_WITH_AS(shard_dataset(path, *other, {4, 1}), Contains("another tokenizer"),
                         InputError);
  }
  CHECK_NOTHROW(shard_dataset(folder.write("fetched.bin", file_bytes(shard)), *other, {4, 1}));
}

TEST_CASE("prepare says when a shard cannot be written, and leaves no part of it") {
  const TemporaryFolder folder;
  train_bpe("pop pop", 300)->save(folder.path());
  folder.write("a.txt", std::string(100'000, '!'));
  const Finished run = run_program(
      "/bin/sh",
      {"-c", "trap '' XFSZ; ulimit -f 64; exec \"$0\" prepare --merges . --data a.txt --out out",
       program_path("05_gpt_mini")},
      folder.path());
  CHECK(run.status == 1);
  CHECK_MESSAGE(run.err.find("cannot write out/train_000000.bin") != std::string::npos, run.err);
  CHECK(names_in(folder / "out").empty());
}
#endif
