#include "01_embedding/lesson/problem.hpp"

#include <algorithm>

#include "01_embedding/embedding.hpp"
#include "common/random.hpp"
#include "common/support/cli/ladder.hpp"

namespace pop::embedding {
namespace {

std::vector<int> zipf_ids(const Random& random, const Sizes& sizes) {
  std::vector<double> ends;  // each id has a stretch of the number line, 1 / (id + 1) long
  double total = 0;
  for (int64_t id = 0; id < sizes.vocabulary; ++id) ends.push_back(total += 1.0 / (id + 1));
  std::vector<int> ids;
  for (int64_t t = 0; t < sizes.tokens; ++t) {
    const auto end = std::lower_bound(ends.begin(), ends.end(), total * random.uniform(t));
    ids.push_back(static_cast<int>(end - ends.begin()));
  }
  return ids;
}

}  // namespace

Problem::Problem(const Context& context, const Sizes& sizes) {
  const Random random(context.seed());
  const auto [vocabulary, width, tokens] = sizes;
  table = random_matrix(context, random.stream("table"), {vocabulary, width});
  rows = random_matrix(context, random.stream("rows"), {tokens, width});

  const std::vector<int> values = zipf_ids(random.stream("ids"), sizes);
  ids = upload_ids(context, values, vocabulary);
  std::vector<bool> used(vocabulary);
  for (const int id : values) used[id] = true;
  used_bytes = 4.0 * width * std::count(used.begin(), used.end(), true);
}

}  // namespace pop::embedding
