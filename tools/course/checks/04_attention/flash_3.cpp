#include "tools/course/checks/04_attention/flash_project.hpp"

void pop::course::specify(Check& check) {
  using namespace flash_project;
  const auto step = exercise::flash_3::step;
  const int length = check.odd(67, 73);
  check.trial(name_of(2, 5), forward(step, 2, 5));
  check.trial(name_of(1, length), [=](Trial& trial) {
    trial.at_most(Cost::loads, 2 * width * pairs_in(1, length) / 8);
    forward(step, 1, length)(trial);
  });
  check.trial("scores near 128 and -128", forward(step, 1, 9, true));
  check.timed(timed_problem, forward(step, timed_heads, timed_length));
}
