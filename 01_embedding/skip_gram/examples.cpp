// Skip-gram's examples.
#include <algorithm>
#include <cmath>

#include "01_embedding/embedding.hpp"
#include "01_embedding/skip_gram/skip_gram.hpp"

namespace pop {

WordExamples::WordExamples(const std::vector<int>& text, const SkipGramShape& shape, int64_t window,
                           uint64_t seed)
    : shape_(shape), window_(window), random_(Random(seed).stream("examples")) {
  expect(window >= 1, "a window holds at least one neighbour, not ", window);
  check_ids(view(text), shape.vocabulary);
  std::vector<double> counts(shape.vocabulary);
  for (const int id : text) ++counts[id];

  // "The" says little about its neighbours, and would fill most windows. So a word that is n times
  // as common as the average one is kept only once in sqrt(n) times.
  const auto distinct = std::count_if(counts.begin(), counts.end(), [](double n) { return n > 0; });
  const double average = static_cast<double>(text.size()) / static_cast<double>(distinct);
  const Random thinning = Random(seed).stream("thinning");
  for (size_t t = 0; t < text.size(); ++t) {
    if (thinning.uniform(t) < std::sqrt(average / counts[text[t]])) text_.push_back(text[t]);
  }
  expect(text_.size() >= 2, "skip-gram needs at least two words");

  // The power 3/4 gives rare words more than their share of turns as negatives.
  for (size_t id = 0; id < counts.size(); ++id) {
    const double tickets = std::ceil(32 * std::pow(counts[id] / average, 0.75));
    urn_.insert(urn_.end(), static_cast<size_t>(tickets), static_cast<int>(id));
  }
}

// [region batch]
WordBatch WordExamples::batch(int64_t step) const {
  const Random dice = random_.stream(step);
  uint64_t throws = 0;
  const auto below = [&](size_t limit) { return dice.below(throws++, limit); };

  WordBatch batch;
  for (int64_t example = 0; example < shape_.batch; ++example) {
    // Two throws for the distance, so that near neighbours come up more often than far ones.
    const int64_t reach = 1 + below(std::min<size_t>(window_, text_.size() - 1));
    const int64_t distance = 1 + below(reach);
    int64_t centre = below(text_.size() - distance), neighbour = centre + distance;
    if (below(2) == 1) std::swap(centre, neighbour);

    batch.centres.push_back(text_[centre]);
    batch.candidates.push_back(text_[neighbour]);
    for (int64_t k = 0; k < shape_.negatives; ++k) {
      batch.candidates.push_back(urn_[below(urn_.size())]);
    }
  }
  return batch;
}
// [endregion]

}  // namespace pop
