// The parts of stage 05's lesson, and its experiments.
#pragma once

#include "01_embedding/tokenizer.hpp"
#include "03_training_loop/trainer/evaluate.hpp"
#include "05_gpt_mini/gpt.hpp"
#include "common/support/cli/program.hpp"

namespace pop::gpt_lesson {

void check_kernels(Lesson& lesson);  // the norm, the residual stream, the MLP, and a whole step
void time_the_norm(Lesson& lesson);

// The stories of stage 01, and how learning them has gone.
class Stories {
 public:
  Stories(Lesson& lesson, Gpt& model, int64_t batch, int64_t steps);
  Batch batch(int64_t step) const;
  void note(int64_t step, double loss);  // now and then it also validates
  void conclude();                       // shows the losses, and lets the model write

 private:
  void validate(int64_t step);

  Lesson& lesson_;
  Gpt& model_;
  const int64_t batch_, steps_;
  const std::vector<int> held_out_;
  const std::unique_ptr<BatchSource> training_, validation_;
  Series losses_{"training batches", {}, {}}, checks_{"validation", {}, {}, Line::dots};
  const double started_ = seconds_now();
};

// Every head's attention on a text, as [layers][heads].
std::vector<std::vector<Panel>> attention_panels(Context& context, const Gpt& model,
                                                 const std::vector<int>& ids);
std::string attention_picture(const std::vector<Panel>& panels, const Tokenizer& tokenizer,
                              const std::vector<int>& ids);

void add_loss_scaling(Program& program);

void add_bench(Program& program);  // and its parts:
void bench_norm(Lesson& lesson);
void bench_mlp(Lesson& lesson);
void bench_fusions(Lesson& lesson);
void bench_sampling(Lesson& lesson);

}  // namespace pop::gpt_lesson
