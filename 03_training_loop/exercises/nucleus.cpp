// 03-nucleus: Sample by the sorted list
//
// Host code. The chapter draws by Gumbel-max; most libraries sort instead. Do it their way:
//
//   1. p = softmax(logits / temperature)
//   2. order the tokens by p, likeliest first (no two are equal)
//   3. keep the fewest from the front whose p add up to top_p or more
//   4. lay those end to end, and take the token in whose stretch u * (their sum) lies
//
// `u` is a random number from 0 up to 1.
// Read: docs/03_training_loop/6-sampling.md#temperature-top-k-and-top-p
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace pop::exercise {

// Returns the id of the token. The temperature is above 0.
int draw_from_nucleus(const std::vector<float>& logits, float temperature, float top_p, float u) {
  // TODO: the four steps.
  return -1;
}

}  // namespace pop::exercise
