// Data parallelism: several processes, called ranks, each have the whole model and a share of the
// batch. The loss is divided by the count of tokens over all ranks, so the sum of their gradients
// is the gradient of the batch.
//
// With `sharded` (stage 1 of ZeRO: Rajbhandari and others, 2020), each rank owns one stretch of the
// weights. It alone gets the sum of their gradients, keeps the optimiser's state for them, and
// updates them. Then it hands the new weights to the others.
#pragma once

#include "03_training_loop/trainer/trainer.hpp"
#include "llm/parallel/communicator.hpp"

namespace pop::parallel {

// By default a single process, where there is nothing to do. All ranks make the same calls in the
// same order.
struct Ranks {
  int rank = 0, count = 1;
  bool sharded = false;
  int on_device = 1;                // how many share this one's memory
  Communicator* devices = nullptr;  // takes tensors on the model's device; null for a mere plan
  Communicator* hosts = nullptr;    // takes those on the CPU

  void sum(Tensor values) const;  // replaces f32 values by their sums over all ranks

  // Ranks that decided by their own clock or free memory would part ways, so they agree first.
  int64_t least(int64_t mine) const;
  bool any(bool mine) const { return least(mine ? 0 : 1) == 0; }
  void expect_same(const std::string& what, const std::string& mine) const;
};

// Where each of so many nearly equal shards of the flat buffers begins, and where the last ends.
std::vector<int64_t> shard_bounds(const Parameters& parameters, int owners, bool whole_tensors);

// A rank's part of a step, before it is split into micro-batches.
StepShape own_step(const Context& context, Model& model, const TrainingConfig& config,
                   int64_t length, const TrainerOptions& options, const Ranks& ranks);

class GradientExchange {
 public:
  GradientExchange(const Ranks& ranks, const Parameters& parameters, bool whole_tensors)
      : ranks_(ranks),
        parameters_(parameters),
        bounds_(shard_bounds(parameters, ranks.sharded ? ranks.count : 1, whole_tensors)) {}

  // The gradients of the decaying weights, from `first` to the last, may be sent ahead while
  // backward works on the others.
  void send_ahead(Tensor first);
  void send_the_rest();

  void spread(Tensor flat);  // every rank's shard of a flat buffer goes to all the others

 private:
  template <class Visit>
  void for_each_piece(Tensor flat, int64_t begin, int64_t end, const Visit& visit) const;
  void send(int64_t begin, int64_t end);

  const Ranks ranks_;
  const Parameters& parameters_;
  const std::vector<int64_t> bounds_;
  int64_t sent_ahead_ = 0;  // counted from the end of the decaying weights
};

class ParallelTrainer : public Trainer {
 public:
  ParallelTrainer(Context& context, Model& model, const TrainingConfig& config,
                  const BatchSource& source, const TrainerOptions& options, const Ranks& ranks);

  Evaluation evaluate(const BatchSource& source, const EvaluationOptions& options = {}) override;

  // For a checkpoint: rank 0 gets the optimiser's state for all weights, in memory from `room`.
  std::vector<NamedState> whole_state(Arena& room);

  Parameters& parameters() { return model_.parameters; }
  const Ranks ranks;

 private:
  void work() override;

  GradientExchange exchange_;
};

}  // namespace pop::parallel
