// The tuned CPU code is compiled for the machine that builds it. A cluster's other nodes may be
// older.
#pragma once

namespace pop::fast {

const char* missing_instructions();  // vectors that it uses and this CPU lacks, or null

}  // namespace pop::fast
