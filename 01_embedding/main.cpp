// Stage 01: from text to ids, from ids to vectors, and vectors that learn what words mean.
#include "01_embedding/embedding.hpp"
#include "01_embedding/lesson/parts.hpp"
#include "common/cli/program.hpp"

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

int main(int argc, char** argv) {
  Options options;
  const auto with = [&](auto part) { return [&options, part](auto& run) { part(run, options); }; };
  constexpr auto host_alone = Program::Uses::host_alone;

  Program program("01_embedding", "Tokens, embeddings and word vectors");
  Flags& lesson = program.lesson(with(teach));
  options.add_word_flags(lesson);
  options.add_size_flag(lesson);
  options.add_word_flags(program.experiment(
      "words", "Learn word vectors and answer questions, without the kernels", with(learn_words)));
  options.add_token_flags(
      program.command("tokens", "Cut a text into tokens", with(show_tokens), host_alone));
  program
      .command("story", "Tell stories, and the lowest loss on them", with(tell_stories), host_alone)
      .add("--n", options.stories, "Stories", 1, 1e6);
  Flags& blocks = program.experiment("blocks", "Try the lookup's block sizes", with(sweep_blocks));
  options.add_size_flag(blocks);
  blocks.add("--block-size", options.block_size, "One more size to try", 32, 1024);
  program.experiment("race", "See an update without atomics lose additions", race);
  program.experiment("bench", "Time every rung of the ladders", bench);
  return program.run(argc, argv);
}
