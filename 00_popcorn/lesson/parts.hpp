// The parts of stage 00's lesson, and its experiments.
#pragma once

#include "common/support/cli/lesson.hpp"

namespace pop::popcorn {

constexpr float heat = 42;  // a kernel of corn that weighs 1 pops into 42, which is `*` in ASCII
constexpr int64_t bytes_each = 3 * sizeof(float);  // a kernel, its result, and the reference's

struct Options {
  int64_t n = 1'000'000;
  int block_size = 256;
};

// The emulator takes a sample of the corn, with a last block that is not full.
inline int64_t size_for(const Context& context, int64_t n) {
  return context.emulated() && n > 10'000 ? 10'000 : n;
}

// Scaling reads and writes each float once, and multiplies it once.
inline Work scaling_work(int64_t n) { return {8.0 * n, 1.0 * n}; }

void describe_gpu(Lesson& lesson, const Options& options);
void watch_it_pop(Lesson& lesson, const Options& options);
void time_the_lock(Lesson& lesson, const Options& options);
void sweep(Lesson& lesson, const Options& options, bool with_tables);
void bench(Lesson& lesson);

}  // namespace pop::popcorn
