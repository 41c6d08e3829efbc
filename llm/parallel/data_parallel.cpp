#include "llm/parallel/data_parallel.hpp"

#include <algorithm>
#include <numeric>

#include "03_training_loop/fast/gradient_hook.hpp"

namespace pop::parallel {
namespace {

// The sequences of a source that fall to one rank.
class Share : public BatchSource {
 public:
  Share(const BatchSource& all, const Ranks& ranks) : all_(all), ranks_(ranks) {}
  int64_t length() const override { return all_.length(); }
  int64_t sequences() const override {
    return (all_.sequences() - ranks_.rank + ranks_.count - 1) / ranks_.count;
  }
  int64_t place(int64_t index) const { return index * ranks_.count + ranks_.rank; }
  void read(int* ids, int* targets, int64_t index) const override {
    all_.read(ids, targets, place(index));
  }

 private:
  const BatchSource& all_;
  const Ranks& ranks_;
};

StepShape agreed_step(const Context& context, Model& model, StepShape shape,
                      const TrainerOptions& options, const Ranks& ranks) {
  shape = fitted(context, model, shape, options, usable_bytes(context) / ranks.on_device);
  shape.micro_batch = ranks.least(shape.micro_batch);
  return shape;
}

}  // namespace

// [region work]
void ParallelTrainer::work() {
  if (ranks.count == 1) return Trainer::work();
  const StepMemory& m = memory();
  ranks.sum(m.counted);

  const int64_t last = shape().sequences - shape().micro_batch;
  for (int64_t first = 0; first < last; first += shape().micro_batch) add_gradients(first);
  auto* hook = dynamic_cast<pop::fast::GradientHook*>(&model_);
  if (hook) hook->gradient_ready = [this](Tensor gradient) { exchange_.send_ahead(gradient); };
  add_gradients(last);
  if (hook) hook->gradient_ready = nullptr;

  sum(context_, m.total_loss, m.losses, Terms::values);
  ranks.sum(m.total_loss);
  exchange_.send_the_rest();

  scaler().unscale(context_, m.group.gradients);
  sum(context_, m.group.squared_norm, m.group.gradients, Terms::squares);
  if (ranks.sharded) ranks.sum(m.group.squared_norm);
  shape().optimizer->update(context_, m.group);
  if (!ranks.sharded) return;
  zero(parameters().gradients);  // the optimiser has cleared only our own
  exchange_.spread(parameters().masters);
  parameters().publish();
}
// [endregion]

// Calls visit(piece, owner) on flat[begin, end), cut where one owner's shard meets the next, and so
// that no piece is too long for MPI.
template <class Visit>
void GradientExchange::for_each_piece(Tensor flat, int64_t begin, int64_t end,
                                      const Visit& visit) const {
  constexpr int64_t longest = 1 << 24;
  for (size_t owner = 0; owner + 1 < bounds_.size(); ++owner) {
    const int64_t last = std::min(end, bounds_[owner + 1]);
    for (int64_t at = std::max(begin, bounds_[owner]); at < last; at += longest) {
      visit(flat.slice(0, at, std::min(longest, last - at)), owner);
    }
  }
}

// [region overlap]
// The flat buffer holds the embeddings, the blocks' matrices in order, and the vectors. Backward
// goes from the last block to the first, so the finished part grows towards the front.
void GradientExchange::send_ahead(Tensor first) {
  const int64_t begin = first.floats() - parameters_.gradients.floats();
  send(begin, parameters_.decaying - sent_ahead_);
  sent_ahead_ = parameters_.decaying - begin;
}

void GradientExchange::send_the_rest() {
  send(0, parameters_.decaying - sent_ahead_);
  send(parameters_.decaying, parameters_.gradients.count());
  sent_ahead_ = 0;
  ranks_.devices->wait();
}
// [endregion]

// [region sharded]
void GradientExchange::send(int64_t begin, int64_t end) {
  for_each_piece(parameters_.gradients, begin, end, [&](Tensor piece, int owner) {
    ranks_.sharded ? ranks_.devices->reduce(piece, owner) : ranks_.devices->all_reduce(piece);
  });
}

void GradientExchange::spread(Tensor flat) {
  for_each_piece(flat, 0, flat.count(),
                 [&](Tensor piece, int owner) { ranks_.devices->broadcast(piece, owner); });
  ranks_.devices->wait();
}
// [endregion]

std::vector<int64_t> shard_bounds(const Parameters& parameters, int owners, bool whole_tensors) {
  constexpr int64_t alignment = 128;  // as that of the parameters
  const int64_t size = parameters.gradients.count();
  std::vector<int64_t> bounds;
  for (int owner = 0; owner <= owners; ++owner) {
    const int64_t even = size / alignment * owner / owners * alignment;
    int64_t nearest = size;
    for (const Parameter& parameter : parameters.table()) {
      if (std::abs(parameter.offset - even) < std::abs(nearest - even)) nearest = parameter.offset;
    }
    bounds.push_back(whole_tensors ? nearest : even);
  }
  return bounds;
}

StepShape own_step(const Context& context, Model& model, const TrainingConfig& config,
                   int64_t length, const TrainerOptions& options, const Ranks& ranks) {
  if (config.batch % ranks.count != 0) {
    throw InputError("--batch ", config.batch, " cannot be shared equally by ", ranks.count,
                     " ranks: choose a number of ranks that divides it");
  }
  const int64_t each = config.batch / ranks.count;
  const Optimizer* optimizer =
      options.optimizer ? options.optimizer : &optimizer_named(config.optimizer);
  StepShape shape{each, each, length, optimizer, ranks.rank * each};
  if (!ranks.sharded) return shape;

  Arena on_paper;
  model.parameters.allocate(context, on_paper, true);
  const auto bounds = shard_bounds(model.parameters, ranks.count, !shape.optimizer->elementwise);
  const auto size = [&](int owner) { return bounds[owner + 1] - bounds[owner]; };
  int owner = ranks.rank;
  for (int other = 0; other < ranks.count && !ranks.devices; ++other) {  // a plan takes the largest
    if (size(other) > size(owner)) owner = other;
  }
  shape.first_weight = bounds[owner];
  shape.end_weight = bounds[owner + 1];
  return shape;
}

ParallelTrainer::ParallelTrainer(Context& context, Model& model, const TrainingConfig& config,
                                 const BatchSource& source, const TrainerOptions& options,
                                 const Ranks& ranks)
    : Trainer(context, model, config, source, options,
              agreed_step(context, model,
                          own_step(context, model, config, source.length(), options, ranks),
                          options, ranks)),
      ranks(ranks),
      exchange_(ranks, model.parameters, !shape().optimizer->elementwise) {}

Evaluation ParallelTrainer::evaluate(const BatchSource& source, const EvaluationOptions& options) {
  if (ranks.count == 1) return Trainer::evaluate(source, options);
  const std::unique_ptr<BatchSource> chosen = thinned(source, options.most_sequences);
  const Share share(*chosen, ranks);
  const Evaluation mine = Trainer::evaluate(share, {INT64_MAX, options.progress});

  Evaluation all;
  all.sums = all.counts = std::vector<float>(chosen->sequences());
  for (int64_t i = 0; i < share.sequences(); ++i) {
    all.sums[share.place(i)] = mine.sums[i];
    all.counts[share.place(i)] = mine.counts[i];
  }
  ranks.sum(view(all.sums));
  ranks.sum(view(all.counts));
  all.tokens = std::accumulate(all.counts.begin(), all.counts.end(), 0.0);
  all.loss = std::accumulate(all.sums.begin(), all.sums.end(), 0.0) / all.tokens;
  return all;
}

// Between two steps the gradients are idle, so the shards meet there and take no more of the GPU.
std::vector<NamedState> ParallelTrainer::whole_state(Arena& room) {
  std::vector<NamedState> whole = memory().group.state;
  if (!ranks.sharded) return whole;
  const Tensor gradients = parameters().gradients;
  for (NamedState& state : whole) {
    copy(memory().group.gradients, state.values);
    exchange_.spread(gradients);
    if (ranks.rank > 0) continue;
    state.values = room.allocate("the optimiser's state", gradients.shape);
    copy(state.values, gradients);
  }
  zero(gradients);
  return whole;
}

void Ranks::sum(Tensor values) const {
  Communicator* communicator = values.device == Device::cpu ? hosts : devices;
  if (!communicator) return;
  communicator->all_reduce(values);
  communicator->wait();
}

int64_t Ranks::least(int64_t mine) const {
  if (!hosts) return mine;
  const std::vector<int64_t> all = hosts->gather(mine);
  return *std::min_element(all.begin(), all.end());
}

void Ranks::expect_same(const std::string& what, const std::string& mine) const {
  if (!hosts) return;
  const std::vector<size_t> all = hosts->gather(std::hash<std::string>()(mine));
  for (int other = 1; other < count; ++other) {
    if (all[other] == all[0]) continue;
    throw InputError("ranks 0 and ", other, " differ in their ", what,
                     ": every rank needs the same flags and the same files");
  }
}

}  // namespace pop::parallel
