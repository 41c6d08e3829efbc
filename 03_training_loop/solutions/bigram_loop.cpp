// Forward, loss, backward, update. Given enough steps, it finds what the bigram baseline finds.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace pop::exercise {

std::vector<float> softmax(const float* z, int count) {
  const float largest = *std::max_element(z, z + count);
  std::vector<float> p(count);
  for (int j = 0; j < count; ++j) p[j] = std::exp(z[j] - largest);
  const float sum = std::accumulate(p.begin(), p.end(), 0.0f);
  for (float& probability : p) probability /= sum;
  return p;
}

// Returns the loss of each step, from before its update.
std::vector<float> train_bigram(std::vector<float>& table,  // [vocabulary, vocabulary]
                                int vocabulary, const std::vector<int>& text, int steps, float lr) {
  std::vector<float> losses(steps, 0);
  const int pairs = text.size() - 1;
  for (float& loss : losses) {
    std::vector<float> gradient(table.size(), 0);
    for (int t = 0; t < pairs; ++t) {
      const int row = text[t] * vocabulary, target = text[t + 1];
      const std::vector<float> p = softmax(&table[row], vocabulary);
      loss -= std::log(p[target]) / pairs;
      for (int j = 0; j < vocabulary; ++j) gradient[row + j] += (p[j] - (j == target)) / pairs;
    }
    for (size_t i = 0; i < table.size(); ++i) table[i] -= lr * gradient[i];
  }
  return losses;
}

}  // namespace pop::exercise
