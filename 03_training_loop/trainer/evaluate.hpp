// The loss of a model on data that it does not learn from.
#pragma once

#include <functional>

#include "03_training_loop/model.hpp"
#include "03_training_loop/trainer/batches.hpp"

namespace pop {

struct Evaluation {
  double loss = 0;  // nats per token
  int64_t tokens = 0;
  std::vector<float> sums, counts;  // of the losses and the tokens of each sequence
};

struct EvaluationOptions {
  int64_t most_sequences = INT64_MAX;              // of a longer source, as thinned() picks them
  std::function<void(double)> progress = nullptr;  // is told the share that is done
  ClassifierLoss* loss = classifier_loss;          // another for a head in another format
};

// Of a longer source, so many sequences, evenly spaced.
std::unique_ptr<BatchSource> thinned(const BatchSource& source, int64_t most);

// The model has room for passes of `sequences` sequences, of the source's length.
Evaluation evaluate(Context& context, Model& model, int64_t sequences, const BatchSource& source,
                    const EvaluationOptions& options = {});

// For a model that has only its parameters: makes room for as long as it takes.
Evaluation evaluate(Context& context, Model& model, const BatchSource& source,
                    const EvaluationOptions& options = {});

// The loss on `tested` of the simplest model that looks back at all. It predicts each token from
// the one before, by how often each pair occurs in `counted`.
double bigram_loss(const BatchSource& counted, const BatchSource& tested, int64_t vocabulary);

}  // namespace pop
