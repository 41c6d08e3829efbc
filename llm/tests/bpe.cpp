#include "llm/checkpoint/huggingface/tokenizer.hpp"

#include <cstdlib>
#include <map>

#include "01_embedding/story.hpp"
#include "05_gpt_mini/bpe/pieces.hpp"
#include "common/support/json.hpp"
#include "common/support/testing/testing.hpp"
#include "common/support/text.hpp"
#include "common/support/utf8.hpp"

using namespace pop;
using namespace pop::testing;
using doctest::Contains;
using Ids = std::vector<int>;

#ifdef POP_HAS_PCRE2
namespace {

// The first of these files that is in the data folder, or in the one that POP_TEST_DATA names.
std::string downloaded(const std::vector<std::string>& names) {
  const char* more = std::getenv("POP_TEST_DATA");
  for (const std::string& folder : {data_folder(), std::string(more ? more : data_folder())}) {
    for (const std::string& name : names) {
      if (path_exists(folder + "/" + name)) return folder + "/" + name;
    }
  }
  skip("needs " + names[0] + " in the data folder");
}

std::unique_ptr<Tokenizer> real() {
  return load_bpe(downloaded({"gpt2/merges.txt", "gpt2-merges.txt"}));
}

std::string cut(std::string_view text) {
  std::string result;
  Pieces pieces(text);
  for (auto piece = pieces.next(); !piece.empty(); piece = pieces.next())
    result += concat(piece, '|');
  return result;
}

std::string random_text(uint64_t seed, int length, const std::string& letters) {
  std::string text;
  for (const int i : Random(seed).integers(length, letters.size())) text += letters[i];
  return text;
}

}  // namespace

TEST_CASE("text is cut into pieces by GPT-2's pattern") {
  CHECK(cut("I'm  3rd?! We'LL\n\nsee \n") == "I|'m| | 3|rd|?!| We|'|LL|\n|\n|see| \n|");
  CHECK(cut("né½ 猫\u00a0\u00a0x") == "né|½| 猫|\u00a0|\u00a0|x|");
  CHECK(cut("!\u180e\x1c!\u0085!") ==
        "!\u180e\x1c!|\u0085|!|");                 // what is white space, and what not
  CHECK(cut("a\U00031350!") == "a\U00031350|!|");  // a letter since Unicode 15
  CHECK(cut("ab\xff\xf0\x9f cd") == "ab|\xff|\xf0\x9f| cd|");
}

TEST_CASE("a piece may be longer than PCRE2's limit of ten million steps, and than its stack") {
  constexpr size_t count = 11'000'000;
  for (const std::string letter : {"a", " ", "\u3000"}) {
    std::string text;
    for (size_t i = 0; i < count; ++i) text += letter;
    text += '!';
    CHECK(Pieces(text).next().size() == (letter == "a" ? count : count - 1) * letter.size());
  }
}

TEST_CASE("GPT-2's merges give GPT-2's ids") {
  const auto tokenizer = real();
  CHECK(tokenizer->vocabulary_size() == gpt2_vocabulary_size);
  CHECK(tokenizer->encode("a  b") == Ids{64, 220, 275});
  CHECK(tokenizer->encode("a\n\nb") == Ids{64, 198, 198, 65});
  CHECK(tokenizer->encode("a\n\n") == Ids{64, 628});
  CHECK(tokenizer->encode("a\r\nb") == Ids{64, 201, 198, 65});
  CHECK(tokenizer->encode("I'm") == Ids{40, 1101});
  CHECK(tokenizer->encode("I'M") == Ids{40, 6, 44});
  CHECK(tokenizer->encode("😁") == Ids{47249, 223});
  CHECK(tokenizer->encode("<|endoftext|>") == Ids{27, 91, 437, 1659, 5239, 91, 29});
  tokenizer->allow_special();
  CHECK(tokenizer->encode("a<|endoftext|>b") == Ids{64, 50256, 65});
}

TEST_CASE("llama.cpp's test vectors for GPT-2 pass") {
  const auto lines = split(read_text(downloaded({"gpt2-tokenizer-vectors.jsonl"})), '\n');
  const auto tokenizer = real();
  for (const std::string& line : lines) {
    const JsonField vector = parse_json(line, "a vector");
    Ids expected;
    for (const JsonField& id : vector["ids"].items()) expected.push_back(id.integer(0, 50256));
    CHECK_MESSAGE(tokenizer->encode(vector["text"].text()) == expected, vector["text"].text());
  }
  CHECK(lines.size() > 40);
}

