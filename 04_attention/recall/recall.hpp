// A test of memory: read a list of random letters, then say it backwards.
//
//   ids      g c p a ? ? ? ?
//   targets  - - - - a p c g       the distances are 1, 3, 5 and 7 tokens
//
// Every sequence is new, so nothing can be learnt by heart, and every distance is asked equally
// often. The model is never shown an answer: at each question it has only what it remembers.
#pragma once

#include "03_training_loop/model.hpp"
#include "03_training_loop/trainer/batches.hpp"
#include "common/random.hpp"

namespace pop {

class RecallTask : public BatchSource {
 public:
  static constexpr int alphabet = 16, question = alphabet, vocabulary = alphabet + 1;

  RecallTask(int letters, Random random) : letters_(letters), random_(random) {}

  int letters() const { return letters_; }
  static int distance(int answer) { return 2 * answer + 1; }  // back to its letter, in tokens
  static char spell(int id) { return id == question ? '?' : static_cast<char>('a' + id); }

  int64_t length() const override { return 2 * letters_; }
  int64_t sequences() const override { return 1024; }
  void read(int* ids, int* targets, int64_t index) const override;

 private:
  int letters_;
  Random random_;
};

// For each answer, the share of the task's sequences in which the model's likeliest token is right.
// The model must have room for passes of `batch` sequences.
std::vector<double> recall_by_answer(Context& context, Model& model, const RecallTask& task,
                                     int64_t batch);

// What the model says to one sequence, when it reads it token by token.
std::string recite(Context& context, Model& model, const std::vector<int>& letters);

}  // namespace pop
