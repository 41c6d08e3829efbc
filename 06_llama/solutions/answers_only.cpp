// The logits at t are for token t + 1. So the role's token is the first to have a target, and the
// answer's last word is the last: its target is the end token.
#include <cstddef>
#include <vector>

namespace pop::exercise {

constexpr int masked = -1, end_token = 0, user = 1, assistant = 2;  // other ids are words

std::vector<int> targets_for(const std::vector<int>& ids) {
  std::vector<int> targets(ids.size(), masked);
  bool answering = false;
  for (size_t t = 0; t + 1 < ids.size(); ++t) {
    if (ids[t] == assistant) answering = true;
    if (ids[t] == end_token) answering = false;
    if (answering) targets[t] = ids[t + 1];
  }
  return targets;
}

}  // namespace pop::exercise
