#include "01_embedding/lesson/parts.hpp"
#include "01_embedding/story.hpp"
#include "01_embedding/text.hpp"

namespace pop::embedding {

void Options::add_word_flags(Flags& flags) {
  flags.add("--data", data, "A text file to learn from")
      .add("--ask", questions, "A word, for its neighbours; or \"france : paris :: italy : ?\"")
      .add("--steps", steps, "Steps of gradient descent (default: by the text's length)", 1, 1e9)
      .add("--width", width, "Numbers in a word's vector (default: 32, or 64 with --data)", 2, 4096)
      .add("--lr", rate, "The learning rate at the first step; it falls to zero", 0, 100)
      .add("--batch", batch, "Examples in a step", 1, 1 << 16)
      .add("--window", window, "How many words away a neighbour can be", 1, 1000)
      .add("--vocab-size", vocab_size, "Words to keep (default: those seen ten times)", 8,
           largest_vocabulary);
}

void Options::add_token_flags(Flags& flags) {
  flags.add("--data", data, "A text file to take the vocabulary from")
      .choose("--tokenizer", tokenizer, "What a token is", {"char", "word"})
      .add("--prompt", prompt, "The text to cut (default: how the data begins)")
      .add("--vocab-size", vocab_size, "The most tokens to keep", 3, largest_vocabulary);
}

void Options::add_size_flag(Flags& flags) {
  flags.add("--n", tokens, "Tokens in the timed problem", 1, 1 << 22);
}

std::string read_data(Run& run, const Options& options) {
  const uint64_t seed = run.context().seed();
  if (options.data == "story") return story_tokenizer()->decode(story_ids(seed, 200'000));
  const std::string path = find_data(options.data);
  run.reads(path);
  return read_text(path);
}

}  // namespace pop::embedding
