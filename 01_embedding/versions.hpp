// The versions of this stage's operations, by name. versions.cpp puts them in tables.
#pragma once

#include "01_embedding/embedding.hpp"
#include "01_embedding/negative_sampling.hpp"

namespace pop {

namespace cpu {
Lookup lookup;
ScatterAdd scatter_add;
NegativeSampling negative_sampling;
}  // namespace cpu

namespace gpu {
Lookup lookup;
ScatterAdd scatter_add, scatter_add_with_race;
NegativeSampling negative_sampling;
void lookup_in_blocks_of(int threads, Tensor out, Tensor table, Tensor ids);  // a multiple of 32
}  // namespace gpu

// On the GPU these also take a 16-bit table for a lookup, and 16-bit rows.
namespace fast {
Lookup lookup_cpu, lookup_thread_per_token, lookup_wide, lookup_streaming;
ScatterAdd scatter_add_cpu, scatter_add_sorted, scatter_add_chunked;
NegativeSampling negative_sampling_cpu;

// Whether every row of a dense matrix starts at a multiple of `bytes`, as a wide access needs.
inline bool rows_aligned(Tensor matrix, int64_t bytes) {
  return reinterpret_cast<uintptr_t>(matrix.data) % bytes == 0 &&
         matrix.size(1) * size_of(matrix.type) % bytes == 0;
}
}  // namespace fast

}  // namespace pop
