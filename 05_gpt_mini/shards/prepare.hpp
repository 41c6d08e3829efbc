// The command `prepare`: turns documents, however many, into shards of tokens.
#pragma once

#include "common/cli/program.hpp"

namespace pop {

void add_prepare_command(Program& program);

}  // namespace pop
