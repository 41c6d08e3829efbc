#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "01_embedding/story.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;
using doctest::Approx;
using doctest::Contains;

namespace {

std::string cut(const std::string& text) {
  const auto tokenizer = word_tokenizer(text);
  std::string tokens;
  for (const int id : tokenizer->encode(text)) tokens += tokenizer->token(id) + "|";
  return tokens;
}

}  // namespace

TEST_CASE("a character is a code point, and one that was never seen is unknown") {
  const std::string text = "naïve 猫 😁\n\ta";
  const auto tokenizer = char_tokenizer(text);
  CHECK(tokenizer->encode(text).size() == 12);
  CHECK(tokenizer->decode(tokenizer->encode(text)) == text);
  CHECK(tokenizer->encode("\nAé\xff") == std::vector<int>{1, 0, 0, 0});
  CHECK(tokenizer->unknown_in("néné Z") == std::vector<std::string>{"é", "Z"});
  CHECK(tokenizer->decode({0}) == "\ufffd");
  CHECK_THROWS_WITH_AS(tokenizer->decode({1, 99}), Contains("position 1"), InputError);
}

TEST_CASE("words are cut at spaces and marks, in any script, and joined again") {
  CHECK(cut("Don't,  'tis\tO’Neil's!\n") == "Don't|,|'|tis|O’Neil's|!|\n|");
  CHECK(cut("café\u00a0Ελλάδα—мир 42") == "café|Ελλάδα|—|мир|42|");
  CHECK(cut("猫が好き。ok😁😁") == "猫|が|好|き|。|ok|😁|😁|");
  CHECK(cut("a <unk> <b>") == "a|<unk>|<|b|>|");
  CHECK(cut(std::string(1'000'000, 'a')).size() == 1'000'001);

  const std::string text = "Well (she said), it's a two-way street.\n猫が好き";
  const auto tokenizer = word_tokenizer(text);
  CHECK(tokenizer->decode(tokenizer->encode(text)) == text);
}

TEST_CASE("a vocabulary keeps the commonest words, and forgives their case") {
  const auto tokenizer = word_tokenizer("Über b c Über b Über d", 4);
  CHECK(tokenizer->vocabulary_size() == 4);
  CHECK(tokenizer->encode("Über b c über B") == std::vector<int>{2, 3, 0, 2, 3});
  CHECK(word_tokenizer("")->vocabulary_size() == 2);
}

TEST_CASE("a saved vocabulary loads as the same, and a damaged one is named") {
  const std::string text = "say \"<b>\" \\ é\x01\n";
  const TemporaryFolder folder;
  CHECK_FALSE(has_vocabulary(folder.path()));
  for (const auto make : {char_tokenizer, word_tokenizer}) {
    const auto saved = make(text, 100);
    saved->save(folder.path());
    folder.write("vocabulary.json", "\xef\xbb\xbf" + file_bytes(folder / "vocabulary.json"));
    const auto loaded = load_vocabulary(folder.path());
    CHECK(loaded->kind() == saved->kind());
    CHECK(loaded->encode(text) == saved->encode(text));
  }
  for (const std::string& bytes : std::vector<std::string>{
           "", "<html>", "[]", std::string(100'000, '['), R"({"version":1,"kind":"word"})",
           R"({"version":2,"kind":"word","tokens":["<unk>","\n"]})",
           R"({"version":1,"kind":"word","tokens":["<unk>","\n","a","a"]})"}) {
    folder.write("vocabulary.json", bytes);
    CHECK_THROWS_WITH_AS(load_vocabulary(folder.path()), Contains("vocabulary.json"), InputError);
  }
}

TEST_CASE("stories use exactly 100 words, follow their seed, and survive being written out") {
  const auto tokenizer = story_tokenizer();
  const std::vector<int> ids = story_ids(1, 20'000);
  CHECK(tokenizer->vocabulary_size() == story_vocabulary_size);
  CHECK(std::set<int>(ids.begin(), ids.end()).size() == story_vocabulary_size - 1);  // no <unk>
  CHECK(ids.back() == tokenizer->end_of_text_id());
  CHECK(ids == story_ids(1, 20'000));
  CHECK(ids != story_ids(2, 20'000));
  CHECK(tokenizer->encode(tokenizer->decode(ids)) == ids);
  const auto stories = std::count(ids.begin(), ids.end(), tokenizer->end_of_text_id());
  CHECK(story_sentences(ids).size() == 8 * stories);

  TextStream stream(*tokenizer);
  std::string streamed;
  for (const int id : ids) streamed += stream.push(id);
  CHECK(streamed == tokenizer->decode(ids));
}

TEST_CASE("the floor is the logarithm of the choices that the visible text leaves open") {
  const auto tokenizer = story_tokenizer();
  const auto total = [&](const std::string& text) {
    const std::vector<int> ids = tokenizer->encode(text);
    return story_floor(ids) * (ids.size() - 1);
  };
  // 3 openings, 4 heroes, 8 homes; 2 sentences, 2 adjectives, 6 animals, 2 times of day.
  const std::string opening =
      "\nOnce upon a time, Mia sold figs in Cairo, the capital of Egypt. "
      "She had a little owl that hooted all night.";
  CHECK(total(opening) == Approx(std::log(3 * 4 * 8 * 2 * 2 * 6 * 2)));
  // The owl and Mia are known by now, and the place far away is any but Egypt.
  CHECK(total(opening + " One day the owl ran away, and Mia was sad. So she sailed to Lima") ==
        Approx(total(opening) + std::log(2 * 2 * 2 * 7)));
  CHECK_THROWS(total(opening + " One day the cat"));

  // Alone, a sentence is one of 8 in its story, and its animal is any of 6.
  const std::vector<std::vector<int>> alone{tokenizer->encode("\nSuddenly something purred!")};
  CHECK(4 * story_floor(alone) == Approx(std::log(8 * 6)));
}

TEST_CASE("with a context of one token, the floor is what the bigram baseline reaches") {
  const std::vector<int> ids = story_ids(3, 60'000);
  std::map<std::pair<int, int>, double> pairs;
  std::vector<double> singles(story_vocabulary_size);
  for (size_t t = 1; t < ids.size(); ++t) ++pairs[{ids[t - 1], ids[t]}], ++singles[ids[t - 1]];
  double counted = 0;
  for (const auto& [pair, n] : pairs) counted -= n * std::log(n / singles[pair.first]);
  CHECK(story_floor(ids, 1) == Approx(counted / ids.size()).epsilon(0.003));
  CHECK(story_floor(ids, 64) < story_floor(ids, 16));
  CHECK(story_floor(ids) < story_floor(ids, 64));
}
