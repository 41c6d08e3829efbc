#include "tools/course/checks/04_attention/flash_project.hpp"

void pop::course::specify(Check& check) {
  using namespace flash_project;
  const auto step = exercise::flash_5::step;
  check.trial(name_of(2, 64), forward(step, 2, 64));
  check.trial(name_of(1, 128), forward(step, 1, 128));
  check.trial("scores near 128 and -128", forward(step, 1, 64, true));
  check.timed(timed_problem, forward(step, timed_heads, timed_length));
}
