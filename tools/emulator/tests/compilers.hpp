#pragma once

#include "common/support/process.hpp"
#include "common/support/testing/testing.hpp"

// The emulator's library links with either compiler, whichever built it.
inline void require_compiler(const std::string& compiler) {
  if (pop::run_process({{"sh", "-c", "command -v " + compiler}}).status == 0) return;
  pop::testing::skip(compiler + " is not installed");
}
