// The warning that a finite number became infinity. It is no fault: a mask may be meant that way.
#include <emulator/small_floats.h>

#include <set>

#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/runtime/block.hpp"

namespace pop_emulator {

void warn_of_overflow(SmallFloat format, double x, const void* pc) {
  if (!running_block || !running_block->checked) return;
  const Unwatched unwatched;
  if (!first_time(Fault::none, pc)) return;
  static std::set<std::string>& places = *new std::set<std::string>;
  const SourceLine line = source_line(call_stack());
  const std::string place = words(line.file, ":", line.line);
  if (!places.insert(place).second) return;
  fprintf(stderr, "warning: %s: %g is too large for a %s, and becomes infinity.\n", place.c_str(),
          x, format == SmallFloat::f16 ? "half" : "bfloat16");
}

}  // namespace pop_emulator
