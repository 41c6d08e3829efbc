// The last row is vocabulary - 1, and an id can also be negative. On a GPU neither read would have
// been stopped: the memory beside the table belongs to the same program.
#include "common/context.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::exercise {

__global__ void careful_lookup_kernel(float* out,          // [tokens, width]
                                      const float* table,  // [vocabulary, width]
                                      const int* ids,      // [tokens]
                                      int64_t tokens, int64_t vocabulary, int64_t width) {
  const int64_t token = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  if (token >= tokens) return;

  const int id = ids[token];
  const int64_t row = id < 0 || id >= vocabulary ? 0 : id;
  for (int64_t i = threadIdx.x; i < width; i += 32) out[token * width + i] = table[row * width + i];
}

void careful_lookup(Context&, Tensor out, Tensor table, Tensor ids) {
  const dim3 block(32, 8);
  careful_lookup_kernel<<<blocks_for(ids.count(), block.y), block>>>(
      out.floats(), table.floats(), ids.ints(), ids.count(), table.size(0), table.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::exercise
