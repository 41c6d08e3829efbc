// What each step of the flash attention project promises, to its check and to the model.
#pragma once

#include "common/context.hpp"

namespace pop::exercise {

constexpr int flash_head_size = 64;

// All are dense: log_sums is [heads, length], and the others are [heads, length, 64].
using Attend = void(Context&, Tensor out, Tensor log_sums, Tensor q, Tensor k, Tensor v,
                    float scale);
using AttendBackward = void(Context&, Tensor d_q, Tensor d_k, Tensor d_v, Tensor d_out, Tensor out,
                            Tensor log_sums, Tensor q, Tensor k, Tensor v, float scale);

template <class Code>
struct FlashStep {
  Code* code;
  Type type;     // of q, k, v and d_out
  int multiple;  // of which the length is
};

namespace flash_2 {
Attend attend;
inline constexpr FlashStep<Attend> step = {attend, Type::f32, 1};
}  // namespace flash_2

namespace flash_3 {
Attend attend;
inline constexpr FlashStep<Attend> step = {attend, Type::f32, 1};
}  // namespace flash_3

namespace flash_4 {
AttendBackward attend_backward;
inline constexpr FlashStep<AttendBackward> step = {attend_backward, Type::f32, 1};
}  // namespace flash_4

namespace flash_5 {
Attend attend;
inline constexpr FlashStep<Attend> step = {attend, Type::bf16, 64};
}  // namespace flash_5

namespace flash_6 {
AttendBackward attend_backward;
inline constexpr FlashStep<AttendBackward> step = {attend_backward, Type::bf16, 64};
}  // namespace flash_6

}  // namespace pop::exercise
