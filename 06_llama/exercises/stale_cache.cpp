// 06-stale-cache: It answers a question that nobody asked
//
// No kernel here. The KV cache holds the keys and values of the ids in `cached`, and `prompt` is
// the whole conversation, laid out anew. This function says how many tokens of the cache to keep.
// The model then reads the rest of the prompt, and draws a token from the logits of the last one.
// The cache holds no logits.
//
// For as long as each turn only adds to the last, all is well. But when a user corrects a word of
// an earlier message, the model answers the old one. And when they ask for another answer to the
// same message, the program crashes.
//
// TODO: find two bugs and fix them. Keep as many tokens as you may.
// Read: docs/06_llama/7-chat.md#one-cache-for-all-turns
#include <algorithm>
#include <vector>

namespace pop::exercise {

// The prompt is never empty.
int tokens_to_keep(const std::vector<int>& cached, const std::vector<int>& prompt) {
  const int most = static_cast<int>(std::min(cached.size(), prompt.size()));
  int keep = 0;
  for (int t = 0; t < most; ++t) {
    if (cached[t] == prompt[t]) keep = t + 1;
  }
  return keep;
}

}  // namespace pop::exercise
