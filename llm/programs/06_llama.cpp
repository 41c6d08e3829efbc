// The commands of stage 06's program.
#include "llm/chat/tuning.hpp"
#include "llm/parallel/job.hpp"

void pop::add_model_commands(Program& program) {
  parallel::Job& job = program.own<parallel::Job>(program);
  const Toolkit& kit = program.own<Toolkit>(
      Toolkit{llama_architecture(), byte_pair_pipeline(), &job, conversation_dataset});
  add_train_command(program, kit);
  add_eval_command(program, kit);
  add_sample_command(program, kit);
  add_chat_command(program, kit);
  add_merge_command(program, kit);
  add_describe_command(program, kit);
  add_tokenize_command(program);
  add_prepare_command(program, kit);
}
