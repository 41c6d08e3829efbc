#include "04_attention/fast/padding.hpp"
#include "04_attention/fast/padding_head.hpp"
#include "common/gpu/cuda.cuh"

namespace pop::gpu {
namespace {

struct WholeBlock {
  int rank, size;
  __device__ bool any(bool yes) const { return __syncthreads_or(yes); }
};

// One block per head of a sequence. It nearly always reads a row or two, and leaves.
template <class Head>
__global__ void mend_kernel(Head head) {
  head.map = blockIdx.x;
  head.mend(WholeBlock{static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x)});
}

template <class Head>
void launch(const Head& head) {
  mend_kernel<Head><<<blocks_for(int64_t{head.n.batch} * head.n.heads, 1), 64>>>(head);
  CUDA_CHECK_LAUNCH();
}

}  // namespace

void mend_outputs(Context&, Tensor out, Tensor, const Qkv& qkv, const AttentionOptions& options) {
  with_element(out.type,
               [&](auto element) { launch(MendedOutputs<decltype(element)>(out, qkv, options)); });
}

void mend_gradients(Context&, const Qkv& d_qkv, Tensor d_out, Tensor out, Tensor saved,
                    const Qkv& qkv, const AttentionOptions& options) {
  with_element(out.type, [&](auto element) {
    launch(MendedGradients<decltype(element)>(d_qkv, d_out, out, saved, qkv, options));
  });
}

}  // namespace pop::gpu
