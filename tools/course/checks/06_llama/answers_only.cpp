#include "tools/course/harness/check.hpp"

namespace pop::exercise {
std::vector<int> targets_for(const std::vector<int>& ids);
}

void pop::course::specify(Check& check) {
  using Ids = std::vector<int>;
  constexpr int end_token = 0, user = 1, assistant = 2;
  // A token is a target if the nearest special token before it is the assistant's.
  const auto reference = [](const Ids& ids) {
    Ids targets(ids.size(), -1);
    for (size_t t = 0; t + 1 < ids.size(); ++t) {
      size_t special = t;
      while (ids[special] > assistant) --special;
      if (ids[special] == assistant) targets[t] = ids[t + 1];
    }
    return targets;
  };
  const auto masking = [=](const Ids& ids) {
    return [=](Trial& trial) {
      Ids targets;
      trial.run([&](Context&) { targets = reference(ids); },
                [&](Context&) { targets = exercise::targets_for(ids); });
      trial.result("targets", targets);
    };
  };
  check.trial("the ids 1 5 0 2 6 7 0", masking({user, 5, end_token, assistant, 6, 7, end_token}));
  check.trial("the ids 1 5 0 2 0, an empty answer",
              masking({user, 5, end_token, assistant, end_token}));

  Ids ids;
  for (const int role : {user, assistant, user, assistant, user, assistant}) {
    ids.push_back(role);
    for (int words = check.odd(1, 7); words > 0; --words) ids.push_back(check.odd(3, 99));
    ids.push_back(end_token);
  }
  check.trial("a conversation of three turns", masking(ids));
  ids.pop_back();
  check.trial("one whose last answer is cut off", masking(ids));
}
