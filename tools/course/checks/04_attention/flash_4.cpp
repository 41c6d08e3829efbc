#include "tools/course/checks/04_attention/flash_project.hpp"

void pop::course::specify(Check& check) {
  using namespace flash_project;
  const auto step = exercise::flash_4::step;
  const int length = check.odd(65, 67);
  check.trial(name_of(2, 5), backward(step, 2, 5));
  check.trial(name_of(1, length), backward(step, 1, length));
  check.timed(timed_problem, backward(step, timed_heads, timed_length));
}
