// The tokenizers of Llama 3, Qwen and SmolLM2. transformers_chat.py holds the same rules against
// transformers itself.
#include <set>

#include "common/random.hpp"
#include "common/support/json.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"
#include "llm/data/shards/dataset.hpp"
#include "llm/data/shards/shard.hpp"
#include "llm/tests/workshop.hpp"

using namespace pop;
using namespace pop::testing;
using doctest::Contains;

#ifdef POP_HAS_PCRE2
namespace {

using Ids = std::vector<int>;

const std::string bytes_only = R"({"type": "ByteLevel", "use_regex": false})";
const std::string with_gpt2s = R"({"type": "ByteLevel"})";

std::string sequence(const std::string& first, const std::string& second) {
  return concat(R"({"type": "Sequence", "pretokenizers": [)", first, ",", second, "]}");
}
std::string split_by(const std::string& pattern) {
  return sequence(concat(R"({"type": "Split", "behavior": "Isolated", "pattern": {"Regex": )",
                         json_string(pattern), "}}"),
                  bytes_only);
}

const std::string smollm2 =
    sequence(R"({"type": "Digits", "individual_digits": true})", with_gpt2s);
const std::string llama3 =
    split_by(R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+)"
             R"(|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)");

std::string cut(const PreTokenizer& steps, const std::string& text) {
  std::string result;
  size_t start = 0;
  for (const size_t end : steps.piece_ends(text)) {
    result += text.substr(start, end - start) + "|";
    start = end;
  }
  return result;
}

PreTokenizer steps_of(const std::string& pre_tokenizer) {
  return PreTokenizer(parse_json("{\"pre_tokenizer\": " + pre_tokenizer + "}", "t.json"));
}

// A tokenizer.json with these tokens, and then <|endoftext|>.
struct Made : TemporaryFolder {
  Words tokens = byte_tokens();
  Words merges;

  std::unique_ptr<BpeTokenizer> load(const std::string& members,
                                     const std::string& of_model = "") const {
    std::string vocabulary, list;
    for (size_t id = 0; id < tokens.size(); ++id) {
      vocabulary += concat(json_string(spell(tokens[id])), ':', id, ',');
    }
    for (const std::string& merge : merges) list += (list.empty() ? "" : ",") + json_string(merge);
    return load_bpe(
        write("tokenizer.json",
              concat('{', members, R"(, "model": {)", of_model, R"("merges": [)", list,
                     R"(], "vocab": {)", vocabulary, "\"<|endoftext|>\": ", tokens.size(), "}}}")));
  }
  void merge(const std::string& left, const std::string& right) {
    tokens.push_back(left + right);
    merges.push_back(spell(left) + " " + spell(right));
  }
};

const std::string as_gpt2 = "\"pre_tokenizer\": " + with_gpt2s;

}  // namespace

TEST_CASE("each family cuts a text in its own way") {
  const std::string text = "I'LL pay  12345.\n\n(né½\u00a0\u00a0x \n y\xff";
  CHECK(cut(steps_of(smollm2), text) ==
        "I|'|LL| pay|  |1|2|3|4|5|.|\n|\n|(|né|½|\u00a0|\u00a0|x| \n| y|\xff|");
  CHECK(cut(steps_of(llama3), text) ==
        "I|'LL| pay| | |123|45|.\n\n|(né|½|\u00a0|\u00a0x| \n| y|\xff|");
  CHECK(cut(PreTokenizer::of_qwen(), text) ==
        "I|'LL| pay| | |1|2|3|4|5|.\n\n|(né|½|\u00a0|\u00a0x| \n| y|\xff|");
  CHECK(cut(steps_of(sequence(R"({"type": "Digits"})", bytes_only)), "a b12\n3") == "a b|12|\n|3|");
  CHECK(cut(steps_of(bytes_only), "a b\n1") == "a b\n1|");
}

TEST_CASE("a step that would give other ids than transformers' is refused by name") {
  const std::pair<std::string, const char*> cases[] = {
      {R"({"type": "Metaspace"})", "Metaspace"},
      {R"({"type": "Digits"})", "ends in ByteLevel"},
      {sequence(with_gpt2s, R"({"type": "Digits"})"), "comes after ByteLevel"},
      {sequence(R"({"type": "Split", "behavior": "Removed"})", bytes_only), "behavior"},
      {split_by(R"(\w+)"), "has \\w"},
      {split_by("(?<=a)b"), "has (?<"},
      {split_by("^a"), "has ^"},
      {split_by("[a[b]]"), "has ["},
      {split_by("a{1,3}+"), "has {1,3}+"},
      {split_by("a*"), "at least one character"},
      {split_by("(a"), "a regular expression"}};
  for (const auto& each : cases) {
    CHECK_THROWS_WITH_AS(steps_of(each.first), Contains(each.second), InputError);
  }

  Made made;
  CHECK_THROWS_WITH_AS(made.load(as_gpt2 + R"(, "normalizer": {"type": "NFKC"})"), Contains("NFKC"),
                       InputError);
  CHECK_THROWS_WITH_AS(made.load(R"("pre_tokenizer": null)", R"("byte_fallback": true,)"),
                       Contains("byte_fallback"), InputError);
}