TEST_CASE("Tiny Shakespeare has the ids that Hugging Face's tokenizer gives it") {
  const Ids ids = real()->encode(read_text(downloaded({"tinyshakespeare.txt"})));
  int64_t weighted = 0;
  for (size_t t = 0; t < ids.size(); ++t) weighted += static_cast<int64_t>(t) * ids[t];
  CHECK(ids.size() == 338'025);
  CHECK(weighted == 234'388'460'789'981);
}

TEST_CASE("any bytes come back from decoding, and as valid UTF-8 from a stream") {
  const auto tokenizer = train_bpe("😁 😁 😀 猫猫 ", 262);
  std::string noise;
  for (const int byte : Random(1).integers(5000, 256)) noise += static_cast<char>(byte);
  for (const std::string& text : {noise + "\xf0\x9f", std::string("a 😂 b猫")}) {
    const Ids ids = tokenizer->encode(text);
    CHECK(tokenizer->decode(ids) == text);
    TextStream stream(*tokenizer);
    std::string streamed;
    bool always_valid = true;
    for (const int id : ids) {
      const std::string part = stream.push(id);
      always_valid &= utf8::valid_prefix(part) == part.size();
      streamed += part;
    }
    CHECK(always_valid);
    CHECK(streamed + stream.finish() == utf8::mended(text));
  }
}

TEST_CASE("merging by queue agrees with merging by scanning") {
  const Merges merges(
      {{0, 0, 2}, {3, 0, 4}, {0, 1, 3}, {2, 2, 5}, {1, 1, 6}, {3, 3, 7}, {6, 2, 8}});
  for (int length = 0; length < 100; ++length) {
    Ids scanned = Random(length).integers(length, 2), queued = scanned;
    merges.apply_by_scanning(scanned);
    merges.apply_by_queue(queued);
    CHECK(scanned == queued);
  }
}

TEST_CASE("each learned merge is the commonest pair, counted afresh") {
  const std::string text = random_text(1, 1500, "aaabbc  ");
  const auto learned = train_bpe(text, 300);
  REQUIRE(learned->vocabulary_size() == 300);
  for (int id = 256; id < 299; ++id) {
    const auto so_far = train_bpe(text, id + 1);
    std::map<std::pair<int, int>, int> counts;
    Pieces pieces(text);
    for (auto piece = pieces.next(); !piece.empty(); piece = pieces.next()) {
      const Ids ids = so_far->encode(piece);
      for (size_t t = 1; t < ids.size(); ++t) ++counts[{ids[t - 1], ids[t]}];
    }
    auto best = counts.begin();
    for (auto i = counts.begin(); i != counts.end(); ++i)
      best = i->second > best->second ? i : best;
    CHECK(learned->token(id) == so_far->decode({best->first.first, best->first.second}));
  }
}

TEST_CASE("a million equal letters or spaces are no trouble, and training on them stops early") {
  const std::string letters(1'000'000, 'a');
  const auto tokenizer = train_bpe(letters, 50'000);
  CHECK(tokenizer->vocabulary_size() == 257 + 19);  // the longest token is 2^19 letters
  CHECK(tokenizer->encode(letters).size() == 7);    // a million has seven ones in binary
  CHECK(tokenizer->encode(std::string(1'000'000, ' ') + "a").size() == 1'000'001);
  CHECK_THROWS_AS(train_bpe("abc", 256), InputError);
}

TEST_CASE("a tokenizer loads from each of its forms, however an editor saved them") {
  const std::string text = story_tokenizer()->decode(story_ids(1, 500)) + "## ## \"é\" \"é\"";
  const auto saved = train_bpe(text, 2000);
  const TemporaryFolder folder;
  saved->save(folder.path());
  std::string windows = "\xef\xbb\xbf", list;
  const std::string merges = file_bytes(folder / "merges.txt");
  for (const char byte : merges) windows += byte == '\n' ? "\r\n" : std::string(1, byte);
  for (const std::string& line : split(merges.substr(merges.find('\n')), '\n')) {
    const std::vector<std::string> pair = split(line, ' ');
    list += concat('[', json_string(pair.at(0)), ',', json_string(pair.at(1)), "],");
  }
  list.pop_back();
  const auto json = [&](const std::string& settings) {
    return concat(R"({"pre_tokenizer": {"type": "ByteLevel")", settings,
                  R"(}, "model": {"vocab": )", file_bytes(folder / "vocab.json"),
                  R"(, "merges": [)", list, "]}}");
  };

  for (const std::string& path : {folder.path(), folder.write("alone.bpe", windows + "\r\n"),
                                  folder.write("one.json", json(""))}) {
    const auto loaded = load_bpe(path);
    CHECK(loaded->encode(text) == saved->encode(text));
    CHECK(loaded->end_of_text_id() == saved->end_of_text_id());
  }

  const auto refused = [&](const std::string& name, const std::string& bytes, const char* why) {
    CHECK_THROWS_WITH_AS(load_bpe(folder.write(name, bytes)), Contains(why), InputError);
  };
  refused("one.json", json(R"(, "add_prefix_space": true)"), "add_prefix_space");
  refused("one.json", file_bytes(folder / "vocab.json"), "Name that, or merges.txt");
  refused("one.json", "// mine\n" + json(""), "not valid JSON");
  refused("alone.bpe", "<!DOCTYPE html>\n", "merge 1 ");
  refused("alone.bpe", "version https://git-lfs.github.com/spec/v1\n", "Git LFS");
  refused("alone.bpe", "", "is empty");
  refused("merges.txt", merges.substr(0, merges.find('\n', 200)), "cut short");
}

TEST_CASE("tokenize learns a vocabulary, saves it, and encodes a file's bytes as they are") {
  const TemporaryFolder folder;
  const std::string data = folder.write("text.txt", "low lower lowest\r\n");
  const Finished learned = run_program("05_gpt_mini", {"tokenize", "--tokenizer", "bpe", "--data",
                                                       data, "--out", folder / "t", "--json"});
  REQUIRE_MESSAGE(learned.status == 0, learned.err);
  CHECK(learned.err.find("Stopped early") != std::string::npos);
  CHECK(learned.number("ids") == 8);  // low, _lowe, r, _lowe, s, t, \r, \n

  const Finished again =
      run_program("05_gpt_mini", {"tokenize", "--merges", folder / "t", "--prompt",
                                  "low<|endoftext|>", "--allow-special", "--json"});
  CHECK(again.number("ids/0") == learned.number("ids/0"));
  CHECK(again.number("ids/1") == learned.number("vocabulary") - 1);
  CHECK(run_program("05_gpt_mini", {"tokenize"}).status == 2);
}
#else
TEST_CASE("without PCRE2, byte-pair encoding says what to install") {
  CHECK_THROWS_WITH(train_bpe("some text", 300), Contains("libpcre2-dev"));
}
#endif
