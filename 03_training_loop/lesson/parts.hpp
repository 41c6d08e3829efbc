// The parts of the lesson, in the order in which main.cpp calls them.
#pragma once

#include "01_embedding/tokenizer.hpp"
#include "03_training_loop/loss.hpp"
#include "03_training_loop/lstm_model.hpp"
#include "03_training_loop/trainer/trainer.hpp"
#include "common/support/cli/lesson.hpp"
#include "common/support/pictures/losses.hpp"

namespace pop::training {

// The story, one padded sentence at a time.
struct Sentences {
  std::unique_ptr<Tokenizer> tokenizer;
  std::unique_ptr<BatchSource> training, validation;
  double baseline, floor;  // the losses of a bigram model, and of the best possible one
  LstmConfig model;
};
Sentences story_by_sentence(Context& context);

// How one config did. Its clock starts with it.
struct Attempt {
  Attempt(std::string name, TrainingConfig config)
      : name(std::move(name)), config(std::move(config)) {}
  void finish(const Evaluation& validation);

  std::string name;
  TrainingConfig config;
  std::vector<double> losses;  // of each step
  double val_loss = 0, started = seconds_now(), seconds = 0;
};

void introduce(Lesson& lesson, const Sentences& sentences, const TrainingConfig& config);
void print_loss(Lesson& lesson, Attempt& attempt, double loss);  // keeps each, and shows a few

// Trains the model once for each config, and returns the last trainer, which holds its weights.
std::unique_ptr<Trainer> improve(Lesson& lesson, const Sentences& sentences, const Attempt& first,
                                 Model& model);

void forced_and_free(Lesson& lesson, const Sentences& sentences, Model& model);

void check_kernels(Lesson& lesson);
void time_kernels(Lesson& lesson);

void overfit(Run& run);
void bench(Lesson& lesson);

}  // namespace pop::training
