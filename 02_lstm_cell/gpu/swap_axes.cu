#include "02_lstm_cell/recurrence.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

// One thread per word. A row stays in one piece, so both the reads and the writes are coalesced.
template <class Word>
__global__ void swap_axes_kernel(Word* out,       // [b, a, c]
                                 const Word* in,  // [a, b, c]
                                 int64_t a, int64_t b, int64_t c) {
  const int64_t at = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (at >= a * b * c) return;

  const int64_t row = at / c, j = row / a, i = row % a;
  out[at] = in[(i * b + j) * c + at % c];
}

template <class Word>
void launch(Tensor out, Tensor in) {
  constexpr int threads = 256;
  const int64_t words = in.size(2) * size_of(in.type) / sizeof(Word);
  swap_axes_kernel<<<blocks_for(in.bytes() / sizeof(Word), threads), threads>>>(
      out.as<Word>(), in.as<const Word>(), in.size(0), in.size(1), words);
  CUDA_CHECK_LAUNCH();
}

}  // namespace

// A copy does not care what the bits mean, so it moves 16 bytes at a time where the rows allow it.
void swap_axes(Context&, Tensor out, Tensor in) {
  const auto aligned = [](const void* data) { return reinterpret_cast<uintptr_t>(data) % 16 == 0; };
  if (in.size(2) * size_of(in.type) % 16 == 0 && aligned(out.data) && aligned(in.data)) {
    return launch<float4>(out, in);
  }
  is_16_bit(in.type) ? launch<uint16_t>(out, in) : launch<float>(out, in);
}

}  // namespace pop::gpu
