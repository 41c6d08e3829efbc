#include "common/gpu/cuda.cuh"
#include "common/gpu/elements.hpp"
#include "llm/int8/operations.hpp"

namespace pop::gpu {
namespace {

// One block per token. A row's quads lie apart, so these loads are not coalesced: the layout is
// made for the head, which reads the whole table where this reads one row.
__global__ void int8_lookup_kernel(void* out,  // [tokens, width]
                                   Type type,
                                   const Int8Tile* table,  // [bands, groups]
                                   const int* ids, int width, int64_t groups) {
  const int64_t token = blockIdx.x;
  const Int8Tile* band = table + ids[token] / band_rows * groups;
  const int row = ids[token] % band_rows;
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    const Int8Tile& tile = band[i / group_size];
    store_float(out, token * width + i, type, tile.value(row, i % group_size) * tile.scale(row));
  }
}

}  // namespace

void int8_lookup(Context&, Tensor out, Tensor table, Tensor ids) {
  int8_lookup_kernel<<<blocks_for(out.size(0), 1), 128>>>(out.data, out.type, table.as<Int8Tile>(),
                                                          ids.ints(), out.size(1), table.size(1));
  CUDA_CHECK_LAUNCH();
}

}  // namespace pop::gpu
