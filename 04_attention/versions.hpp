// The versions of this stage's operations, by name. versions.cpp puts them in tables.
#pragma once

#include "04_attention/attention.hpp"
#include "04_attention/sinusoidal.hpp"
#include "common/buffer.hpp"
#include "common/timing.hpp"

namespace pop {

// Every version of attention's backward pass writes a d_k and a d_v for each query head. Where
// heads are grouped, this follows: out[.., h, :] = the sum of each[.., h * group + g, :] over g, in
// order.
using SumGroups = void(Context&, Tensor out, Tensor each);
const Versions<SumGroups>& sum_groups_versions();

// The version for Hopper can do that itself, and then takes a d_k and a d_v of k's shape.
Accepts<AttentionBackward> backward_sums_groups;

namespace cpu {
AddPositions add_positions;
AddPositionsBackward add_positions_backward;
SinusoidalPositions sinusoidal_positions;
Attention attention;
AttentionBackward attention_backward;
SumGroups sum_groups;
}  // namespace cpu

namespace gpu {
AddPositions add_positions;
AddPositionsBackward add_positions_backward;
SinusoidalPositions sinusoidal_positions;
Attention attention;
AttentionBackward attention_backward;
SumGroups sum_groups;
}  // namespace gpu

// Flash attention is in gpu/flash.hpp, and the tuned versions in fast/. On the GPU all of them take
// 16 bits too. In place of p they save log(sum over j of exp(score[i][j])), as [batch, heads,
// queries], and 0 for a query that sees no key. So each one's backward can follow each one's
// forward.
namespace fast {
AddPositions add_positions_wide;
AddPositionsBackward add_positions_backward_wide;

// Flash attention on the CPU, with a query in each lane of a vector.
Attention cpu_flash_attention;
AttentionBackward cpu_flash_attention_backward;

// For sampling, where a single query would leave the other lanes idle.
Attention cpu_few_queries;
Accepts<Attention> has_few_queries;

// 1_mma/: on tensor cores, for heads of up to 128: bf16 from sm_80 on, and f16 from sm_75 on.
Attention attention_mma;
AttentionBackward attention_backward_mma;
Accepts<Attention> mma_accepts;
Accepts<AttentionBackward> mma_accepts_backward;

// 2_hopper/: bf16 with TMA and wgmma, for heads of up to 64 and an offset that the host knows.
Attention attention_hopper;
AttentionBackward attention_backward_hopper;
Accepts<Attention> hopper_accepts;
Accepts<AttentionBackward> hopper_accepts_backward;

// cudnn.cpp: NVIDIA's own, if the build asked for it. It takes neither dropout, whose masks would
// not be ours, nor an offset, nor grouped heads. Its backward pass gives other bits in each run, so
// it needs --nondeterministic.
Attention attention_cudnn;
AttentionBackward attention_backward_cudnn;
Accepts<Attention> cudnn_accepts;
Accepts<AttentionBackward> cudnn_accepts_backward;
}  // namespace fast

constexpr int longest_with_dropout = 1 << 16;  // see dropout_element()

void expect_heads_divide(int64_t width, int heads);  // or throws an InputError

// For pictures: causal p as [batch, heads, queries, keys], made on the CPU from any device's qkv.
Buffer attention_maps(const Qkv& qkv);

// The least that each pass must do. Hidden keys do not count; an offset on the device counts as 0.
Work attention_work(const Qkv& qkv, const AttentionOptions& options);
Work attention_backward_work(const Qkv& qkv, const AttentionOptions& options);

}  // namespace pop
