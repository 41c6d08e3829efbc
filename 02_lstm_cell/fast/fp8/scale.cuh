// How a matrix gets its scale. The best one follows from its largest element, but to find that
// first would take a pass over memory, which costs as much as fp8 saves. So a kernel guesses a
// scale, rounds with it, and notes the largest element on the way. Then it is launched again. If
// the guess was good, as it nearly always is, that launch ends at once. If not, it rounds again.
//
// Nothing is carried over from earlier steps, so a run repeats and resumes bit for bit.
#pragma once

#include <cuda_fp8.h>

#include "02_lstm_cell/fast/fp8/rounded.hpp"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/ptx.cuh"
#include "common/gpu/warp.cuh"

namespace pop::fast::fp8 {

template <Format format>
constexpr float limit = format == Format::e4m3 ? 448 : 57344;  // the format's largest number

// A guess leaves room for elements this many times larger than the ones that it expects.
template <Format format>
constexpr float headroom = format == Format::e4m3 ? 64 : 1024;

__device__ inline float largest_of(const Vec<float, 8>& eight, float so_far = 0) {
#pragma unroll
  for (const float value : eight.values) so_far = fmaxf(so_far, fabsf(value));
  return so_far;
}

// [region scaling]
struct Scaling {
  float* scale;
  float* notes;  // the largest element that each warp of the first launch met; then its guess
  int warps;
  bool second_launch;

  // For a whole block. Returns what to multiply the elements by, or 0 if they are rounded already.
  template <Format format, class Guess>
  __device__ float begin(const Guess& guess) const {
    if (!second_launch) return use(guess());

    float largest = 0;
    for (int i = threadIdx.x; i < warps; i += blockDim.x) largest = fmaxf(largest, notes[i]);
    largest = block_max(largest);
    const float room = limit<format> * notes[warps] / largest;
    if (largest == 0 || (room >= 1 && room <= 4 * headroom<format>)) return 0;
    return use(largest / limit<format>);
  }

  __device__ void end(int warp, float largest) const {
    largest = warp_max(largest);
    if (!second_launch && threadIdx.x % 32 == 0) notes[warp] = largest;
  }
  // [endregion]

  __device__ float use(float chosen) const {
    chosen = fminf(fmaxf(chosen, 0x1p-100f), 0x1p100f);
    if (blockIdx.x == 0 && threadIdx.x == 0) {
      *scale = chosen;
      if (!second_launch) notes[warps] = chosen;
    }
    return 1 / chosen;
  }
};

template <class Launch>
void launch_twice(Context& context, float* scale, int warps, const Launch& launch) {
  const Scratch notes(context, {warps + 1});
  for (const bool second : {false, true}) launch(Scaling{scale, notes.floats(), warps, second});
  CUDA_CHECK_LAUNCH();
}

template <Format format>
__device__ inline uint2 round_eight(Vec<float, 8> eight, float factor) {
  const auto pair = [&](int i) -> uint32_t {
    return __nv_cvt_float2_to_fp8x2({factor * eight[i], factor * eight[i + 1]}, __NV_SATFINITE,
                                    format == Format::e4m3 ? __NV_E4M3 : __NV_E5M2);
  };
  return {pair(0) | pair(2) << 16, pair(4) | pair(6) << 16};
}

// Column j of four rows of eight bytes, as one word.
__device__ inline uint32_t column_of(const uint2* rows, int j) {
  const auto word = [&](int i) { return j < 4 ? rows[i].x : rows[i].y; };
  const int two_columns = j % 4 < 2 ? 0x5140 : 0x7362;
  return __byte_perm(__byte_perm(word(0), word(1), two_columns),
                     __byte_perm(word(2), word(3), two_columns), j % 2 == 0 ? 0x5410 : 0x7632);
}

}  // namespace pop::fast::fp8
