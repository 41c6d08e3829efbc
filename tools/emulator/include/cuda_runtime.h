// The emulator's stand-in for NVIDIA's header of this name. The rewriter puts it at the top of
// every file, as nvcc does. It is parsed for each kernel, so it includes only small C headers.
#pragma once
#pragma GCC system_header

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <type_traits>

// Inlined even at -O0, so that a report names the caller's line.
#define POP_INLINE inline __attribute__((always_inline))

#include "emulator/arithmetic.h"
#include "emulator/atomics.h"
#include "emulator/host_api.h"
#include "emulator/language.h"
#include "emulator/launch.h"
#include "emulator/maths.h"
#include "emulator/ptx.h"
#include "emulator/spaces.h"
#include "emulator/thread_loop.h"
#include "emulator/threads.h"
#include "emulator/together.h"
#include "emulator/vectors.h"
