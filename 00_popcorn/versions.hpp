// The versions of this stage's operations, by name. versions.cpp puts them in tables.
#pragma once

#include "00_popcorn/scale.hpp"
#include "00_popcorn/tally.hpp"

namespace pop {

// [region names]
namespace cpu {
Scale scale;
Tally tally;
}  // namespace cpu
namespace gpu {
Scale scale;
Tally tally_with_lock, tally;
}  // namespace gpu
// [endregion]
namespace fast {
Scale scale_threaded, scale_grid_stride, scale_wide;
}

}  // namespace pop
