// The backward pass between its matmuls. With m for dropout's factor and c = 1 / sqrt(head size):
//
//   p[i][j]   = exp(c q[i] . k[j] - saved[i])
//   d_p[i][j] = m[i][j] * d_out[i] . v[j]
//   mean[i]   = d_out[i] . out[i]
//   d_s[i][j] = p[i][j] * (d_p[i][j] - mean[i])
//
//   d_q[i] = c sum over j of d_s[i][j] * k[j]
//   d_k[j] = c sum over i of d_s[i][j] * q[i]
//   d_v[j] =   sum over i of p[i][j] * m[i][j] * d_out[i]
//
// One kernel sums over keys and another over queries, and both work out p and d_p. That makes
// seven matmuls where five would do. In return every sum stays in one warp's registers: there
// are no atomics, no fp32 copy of d_q in memory, and the same bits in every run.
#pragma once

#include "04_attention/fast/fragments/problem.cuh"

namespace pop::fast::flash {

// What the first kernel leaves for the second about a fragment of queries. There they are columns,
// so the four that a lane needs lie side by side.
struct alignas(16) Notes {
  float log_sum[4][4], mean[4][4];
};

// Each head has notes for a whole number of tiles of 64 queries.
HOST_DEVICE inline int notes_per_head(int queries) { return tiles_for(queries, 64) * 4; }
inline Shape notes_shape(const Problem& problem) {  // as floats
  return {problem.all_heads(), notes_per_head(problem.n.queries), sizeof(Notes) / sizeof(float)};
}

// The same two numbers for the two rows of a lane.
struct QueryRows {
  float log_sum[2];  // in units of log 2; infinite past the last query, which makes p zero
  float mean[2];

  __device__ QueryRows(const Problem& problem, const Head& head, int first_query) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int query = first_query + row_of(half);
      log_sum[half] = query < problem.n.queries ? head.saved(problem)[query] * log2_e : INFINITY;
    }
  }

  template <int HeadSize, class Element>
  __device__ void find_mean(const Operand<HeadSize, Element>& d_out,
                            const Operand<HeadSize, Element>& out) {
    float sum[2] = {0, 0};
    each_pair<HeadSize>([&](int block, int half) {
      const float2 a = unpack_pair<Element>(d_out.pair[block][half]);
      const float2 b = unpack_pair<Element>(out.pair[block][half]);
      sum[half] = fmaf(a.x, b.x, fmaf(a.y, b.y, sum[half]));
    });
    mean[0] = quad_sum(sum[0]);
    mean[1] = quad_sum(sum[1]);
  }

  __device__ void write(Notes* notes, const Problem& problem, const Head& head,
                        int first_query) const {
    const int fragments = notes_per_head(problem.n.queries), fragment = first_query / fragment_rows;
    if (lane() % 4 != 0 || fragment >= fragments) return;
    Notes& mine = notes[int64_t{head.index} * fragments + fragment];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      mine.log_sum[row_of(0) / 2][2 * half + row_of(0) % 2] = log_sum[half];
      mine.mean[row_of(0) / 2][2 * half + row_of(0) % 2] = mean[half];
    }
  }

  __device__ float2 log_sums(int, int half) const { return {log_sum[half], log_sum[half]}; }
  __device__ float2 means(int, int half) const { return {mean[half], mean[half]}; }
};

// And for the columns of a lane, from a tile's notes in shared memory.
struct QueryColumns {
  const Notes* notes;

  __device__ float2 log_sums(int block, int) const { return of(notes[block / 2].log_sum, block); }
  __device__ float2 means(int block, int) const { return of(notes[block / 2].mean, block); }

  __device__ static float2 of(const float (&numbers)[4][4], int block) {
    const float4 four = reinterpret_cast<const float4&>(numbers[lane() % 4]);
    return block % 2 ? float2{four.z, four.w} : float2{four.x, four.y};
  }
};

// Turns q . k into p, in place. `queries` is either of the two types above.
template <int Columns, class Queries>
__device__ inline void to_probabilities(Fragment<Columns>& scores, const Queries& queries,
                                        float scale_log2) {
  each_pair<Columns>([&](int block, int half) {
    const float2 log_sum = queries.log_sums(block, half);
    float2& x = scores.pair[block][half];
    x = {fast_exp2(fmaf(x.x, scale_log2, -log_sum.x)),
         fast_exp2(fmaf(x.y, scale_log2, -log_sum.y))};
  });
}

template <class Element = bf16, int Columns, class Queries>
__device__ inline Operand<Columns, Element> score_gradient(const Fragment<Columns>& p,
                                                           const Fragment<Columns>& d_p,
                                                           const Queries& queries) {
  Operand<Columns, Element> d_s;
  each_pair<Columns>([&](int block, int half) {
    const float2 mean = queries.means(block, half);
    const float2 x = p.pair[block][half], d = d_p.pair[block][half];
    d_s.pair[block][half] = pack_pair<Element>(x.x * (d.x - mean.x), x.y * (d.y - mean.y));
  });
  return d_s;
}

}  // namespace pop::fast::flash
