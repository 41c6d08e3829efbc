// Keeps a NaN in the padding out of the real tokens' outputs and gradients.
//
// A tiled kernel hides a pair by giving it the weight 0, and every backward pass multiplies a
// padding query by its gradient of 0. But 0 times NaN is NaN. A test of each term would slow the
// inner loops for the sake of a rare case, and a tensor core cannot make one. So every version runs
// as it is, and we look afterwards, at one or two rows of each head:
//
//   - The last query sees every key that is seen at all. A NaN or an infinity in any value shows in
//     its output, and one in any key or value in its d_q.
//   - The first key is seen by every query that sees any. One in any query shows in its d_k.
//
// Where those rows are finite, nothing is touched. Otherwise the head is worked out again, slowly,
// from only the terms that count. A NaN in a real token stays in all that truly depends on it.
#pragma once

#include "04_attention/attention.hpp"

namespace pop {

// These follow whichever version has run.
Attention mend_outputs;
AttentionBackward mend_gradients;

namespace gpu {
Attention mend_outputs;
AttentionBackward mend_gradients;
}  // namespace gpu

}  // namespace pop
