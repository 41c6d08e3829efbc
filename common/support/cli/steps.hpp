// `bench` on whole steps of training.
#pragma once

#include "common/support/cli/lesson.hpp"

namespace pop {

// The fast path of a real GPU that the run is allowed to use, or null.
Context* real_gpu(Lesson& lesson);

// A GPU slows down as it grows hot, so the steps follow each other with no pause, as in training.
Timing time_steps(Context& context, int warm_steps, int timed_steps,
                  const std::function<void()>& step);

// Runs a few more, and shows their time by operation. It is recorded under `key`.
void show_profile(Lesson& lesson, Context& context, const std::string& key,
                  const std::function<void()>& step);

}  // namespace pop