TEST_CASE("a byte that has no token is skipped, and with ignore_merges a whole token stays whole") {
  Made made;
  made.tokens = {"a", "b", "c"};
  made.merge("a", "b");
  made.merge("b", "c");
  made.merge("a", "bc");
  CHECK(made.load(as_gpt2)->encode("abc") == Ids{3, 2});
  CHECK(made.load(as_gpt2, R"("ignore_merges": true,)")->encode("abc") == Ids{5});
  CHECK(made.load(as_gpt2, R"("ignore_merges": true,)")->encode("abcc") == Ids{3, 2, 2});

  CHECK(made.load(as_gpt2)->encode("axb") == Ids{3});
  CHECK(made.load(as_gpt2)->unknown_in("axébx") == Words{"x", "é"});
  CHECK_THROWS_WITH_AS(made.load(as_gpt2, R"("unk_token": "a",)"), Contains("unk_token"),
                       InputError);
}

TEST_CASE("NFC comes after the added tokens that are not normalized, and before the others") {
#ifndef POP_HAS_UTF8PROC
  skip("built without utf8proc");
#endif
  const auto tokenizer = Made().load(as_gpt2 + R"(, "normalizer": {"type": "NFC"}, "added_tokens": [
      {"id": 257, "content": "<a", "normalized": false}, {"id": 258, "content": "o\u0308!"}])");
  CHECK(tokenizer->decode(tokenizer->encode("e\u0301\xff\u1100\u1161")) == "é\xff가");
  CHECK(tokenizer->encode("<a\u0301")[0] == 257);
  CHECK(tokenizer->encode("ö!o\u0308!") == Ids{258, 258});
}

TEST_CASE("a safe cut changes no token of the other families") {
  const Words parts = {"a", "'s", "1", "23", ".", "\t", "猫", " ", "\n"};
  Made made;
  const std::string letters = "a's123.\t \n";
  for (const char left : letters) {
    for (const char right : letters) made.merge({left}, {right});
  }
  for (const std::string& steps : {smollm2, llama3}) {
    const auto tokenizer = made.load("\"pre_tokenizer\": " + steps);
    for (const int kinds : {7, 9}) {
      std::string text;
      for (const int i : Random(kinds).integers(300, kinds)) text += parts[i];
      std::set<size_t> cuts;
      for (size_t seen = 0; seen < text.size(); ++seen) {
        if ((text[seen] & 0xc0) != 0x80)
          cuts.insert(tokenizer->last_safe_cut(text.substr(0, seen)));
      }
      CHECK(cuts.size() > 20);
      for (const size_t at : cuts) {
        Ids ids = tokenizer->encode(text.substr(0, at));
        for (const int id : tokenizer->encode(text.substr(at))) ids.push_back(id);
        CHECK(ids == tokenizer->encode(text));
      }
    }
  }
}

TEST_CASE("a vocabulary past 65,536 gets llm.c's shards of 32 bits") {
  Made made;
  for (const std::string& left : byte_tokens()) {
    for (const std::string& right : byte_tokens()) made.merge(left, right);
  }
  const auto tokenizer = made.load(as_gpt2);
  Workshop shop;
  shop.program = "05_gpt_mini";
  shop.start_quickly();
  shop.succeed({"prepare", "--merges", made.path(), "--data", "text.txt", "--out", "s"});

  Ids ids = tokenizer->encode(file_bytes(shop / "text.txt"));
  ids.insert(ids.begin(), 256 + 65'536);
  Ids file = {20240801, 7, static_cast<int>(ids.size())};
  file.resize(256);
  file.insert(file.end(), ids.begin(), ids.end());
  const std::string expected(reinterpret_cast<const char*>(file.data()), 4 * file.size());
  CHECK((file_bytes(shop / "s/train_000000.bin") == expected));

  const DataRequest request = {4, 1};
  const std::string path = shop.write("alone.bin", expected);
  CHECK(Shard(path)[0] == 256 + 65'536);
  Ids read(4), targets(4);
  shard_dataset(path, *tokenizer, request).validation->read(read.data(), targets.data(), 0);
  CHECK(std::search(ids.begin(), ids.end(), read.begin(), read.end()) != ids.end());
  CHECK_THROWS_WITH_AS(Shard(shop.write("short.bin", expected.substr(0, expected.size() - 2))),
                       Contains("tokens need"), InputError);
}
#endif
