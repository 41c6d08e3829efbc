#include "tools/course/harness/check.hpp"

namespace pop::exercise {
std::vector<int> encode_characters(const std::string& text,
                                   const std::vector<std::string>& vocabulary);
}

void pop::course::specify(Check& check) {
  const std::vector<std::string> characters = {"\ufffd", "c", "a", "f",  " ", "é", "è",
                                               "猫",     "😁", "ü", "犬", "😀", "z"};
  const std::vector<std::string> vocabulary(characters.begin(), characters.begin() + 9);
  const auto reference = [=](const std::string& text) {
    std::vector<int> ids;
    for (size_t at = 0; at < text.size(); ++at) {
      if ((text[at] & 0xc0) == 0x80) continue;  // no character begins here
      ids.push_back(0);
      for (int id = 0; id < 9; ++id) {
        if (starts_with(text.substr(at), vocabulary[id])) ids.back() = id;
      }
    }
    return ids;
  };
  const auto encoding = [=](const std::string& text) {
    return [=](Trial& trial) {
      std::vector<int> ids;
      trial.run([&](Context&) { ids = reference(text); },
                [&](Context&) { ids = exercise::encode_characters(text, vocabulary); });
      trial.result("ids", ids);
    };
  };
  std::string text;
  for (const int place : Random(check.odd(1, 99'999)).integers(40, 13)) text += characters[place];
  check.trial("the text \"a caf\"", encoding("a caf"));
  check.trial("the text \"café\"", encoding("café"));
  check.trial("the text \"猫😁a\"", encoding("猫😁a"));
  check.trial("the text \"aü犬z\", of which only a is known", encoding("aü犬z"));
  check.trial("a random text", encoding(text));
}
