// The parts of stage 01's lesson, and its experiments.
#pragma once

#include <optional>

#include "01_embedding/lesson/problem.hpp"
#include "common/support/cli/lesson.hpp"

namespace pop::embedding {

struct Options {
  std::string data = "story";
  std::vector<std::string> questions;
  std::optional<int64_t> steps, width;
  std::optional<int> vocab_size;
  int64_t batch = 128, window = 5;
  float lr = 0.05f;
  std::string tokenizer = "word";
  std::optional<std::string> prompt;
  int64_t tokens = 16'384, stories = 3;
  std::optional<int> block_size;
};

// What the lesson times. The emulator gets a sample of it. The host holds a row up to 3 times.
constexpr int64_t timed_width = 256, bytes_per_token = 3 * timed_width * sizeof(float);
inline Sizes sizes_on(const Context& context, const Options& options) {
  if (context.emulated()) return {100, timed_width, 64};
  return {10'000, timed_width, options.tokens};
}

std::string read_data(Run& run, const Options& options);  // the text that --data names

void learn_words(Lesson& lesson, const Options& options);
void check_negative_sampling(Lesson& lesson);
void show_tokens(Run& run, const Options& options);
void tell_stories(Run& run, const Options& options);
void sweep_blocks(Lesson& lesson, const Options& options);
void race(Lesson& lesson);
void bench(Lesson& lesson);

}  // namespace pop::embedding
