#include "03_training_loop/trainer/evaluate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "03_training_loop/trainer/memory.hpp"
#include "03_training_loop/versions.hpp"

namespace pop {
namespace {

class EvenlySpaced : public BatchSource {
 public:
  EvenlySpaced(const BatchSource& all, int64_t most)
      : all_(all), sequences_(std::min(most, all.sequences())) {}
  int64_t length() const override { return all_.length(); }
  int64_t sequences() const override { return sequences_; }
  void read(int* ids, int* targets, int64_t index) const override {
    all_.read(ids, targets, index * all_.sequences() / sequences_);
  }

 private:
  const BatchSource& all_;
  int64_t sequences_;
};

// Enough tokens in a pass to keep the device busy, if they fit.
int64_t sequences_per_pass(const Context& context, Model& model, const BatchSource& source) {
  const int64_t length = source.length(), usable = usable_bytes(context);
  const int64_t wanted = (context.on_gpu() ? 32768 : 2048) / length;
  for (int64_t sequences = std::clamp<int64_t>(wanted, 1, source.sequences());; sequences /= 2) {
    Arena on_paper;
    model.allocate(context, on_paper, {sequences, length, false});
    const int64_t bytes =
        on_paper.bytes() + fast::logits_bytes(context, sequences * length, model.head());
    if (bytes <= usable) return sequences;
    if (sequences == 1) {
      throw InputError("one sequence of ", length, " tokens needs ", in_bytes(bytes), ", and ",
                       in_bytes(usable), " are free: try a shorter --context");
    }
  }
}

template <class Visit>
void for_each_pair(const BatchSource& source, int64_t vocabulary, Visit visit) {
  for (int64_t index = 0; index < source.sequences(); ++index) {
    const Batch batch = read_batch(source, vocabulary, index, 1);
    for (size_t t = 0; t < batch.ids.size(); ++t) {
      if (batch.targets[t] != masked) visit(batch.ids[t], batch.targets[t]);
    }
  }
}

}  // namespace

std::unique_ptr<BatchSource> thinned(const BatchSource& source, int64_t most) {
  return std::make_unique<EvenlySpaced>(source, most);
}

Evaluation evaluate(Context& context, Model& model, int64_t sequences, const BatchSource& all,
                    const EvaluationOptions& options) {
  const EvenlySpaced source(all, options.most_sequences);
  const int64_t length = source.length(), total = source.sequences();
  const Head head = model.head();
  const Buffer ids(context, "ids", {sequences, length}, Type::i32);
  const Buffer targets(context, "targets", ids.shape, Type::i32);
  const Buffer losses(context, "losses", ids.shape);

  Evaluation result = {0, 0, std::vector<float>(total), std::vector<float>(total)};
  for (int64_t first = 0; first < total; first += sequences) {
    const Batch batch = read_batch(source, head.vocabulary, first, sequences, total);
    copy(ids, view(batch.ids));
    copy(targets, view(batch.targets));
    options.loss(context, losses, {}, model.forward({context, ids}), head, targets, {});

    const std::vector<float> each = download(losses);
    for (int64_t s = 0; s < sequences && first + s < total; ++s) {
      const float* row = &each[s * length];
      const int* wanted = &batch.targets[s * length];
      result.sums[first + s] = std::accumulate(row, row + length, 0.0);
      result.counts[first + s] = length - std::count(wanted, wanted + length, masked);
    }
    if (options.progress) options.progress(std::min(1.0, 1.0 * (first + sequences) / total));
  }
  result.tokens = std::accumulate(result.counts.begin(), result.counts.end(), 0.0);
  result.loss = std::accumulate(result.sums.begin(), result.sums.end(), 0.0) / result.tokens;
  return result;
}

Evaluation evaluate(Context& context, Model& model, const BatchSource& source,
                    const EvaluationOptions& options) {
  const int64_t sequences = sequences_per_pass(context, model, source);
  Arena arena(context);
  model.allocate(context, arena, {sequences, source.length(), false});
  return evaluate(context, model, sequences, source, options);
}

// [region bigram]
double bigram_loss(const BatchSource& counted, const BatchSource& tested, int64_t vocabulary) {
  std::unordered_map<int64_t, int64_t> pairs;
  std::vector<double> as_first(vocabulary, 0), as_second(vocabulary, 1);
  double all = vocabulary;
  for_each_pair(counted, vocabulary, [&](int first, int second) {
    ++pairs[first * vocabulary + second], ++as_first[first], ++as_second[second], ++all;
  });

  // A pair that was never seen must not get the probability 0. So every token gets one more
  // follower, shared out by how common each token is.
  double loss = 0, tokens = 0;
  for_each_pair(tested, vocabulary, [&](int first, int second) {
    const double seen = pairs[first * vocabulary + second] + as_second[second] / all;
    loss -= std::log(seen / (as_first[first] + 1));
    ++tokens;
  });
  return loss / tokens;
}
// [endregion]

}  // namespace pop
