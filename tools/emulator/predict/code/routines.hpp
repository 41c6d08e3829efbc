// The functions that a kernel calls and that we do not follow: the checker's hooks, the C library's
// maths, and the emulator's stand-ins for single instructions.
#pragma once

#include "tools/emulator/predict/code/machine.hpp"
#include "tools/emulator/predict/code/recipes.hpp"

namespace pop_emulator::profiler {

struct Routine {
  enum Kind {
    unknown,
    step,
    access,  // at its first argument
    copy,
    fill,
    complaint,  // of one of the checker's tests, which a GPU does not make
    shift_complaint,
    free,      // no instruction, and the same answer each time
    identity,  // likewise, and it returns its argument
    skip_l1,
    maths,
    half_maths,
    half_pair_maths,
    to_small_float,
    deed,
    ptx,
    wmma_load,
    wmma_store,
    wmma_multiply,
  };

  Kind kind = unknown;
  const Recipe* recipe = &recipes::nothing;
  unsigned integers = 0;  // a bit for each argument that the instruction needs
  int floats = 0;
  uint32_t number = 0;  // its own
};

Routine routine_at(Pc function);

}  // namespace pop_emulator::profiler
