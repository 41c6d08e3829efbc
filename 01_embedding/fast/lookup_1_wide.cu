// Rung 1: move 16 bytes with each instruction. A lookup only copies, so it need not know what the
// bytes mean, and the same kernel serves every type of float.
#include "01_embedding/versions.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::fast {
namespace {

// [region kernel]
// One warp per token, as in the plain kernel. A row is `pieces` pieces long.
template <class Piece>
__global__ void wide_lookup_kernel(Piece* __restrict__ out, const Piece* __restrict__ table,
                                   const int* __restrict__ ids, int64_t tokens, int64_t pieces) {
  const int64_t token = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  if (token >= tokens) return;

  const Piece* from = table + ids[token] * pieces;
  Piece* to = out + token * pieces;
  for (int64_t i = threadIdx.x; i < pieces; i += 32) to[i] = from[i];
}
// [endregion]

template <class Piece>
bool launch_if_aligned(Tensor out, Tensor table, Tensor ids) {
  constexpr int64_t bytes = sizeof(Piece);
  if (!rows_aligned(out, bytes) || !rows_aligned(table, bytes)) return false;
  const int64_t tokens = out.size(0), pieces = out.size(1) * size_of(out.type) / bytes;
  const dim3 block(32, 8);
  wide_lookup_kernel<<<blocks_for(tokens, block.y), block>>>(out.as<Piece>(), table.as<Piece>(),
                                                             ids.ints(), tokens, pieces);
  CUDA_CHECK_LAUNCH();
  return true;
}

}  // namespace

void lookup_wide(Context&, Tensor out, Tensor table, Tensor ids) {
  if (launch_if_aligned<uint4>(out, table, ids)) return;
  if (launch_if_aligned<uint32_t>(out, table, ids)) return;
  launch_if_aligned<uint16_t>(out, table, ids);
}

}  // namespace pop::fast
