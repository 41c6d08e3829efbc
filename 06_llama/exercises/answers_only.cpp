// 06-answers-only: It starts badly, and never stops
//
// No kernel here. In instruction tuning, the loss counts only what the model will have to write by
// itself. This function gives each token of a conversation its target: the next token, or `masked`.
// The template writes a role before each message, and the end token after it:
//
//   user  Hi  end  assistant  Hello  there  end  user  ...
//
// A model that was tuned on these targets goes on well in the middle of an answer. But its first
// word is no better than before, and it writes until it runs out of room.
//
// TODO: find two bugs and fix them.
// Read: docs/06_llama/8-tuning.md#the-loss-on-answers-only
#include <cstddef>
#include <vector>

namespace pop::exercise {

constexpr int masked = -1, end_token = 0, user = 1, assistant = 2;  // other ids are words

std::vector<int> targets_for(const std::vector<int>& ids) {
  std::vector<int> targets(ids.size(), masked);
  bool answering = false;
  for (size_t t = 0; t + 1 < ids.size(); ++t) {
    if (ids[t + 1] == end_token) answering = false;
    if (answering) targets[t] = ids[t + 1];
    if (ids[t] == assistant) answering = true;
  }
  return targets;
}

}  // namespace pop::exercise
