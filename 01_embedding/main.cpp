// Stage 01: from text to ids, from ids to vectors, and vectors that learn what words mean.
#include "01_embedding/embedding.hpp"
#include "01_embedding/lesson/parts.hpp"
#include "01_embedding/tokenizer.hpp"
#include "common/support/cli/program.hpp"

using namespace pop;
using namespace pop::embedding;

static void teach(Lesson& lesson, const Options& options) {
  lesson.refuse_if_kernels_only({"--data", "--ask", "--steps", "--width", "--lr", "--batch",
                                 "--window", "--vocab-size", "--n"});
  lesson.expect_room(options.tokens, bytes_per_token);
  if (!lesson.kernels_only()) learn_words(lesson, options);

  // Odd sizes, and far more tokens than rows, so that ids repeat.
  lesson.heading("The kernels, against the reference");
  const Sizes odd{101, 79, 135};
  lesson.check("lookup", 1, [&](Context& context) {
    const Problem problem(context, odd);
    poison(problem.rows);
    lookup(context, problem.rows, problem.table, problem.ids);
    return download(problem.rows);
  });
  lesson.check("scatter_add", odd.tokens, [&](Context& context) {
    const Problem problem(context, odd);
    scatter_add(context, problem.table, problem.rows, problem.ids, -0.5f);
    return download(problem.table);
  });
  check_negative_sampling(lesson);

  lesson.time("Lookup", [&](Context& context, Clock& clock) {
    const Problem problem(context, sizes_on(context, options));
    const auto job = [&] { lookup(context, problem.rows, problem.table, problem.ids); };
    clock.time(problem.lookup_work(), job, {problem.ids}, {problem.rows});
  });
  lesson.time("Update", [&](Context& context, Clock& clock) {
    const Problem problem(context, sizes_on(context, options));
    const auto job = [&] { scatter_add(context, problem.table, problem.rows, problem.ids); };
    clock.time(problem.update_work(), job, {problem.ids, problem.rows});
  });

  lesson.next("docs/01_embedding/README.md", "./course run 02");
}

static void add_word_flags(Flags& flags, Options& options) {
  flags.add("--data", options.data, "A text file to learn from")
      .add("--ask", options.questions,
           "A word, for its neighbours; or \"france : paris :: italy : ?\"")
      .add("--steps", options.steps, "Steps of gradient descent (default: by the text's length)", 1,
           1e9)
      .add("--width", options.width, "Numbers in a word's vector (default: 32, or 64 with --data)",
           2, 4096)
      .add("--lr", options.lr, "The learning rate at the first step; it falls to zero", 0, 100)
      .add("--batch", options.batch, "Examples in a step", 1, 1 << 16)
      .add("--window", options.window, "How many words away a neighbour can be", 1, 1000)
      .add("--vocab-size", options.vocab_size, "Words to keep (default: those seen ten times)", 8,
           largest_vocabulary);
}

static void add_token_flags(Flags& flags, Options& options) {
  flags.add("--data", options.data, "A text file to take the vocabulary from")
      .choose("--tokenizer", options.tokenizer, "What a token is", {"char", "word"})
      .add("--prompt", options.prompt, "The text to cut (default: how the data begins)")
      .add("--vocab-size", options.vocab_size, "The most tokens to keep", 3, largest_vocabulary);
}

static void add_size_flag(Flags& flags, Options& options) {
  flags.add("--n", options.tokens, "Tokens in the timed problem", 1, 1 << 22);
}

int main(int argc, char** argv) {
  Options options;
  const auto with = [&](auto part) { return [&options, part](auto& run) { part(run, options); }; };
  constexpr auto host_alone = Program::Uses::host_alone;

  Program program("01_embedding", "Tokens, embeddings and word vectors");
  Flags& lesson = program.lesson(with(teach));
  add_word_flags(lesson, options);
  add_size_flag(lesson, options);
  Flags& words = program.experiment(
      "words", "Learn word vectors and answer questions, without the kernels", with(learn_words));
  add_word_flags(words, options);
  Flags& tokens =
      program.command("tokens", "Cut a text into tokens", with(show_tokens), host_alone);
  add_token_flags(tokens, options);
  program
      .command("story", "Tell stories, and the lowest loss on them", with(tell_stories), host_alone)
      .add("--n", options.stories, "Stories", 1, 1e6);
  Flags& blocks = program.benchmark("blocks", "Try the lookup's block sizes", with(sweep_blocks));
  add_size_flag(blocks, options);
  blocks.add("--block-size", options.block_size, "One more size to try", 32, 1024);
  program.experiment("race", "See an update without atomics lose additions", race);
  program.benchmark("bench", "Time every rung of the ladders", bench);
  return program.run(argc, argv);
}
