// Runs one of the short Python scripts that the programs carry, for what only Python can read.
#pragma once

#include <string>

#include "common/support/process.hpp"

namespace pop {

// The start of a command that runs `script` in a Python that has `package`, which may be empty.
// That is the one that `./course get PACKAGE` set up, or else python3. Under `./course run` a
// missing package is installed; otherwise an InputError says that `file` needs it, and how.
Words python_command(const std::string& script, const std::string& package,
                     const std::string& file);

}  // namespace pop
