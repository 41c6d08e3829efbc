// The commands of stage 03's program.
#include "llm/commands/commands.hpp"

void pop::add_model_commands(Program& program) {
  const Toolkit& kit =
      program.own<Toolkit>(Toolkit{lstm_architecture(), std::make_unique<DataPipeline>()});
  add_train_command(program, kit);
  add_eval_command(program, kit);
  add_sample_command(program, kit);
}
