#include "tools/course/checks/04_attention/flash_project.hpp"

void pop::course::specify(Check& check) {
  using namespace flash_project;
  const auto step = exercise::flash_6::step;
  check.trial(name_of(2, 64), backward(step, 2, 64));
  check.trial(name_of(1, 128), backward(step, 1, 128));
  check.timed(timed_problem, backward(step, timed_heads, timed_length));
}
