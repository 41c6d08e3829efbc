// A profile for people, and for scripts.
#pragma once

#include "common/support/cli/output.hpp"
#include "tools/emulator/predict/profile.hpp"

namespace pop_emulator {

void show_profile(pop::Output& output, const Profile& profile);
void record_profile(pop::Output& output, const Profile& profile);

}  // namespace pop_emulator
