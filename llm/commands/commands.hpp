// The commands, written once for any architecture.
#pragma once

#include "common/support/cli/program.hpp"
#include "llm/data/conversations.hpp"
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

  // Null in a program that has no chat templates.
  Dataset (*conversation_dataset)(Corpus&, const Tokenizer&, const DataRequest&) = nullptr;

  bool tunes_on(Corpus& corpus) const {  // whether it is conversations, and we can use them
    return conversation_dataset && !data->holds_tokens(corpus) && holds_conversations(corpus);
  }
  Dataset open_data(Corpus& corpus, const Tokenizer& tokenizer, const DataRequest& request) const {
    if (tunes_on(corpus)) return conversation_dataset(corpus, tokenizer, request);
    return data->open_data(corpus, tokenizer, request);
  }
};

void add_train_command(Program& program, const Toolkit& kit);
void add_eval_command(Program& program, const Toolkit& kit);
void add_sample_command(Program& program, const Toolkit& kit);

// These need stage 05.
void add_describe_command(Program& program, const Toolkit& kit);
void add_tokenize_command(Program& program);
void add_prepare_command(Program& program, const Toolkit& kit);
void add_gpt_experiments(Program& program, const Toolkit& kit);

// Only stage 06 has these.
void add_chat_command(Program& program, const Toolkit& kit);
void add_merge_command(Program& program, const Toolkit& kit);

}  // namespace pop
