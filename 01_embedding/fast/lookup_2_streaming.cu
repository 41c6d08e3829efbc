// Rung 2: keep the output from pushing the table out of the L2 cache. Common words are read again
// and again, while this kernel never looks at what it has written. A streaming store says so, and
// the cache gives up such lines first.
#include "01_embedding/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

// [region kernel]
__global__ void streaming_lookup_kernel(uint4* __restrict__ out, const uint4* __restrict__ table,
                                        const int* __restrict__ ids, int64_t tokens,
                                        int64_t pieces) {
  const int64_t token = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  if (token >= tokens) return;

  const uint4* from = table + ids[token] * pieces;
  uint4* to = out + token * pieces;
  for (int64_t i = threadIdx.x; i < pieces; i += 32) __stcs(&to[i], from[i]);
}
// [endregion]

}  // namespace

void lookup_streaming(Context&, Tensor out, Tensor table, Tensor ids) {
  const int64_t tokens = out.size(0), pieces = out.size(1) * size_of(out.type) / 16;
  const dim3 block(32, 8);
  streaming_lookup_kernel<<<blocks_for(tokens, block.y), block>>>(
      out.as<uint4>(), table.as<uint4>(), ids.ints(), tokens, pieces);
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::fast
