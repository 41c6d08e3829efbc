#include "03_training_loop/trainer/batches.hpp"

#include <algorithm>
#include <optional>

#include "03_training_loop/loss.hpp"
#include "common/random.hpp"

namespace pop {
namespace {

// [region shift]
// The targets are the text again, one token further on. Past its end the model reads id 0, which
// does no harm: nothing that it says there is counted.
void shift_and_pad(int* ids, int* targets, int64_t length, const int* text, int64_t size) {
  for (int64_t t = 0; t < length; ++t) {
    const bool inside = t + 1 < size;
    ids[t] = inside ? text[t] : 0;
    targets[t] = inside ? text[t + 1] : masked;
  }
}
// [endregion]

// With random numbers a window starts anywhere. Without, it starts where the one before it ends.
class Windows : public BatchSource {
 public:
  Windows(std::vector<int> text, int64_t length, std::optional<Random> random)
      : text_(std::move(text)), length_(length), random_(random) {
    expect(length >= 1 && size() >= 2, "windows need a length, and a text of at least two tokens");
    if (random)
      expect(size() > length, "a window of ", length, " needs more than ", size(), " tokens");
  }
  int64_t length() const override { return length_; }
  int64_t sequences() const override { return (size() - 1 + length_ - 1) / length_; }
  void read(int* ids, int* targets, int64_t index) const override {
    const int64_t first =
        random_ ? random_->below(index, size() - length_) : index % sequences() * length_;
    shift_and_pad(ids, targets, length_, text_.data() + first, size() - first);
  }

 private:
  int64_t size() const { return text_.size(); }

  std::vector<int> text_;
  int64_t length_;
  std::optional<Random> random_;
};

class PaddedExamples : public BatchSource {
 public:
  PaddedExamples(std::vector<Example> examples, int64_t length)
      : examples_(std::move(examples)), length_(std::max<int64_t>(length, 1)) {
    expect(!examples_.empty(), "there are no examples");
    for (const Example& example : examples_) {
      const auto needed = static_cast<int64_t>(example.ids.size()) - 1;
      expect(length == 0 || needed <= length, "an example is longer than ", length);
      length_ = std::max(length_, needed);
    }
  }
  int64_t length() const override { return length_; }
  int64_t sequences() const override { return examples_.size(); }
  void read(int* ids, int* targets, int64_t index) const override {
    const Example& example = examples_[index % sequences()];
    shift_and_pad(ids, targets, length_, example.ids.data(), example.ids.size());
    std::fill_n(targets, std::clamp<int64_t>(example.given - 1, 0, length_), masked);
  }

 private:
  std::vector<Example> examples_;
  int64_t length_;
};

}  // namespace

std::unique_ptr<BatchSource> random_windows(std::vector<int> text, int64_t length, uint64_t seed) {
  return std::make_unique<Windows>(std::move(text), length, Random(seed).stream("batches"));
}

std::unique_ptr<BatchSource> consecutive_windows(std::vector<int> text, int64_t length) {
  return std::make_unique<Windows>(std::move(text), length, std::nullopt);
}

std::unique_ptr<BatchSource> padded_examples(std::vector<Example> examples, int64_t length) {
  return std::make_unique<PaddedExamples>(std::move(examples), length);
}

Batch read_batch(const BatchSource& source, int64_t vocabulary, int64_t first, int64_t sequences,
                 int64_t end) {
  const int64_t length = source.length(), tokens = sequences * length;
  Batch batch = {std::vector<int>(tokens, 0), std::vector<int>(tokens, masked)};
  for (int64_t s = 0; s < sequences && first + s < end; ++s) {
    source.read(&batch.ids[s * length], &batch.targets[s * length], first + s);
  }

  // A kernel cannot refuse an id, so this is the last chance to.
  const auto check = [&](int id, int64_t i) {
    if (id >= 0 && id < vocabulary) return;
    throw InputError("the data has the id ", id, " at position ", i % length, " of sequence ",
                     first + i / length, ", but the model's vocabulary has ", vocabulary,
                     " tokens: was it made with another tokenizer?");
  };
  for (int64_t i = 0; i < tokens; ++i) {
    check(batch.ids[i], i);
    if (batch.targets[i] == masked) continue;
    check(batch.targets[i], i);
    ++batch.counted;
  }
  return batch;
}

}  // namespace pop
