// The commands, written once for any architecture.
#pragma once

#include "common/support/cli/program.hpp"
#include "llm/data/dataset.hpp"
#include "llm/models/architecture.hpp"
#include "llm/parallel/data_parallel.hpp"

namespace pop {

// How `train` comes to run on several ranks: see parallel/job.hpp.
class Launcher {
 public:
  virtual ~Launcher() = default;
  virtual void allow_train(Flags& flags) = 0;
  virtual parallel::Ranks join(Output& output, const Context& context, bool sharded) = 0;
};

// What the commands of one program work with. It must outlive the program's run.
struct Toolkit {
  Architecture architecture;
  std::unique_ptr<DataPipeline> data;
  Launcher* launcher = nullptr;  // null in a program that only runs alone
};

void add_train_command(Program& program, const Toolkit& kit);
void add_eval_command(Program& program, const Toolkit& kit);
void add_sample_command(Program& program, const Toolkit& kit);

// These need stage 05.
void add_describe_command(Program& program, const Toolkit& kit);
void add_tokenize_command(Program& program);
void add_prepare_command(Program& program, const Toolkit& kit);
void add_gpt_experiments(Program& program, const Toolkit& kit);

void add_chat_command(Program& program, const Toolkit& kit);  // only stage 06 has it

}  // namespace pop
