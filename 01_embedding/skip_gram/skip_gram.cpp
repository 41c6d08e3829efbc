#include "01_embedding/skip_gram/skip_gram.hpp"

#include <numeric>

#include "01_embedding/embedding.hpp"

namespace pop {

SkipGram::SkipGram(Context& context, const SkipGramShape& shape)
    : context_(context), shape_(shape), arena_(context) {
  const auto [vocabulary, width, batch, negatives] = shape;
  centre_table_ = arena_.allocate("the centres' table", {vocabulary, width});
  candidate_table_ = arena_.allocate("the candidates' table", {vocabulary, width});
  centre_ids_ = arena_.allocate("ids", {batch}, Type::i32);
  candidate_ids_ = arena_.allocate("ids", {batch, 1 + negatives}, Type::i32);
  losses_ = arena_.allocate("losses", {batch});
  for (WordRows* rows : {&vectors_, &gradients_}) {
    rows->centres = arena_.allocate("a batch's rows", {batch, width});
    rows->candidates = arena_.allocate("a batch's rows", {batch, 1 + negatives, width});
  }

  // Each table's gradient is made of the other's rows, so they cannot both start at zero.
  const float reach = 0.5f / static_cast<float>(width);
  const Random random = Random(context.seed()).stream("word vectors");
  copy(centre_table_, view(random.uniforms(vocabulary * width, -reach, reach)));
  zero(candidate_table_);
}

// [region step]
void SkipGram::step(const WordBatch& batch, float lr) {
  copy_ids(centre_ids_, batch.centres, shape_.vocabulary);
  copy_ids(candidate_ids_, batch.candidates, shape_.vocabulary);

  lookup(context_, vectors_.centres, centre_table_, centre_ids_);
  lookup(context_, vectors_.candidates, candidate_table_, candidate_ids_);
  negative_sampling(context_, losses_, gradients_, vectors_);
  scatter_add(context_, candidate_table_, gradients_.candidates, candidate_ids_, -lr);
  scatter_add(context_, centre_table_, gradients_.centres, centre_ids_, -lr);
}
// [endregion]

double SkipGram::last_loss() const {
  const std::vector<float> losses = download(losses_);
  return std::accumulate(losses.begin(), losses.end(), 0.0) / static_cast<double>(losses.size());
}

std::vector<float> SkipGram::word_vectors() const {
  std::vector<float> sums = download(centre_table_);
  const std::vector<float> others = download(candidate_table_);
  for (size_t i = 0; i < sums.size(); ++i) sums[i] += others[i];
  return sums;
}

}  // namespace pop
