// The text that --data names, and the commands `tokens` and `story`.
#include <algorithm>
#include <cmath>

#include "01_embedding/lesson/parts.hpp"
#include "01_embedding/story.hpp"
#include "common/support/text.hpp"

namespace pop::embedding {
namespace {

std::string visible(const std::string& token) {
  if (token == "\n") return "\\n";
  if (token == " ") return "␣";
  if (token == "\t") return "\\t";
  if (static_cast<unsigned char>(token[0]) >= ' ') return token;
  return concat("\\x", token[0] / 16, "0123456789abcdef"[token[0] % 16]);
}

}  // namespace

std::string read_data(Run& run, const Options& options) {
  const uint64_t seed = run.context().seed();
  if (options.data == "story") return story_tokenizer()->decode(story_ids(seed, 200'000));
  const std::string path = find_data(options.data);
  run.reads(path);
  return read_text(path);
}

void show_tokens(Run& run, const Options& options) {
  const std::string text = read_data(run, options);
  if (text.empty()) throw InputError(options.data, " has 0 characters, and at least 1 is needed");
  const int most = options.vocab_size.value_or(largest_vocabulary);
  const auto tokenizer =
      options.tokenizer == "char" ? char_tokenizer(text, most) : word_tokenizer(text, most);

  std::vector<int> ids = tokenizer->encode(text);
  const auto unknown = std::count(ids.begin(), ids.end(), tokenizer->unknown_id());
  run.say(with_commas(static_cast<int64_t>(ids.size())), " tokens, ", with_commas(unknown),
          " of them unknown, in a vocabulary of ", with_commas(tokenizer->vocabulary_size()));
  run.record("tokens", ids.size());
  run.record("vocabulary", tokenizer->vocabulary_size());

  ids.resize(std::min<size_t>(ids.size(), 24));
  if (options.prompt) ids = tokenizer->encode(*options.prompt);
  constexpr size_t per_line = 12;
  for (size_t first = 0; first < ids.size(); first += per_line) {
    std::vector<std::vector<std::string>> rows{{"token"}, {"id"}};
    for (size_t t = first; t < std::min(first + per_line, ids.size()); ++t) {
      rows[0].push_back(visible(tokenizer->token(ids[t])));
      rows[1].push_back(concat(ids[t]));
    }
    run.say("");
    run.table(rows);
  }
  for (const std::string& piece : tokenizer->unknown_in(options.prompt.value_or(""))) {
    run.say("  not in the vocabulary: ", visible(piece));
  }
  run.record("ids", ids);
  run.record("text", tokenizer->decode(ids));
}

void tell_stories(Run& run, const Options& options) {
  const auto tokenizer = story_tokenizer();
  const uint64_t seed = run.context().seed();
  std::string text;
  TextStream stream(*tokenizer);
  int64_t told = 0;
  constexpr int64_t longest_story = 128;
  for (const int id : story_ids(seed, longest_story * options.stories)) {
    text += stream.push(id);
    if (id == tokenizer->end_of_text_id() && ++told == options.stories) break;
  }
  run.write(text);
  run.record("text", text);

  run.heading("The lowest loss on such stories (synthetic), by what a reader may see");
  const std::vector<int> ids = story_ids(seed, 50'000);
  std::vector<std::vector<std::string>> rows{{"the reader sees", "nats per token"}};
  const auto add = [&](const std::string& key, const std::string& sees, double floor) {
    rows.push_back({sees, fixed(floor, 3)});
    run.record("floors/" + key, floor);
  };
  add("nothing", "nothing, and guesses evenly", std::log(story_vocabulary_size));
  add("context_1", "the token before", story_floor(ids, 1));
  add("sentence", "the sentence so far", story_floor(story_sentences(ids)));
  add("context_64", "windows of 64 tokens", story_floor(ids, 64));
  add("everything", "all the text so far", story_floor(ids));
  run.table(rows);
}

}  // namespace pop::embedding
