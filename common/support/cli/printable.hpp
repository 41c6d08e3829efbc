// Text from a user, a file or a model, made safe for a terminal.
#pragma once

#include <string>
#include <string_view>

namespace pop {

// Spells out every control character but those in `kept`, so that an escape reads "\x1b" and does
// nothing. Output does this to all that it prints. With nothing kept, the text stays on one line.
std::string printable(std::string_view text, std::string_view kept = "\n\t");

}  // namespace pop
