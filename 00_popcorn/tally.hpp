// Counting the popped corn. Unlike scaling, this makes threads work together on one number.
#pragma once

#include "common/versions.hpp"

namespace pop {

// total[0] = the number of i with corn[i] >= threshold. `total` holds one int.
using Tally = void(Context&, Tensor total, Tensor corn, float threshold);
const Versions<Tally>& tally_versions();

inline void tally(Context& context, Tensor total, Tensor corn, float threshold) {
  tally_versions().run(context, total, corn, threshold);
}

}  // namespace pop
