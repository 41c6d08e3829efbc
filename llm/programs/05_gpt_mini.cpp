// The commands of stage 05's program.
#include "llm/parallel/lessons/lessons.hpp"

void pop::add_model_commands(Program& program) {
  parallel::Job& job = program.own<parallel::Job>(program);
  const Toolkit& kit =
      program.own<Toolkit>(Toolkit{gpt2_architecture(), byte_pair_pipeline(), &job});
  add_train_command(program, kit);
  add_eval_command(program, kit);
  add_sample_command(program, kit);
  add_describe_command(program, kit);
  add_tokenize_command(program);
  add_prepare_command(program, kit);
  add_gpt_experiments(program, kit);
  parallel::add_lessons(program, job, kit);
}
