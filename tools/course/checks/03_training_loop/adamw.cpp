#include "03_training_loop/versions.hpp"
#include "tools/course/checks/03_training_loop/update_trials.hpp"

void pop::course::specify(Check& check) { specify_updates(check, cpu::adamw, gpu::adamw, true); }
