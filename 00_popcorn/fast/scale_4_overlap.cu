// Rung 4: the corn goes in pieces, so that one piece travels out while another travels back.
#include <algorithm>

#include "00_popcorn/round_trip.hpp"
#include "00_popcorn/versions.hpp"
#include "common/buffer.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

struct Streams {
  static constexpr int count = 3;  // one copying in, one computing, one copying out
  cudaStream_t all[count] = {};

  Streams() {
    for (cudaStream_t& stream : all) CUDA_CHECK(cudaStreamCreate(&stream));
  }
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;
  ~Streams() {
    for (cudaStream_t stream : all) cudaStreamDestroy(stream);
  }
};

__global__ void scale_piece_kernel(float* corn, int64_t n, float factor) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < n) corn[i] *= factor;
}

}  // namespace

// [region pieces]
// Work in one stream runs in order. Work in different streams may run at the same time.
void scale_overlapped(Context& context, Tensor corn, float factor) {
  constexpr int pieces = 32, threads = 256;
  const Streams& streams = context.state<Streams>();
  const Scratch pan(context, corn.shape);
  context.synchronize();  // earlier work, in another stream, may still be using that memory

  const int64_t piece = (corn.count() / pieces / threads + 1) * threads;
  for (int64_t first = 0; first < corn.count(); first += piece) {
    cudaStream_t stream = streams.all[first / piece % Streams::count];
    const int64_t n = std::min(piece, corn.count() - first);
    float *host = corn.floats() + first, *device = pan.floats() + first;
    CUDA_CHECK(cudaMemcpyAsync(device, host, n * sizeof(float), cudaMemcpyHostToDevice, stream));
    scale_piece_kernel<<<blocks_for(n, threads), threads, 0, stream>>>(device, n, factor);
    CUDA_CHECK_LAUNCH();
    CUDA_CHECK(cudaMemcpyAsync(host, device, n * sizeof(float), cudaMemcpyDeviceToHost, stream));
  }
  context.synchronize();
}
// [endregion]

}  // namespace pop::fast
