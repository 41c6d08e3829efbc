// The two halves of predict(), for a job that is a whole program.
#pragma once

#include "tools/emulator/predict/profile.hpp"

namespace pop_emulator::profiler {

void begin_job(const PredictOptions& options);
Profile end_job();

}  // namespace pop_emulator::profiler
