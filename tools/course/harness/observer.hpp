// What can be seen of the learner's kernels. observer_emulator.cpp asks the emulator's checker;
// observer_gpu.cpp has only the results to go by.
#pragma once

#include <map>

#include "tools/course/harness/check.hpp"
#include "tools/course/harness/failure.hpp"

namespace pop::course {

struct Spent {
  int64_t total = 0;
  std::string worst_line;  // "file:line", where most of it was spent
};

struct Observation {
  Outcome finding;
  std::map<Cost, Spent> spent;  // counted in order 0 only
};

// Runs the job with its threads in that order: forward, reverse or shuffled.
Observation observe(const Trial::Job& job, int order, uint64_t seed);

// "thread (3,0,0) of block (1,0,0), at file:line". Empty if no thread did, as far as is known.
std::string last_writer(const void* address);

// From now on nothing is checked, and the emulator plays that GPU.
void predict_for(const std::string& gpu);

// A line each: the milliseconds, the share of the SMs that have a block meanwhile, what bounds the
// costliest kernel, and advice on it.
std::string prediction_of(const Trial::Job& job);

void find_lines_with(std::string (*addr2line)(const std::string& addresses));

}  // namespace pop::course
