#include "tools/course/checks/04_attention/flash_project.hpp"

void pop::course::specify(Check& check) {
  using namespace flash_project;
  const auto step = exercise::flash_2::step;
  const int length = check.odd(65, 71);
  check.trial(name_of(2, 5), forward(step, 2, 5));
  check.trial(name_of(1, length), forward(step, 1, length));
  check.trial("scores near 128 and -128", forward(step, 1, 9, true));
  check.timed(timed_problem, forward(step, timed_heads, timed_length));
}
