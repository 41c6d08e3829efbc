// The warning that a finite number became infinity. It is no fault: a mask may be meant that way.
#include <emulator/small_floats.h>

#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/runtime/block.hpp"

namespace pop_emulator {

void warn_of_overflow(SmallFloat format, double x, const void* pc) {
  if (!running_block || !running_block->checked) return;
  const Unwatched unwatched;
  const void* const called_at = running_block->current->called_at;
  if (!first_time(Fault::none, called_at ? called_at : pc)) return;

  const SourceLine line = source_line(call_stack());
  char number[32];
  snprintf(number, sizeof number, "%g", x);
  give_warning(
      line, words(+number, " is too large for a ", format == SmallFloat::f16 ? "half" : "bfloat16",
                  ", and becomes infinity."));
}

}  // namespace pop_emulator
