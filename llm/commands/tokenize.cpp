// `tokenize`: shows a text's tokens, or learns a vocabulary from it.
#include <algorithm>
#include <filesystem>

#include "01_embedding/story.hpp"
#include "common/support/text.hpp"
#include "common/support/utf8.hpp"
#include "llm/checkpoint/huggingface/tokenizer.hpp"
#include "llm/commands/commands.hpp"
#include "llm/data/corpus.hpp"

namespace pop {
namespace {

struct Options {
  std::optional<std::string> prompt;
  std::string data, tokenizer = "gpt2", merges, model, out;
  DataOptions reading;
  std::optional<int> vocab_size;
  bool allow_special = false;
};

// A tenth of the story that training uses, and another for each seed.
std::string short_story(Run& run) {
  return story_tokenizer()->decode(story_ids(run.context().seed(), 100'000));
}

std::unique_ptr<Tokenizer> learn(Run& run, const Options& options, Corpus& corpus) {
  if (options.data.empty()) {
    throw InputError("--tokenizer ", options.tokenizer, " learns from a text: add --data FILE");
  }
  const std::string text = corpus.is_story() ? short_story(run) : tidied(corpus.text());
  if (text.empty()) throw InputError(options.data, " has 0 characters, and at least 1 is needed");
  const int most = options.vocab_size.value_or(largest_vocabulary);
  if (options.tokenizer == "char") return char_tokenizer(text, most);
  if (options.tokenizer == "word") return word_tokenizer(text, most);

  const int wanted = options.vocab_size.value_or(4096);
  auto tokenizer = train_bpe(text, wanted);
  if (tokenizer->vocabulary_size() < wanted) {
    run.say("Stopped early, at ", with_commas(tokenizer->vocabulary_size()), " of ",
            with_commas(wanted), " tokens: no pair is left that occurs twice.");
  }
  return tokenizer;
}

std::unique_ptr<Tokenizer> choose_tokenizer(Run& run, const Options& options, Corpus& corpus) {
  const bool learned = options.tokenizer != "gpt2";
  if (learned + !options.merges.empty() + !options.model.empty() > 1) {
    throw InputError("--merges, --model and --tokenizer each name a tokenizer: give only one");
  }
  if (learned) return learn(run, options, corpus);
  if (options.vocab_size) {
    throw InputError("--vocab-size is for learning a new vocabulary: add --tokenizer bpe");
  }
  if (options.model.empty()) return gpt2_tokenizer(options.merges);
  const std::string folder = find_data(options.model);
  return has_vocabulary(folder) ? load_vocabulary(folder) : load_bpe(folder);
}

// In quotes, with \xNN for a byte that is invisible, or only a part of a character.
std::string in_quotes(std::string_view token) {
  constexpr const char* digits = "0123456789abcdef";
  std::string text = "\"";
  while (!token.empty()) {
    const utf8::Character letter = utf8::first(token);
    const bool visible = letter.status == utf8::Character::valid && letter.code >= ' ' &&
                         (letter.code < 0x7f || letter.code >= 0xa0);
    const auto byte = static_cast<unsigned char>(token[0]);
    text += visible        ? std::string(token.substr(0, letter.bytes))
            : byte == '\n' ? "\\n"
                           : concat("\\x", digits[byte / 16], digits[byte % 16]);
    token.remove_prefix(visible ? letter.bytes : 1);
  }
  return text + '"';
}

void show(Run& run, const Tokenizer& tokenizer, const std::vector<int>& ids, size_t most) {
  constexpr size_t per_line = 8, longest = 24;
  const size_t shown = std::min(ids.size(), most);
  for (size_t first = 0; first < shown; first += per_line) {
    std::vector<std::vector<std::string>> rows{{"token"}, {"id"}};
    for (size_t t = first; t < std::min(first + per_line, shown); ++t) {
      const std::string& token = tokenizer.token(ids[t]);
      rows[0].push_back(in_quotes(token.substr(0, longest)) +
                        (token.size() > longest ? "..." : ""));
      rows[1].push_back(concat(ids[t]));
    }
    run.say("");
    run.table(rows);
  }
  if (shown < ids.size()) run.say("\n  and so on; --json gives all the ids");
}

// One file of another tokenizer would be replaced, or else be read as a part of the new one.
// A model's generation_config.json is the model's, and stays.
void expect_no_tokenizer(const std::string& folder) {
  const bool of_model = path_exists(folder + "/config.json");
  for (const std::string& name : names_in(folder)) {
    if (of_model && name == "generation_config.json") continue;
    if (name == "vocabulary.json" || is_tokenizer_file(name)) {
      throw InputError(folder, " holds a tokenizer already, or its ", name,
                       ": choose another --out");
    }
  }
}

void tokenize(Run& run, const Options& options) {
  if (!options.prompt && options.data.empty()) {
    throw InputError("name the text: --prompt \"some words\" or --data FILE");
  }
  if (options.prompt && options.tokenizer == "gpt2") {
    run.refuse({"--data"}, "beside --prompt, unless --tokenizer learns from it");
  }
  std::optional<NewFolder> out;
  if (!options.out.empty()) expect_no_tokenizer(out.emplace(options.out).path());
  if (options.data.empty()) options.reading.expect_unused("--prompt");

  // Byte pairs can spell any bytes, so they get a file of prose just as it is.
  const bool bytes = options.model.empty()
                         ? options.tokenizer == "gpt2" || options.tokenizer == "bpe"
                         : !has_vocabulary(find_data(options.model));
  Corpus corpus(run, options.data, options.reading, bytes ? Reading::verbatim : Reading::tidy);
  const std::unique_ptr<Tokenizer> tokenizer = choose_tokenizer(run, options, corpus);
  if (options.allow_special) tokenizer->allow_special();
  std::optional<std::string> text = options.prompt;
  if (!text && corpus.is_story()) text = short_story(run);
  if (!text) corpus.read_all();

  const double start = seconds_now();
  const std::vector<int> ids = text ? tokenizer->encode(*text) : corpus.encode_all(*tokenizer);
  const double seconds = seconds_now() - start;
  const int64_t size = text ? text->size() : corpus.bytes();

  corpus.report(*tokenizer);
  run.say(with_commas(size), " bytes make ", with_commas(ids.size()),
          " tokens, from a vocabulary of ", with_commas(tokenizer->vocabulary_size()));
  if (size >= 100'000) {  // or the time says nothing
    run.say(fixed(1.0 * size / ids.size(), 2), " bytes a token, ",
            significant(size / seconds / 1e6), " MB a second on one thread");
    run.record("megabytes_per_second", size / seconds / 1e6);
  }
  show(run, *tokenizer, ids, options.prompt ? ids.size() : 24);
  run.record("bytes", size);
  run.record("tokens", ids.size());
  run.record("vocabulary", tokenizer->vocabulary_size());
  run.record("ids", ids);

  if (!out) return;
  tokenizer->save(out->draft());
  if (path_exists(options.out + "/config.json")) {  // the model there says where it stops
    std::filesystem::remove(out->draft() + "/generation_config.json");
  }
  out->commit();
  run.say("\nSaved the tokenizer in ", options.out);
}

}  // namespace

void add_tokenize_command(Program& program) {
  const auto options = std::make_shared<Options>();
  Flags& flags = program.command(
      "tokenize", "Show a text's tokens, or learn a vocabulary from it",
      [options](Run& run) { tokenize(run, *options); }, Program::Uses::host_alone);
  flags.add("--prompt", options->prompt, "The text to encode")
      .add("--data", options->data,
           "Documents to learn from, and to encode if there is no --prompt")
      .choose("--tokenizer", options->tokenizer, "GPT-2's own, or a kind to learn from --data",
              {"gpt2", "bpe", "char", "word"})
      .add("--merges", options->merges, "A merges.txt or tokenizer.json to use, or its folder")
      .add("--model", options->model, "A model whose tokenizer to use")
      .add("--vocab-size", options->vocab_size, "Tokens to learn (default for bpe: 4096)", 3,
           largest_vocabulary)
      .add("--out", options->out, "A folder to save the tokenizer in")
      .add("--allow-special", options->allow_special, "Read <|endoftext|> and its like as tokens");
  options->reading.add_to(flags);
}

}  // namespace pop
