// A key depends on all tokens before it, so nothing after the first difference can be kept, even
// where the ids agree again. And the last token of the prompt is always read, for its logits.
#include <algorithm>
#include <vector>

namespace pop::exercise {

// The prompt is never empty.
int tokens_to_keep(const std::vector<int>& cached, const std::vector<int>& prompt) {
  const int most = static_cast<int>(std::min(cached.size(), prompt.size() - 1));
  int keep = 0;
  while (keep < most && cached[keep] == prompt[keep]) ++keep;
  return keep;
}

}  // namespace pop::exercise
