// What every tensor-core kernel of attention is told, and its view of one head of one sequence.
#pragma once

#include "04_attention/fast/fragments/masks.cuh"

namespace pop::fast::flash {

struct Problem {
  AttentionSizes n;
  AttentionOptions options;
  float* saved;  // [batch, heads, queries]; may be null in forward

  // The hardware computes 2^x, so we keep scores in units of log 2: e^s = 2^(s log2 e).
  __device__ float scale_log2() const { return n.scale * log2_e; }
  int64_t all_heads() const { return int64_t{n.batch} * n.heads; }
};

struct Head {
  int index;  // among those of all sequences
  int sequence, head;

  __device__ Head(const Problem& problem, unsigned index)
      : index(index), sequence(index / problem.n.heads), head(index % problem.n.heads) {}

  // The head whose keys and values this one reads. Only those pay for the division.
  __device__ Head kv_head(const Problem& problem) const {
    Head shared = *this;
    shared.head = static_cast<unsigned>(head) / problem.n.group;
    return shared;
  }

  template <class Element>
  __device__ Rows<Element> rows(const Problem& problem, const Heads<Element>& x, int count) const {
    Element* const first = x.data + sequence * x.sequence_stride + head * x.head_stride;
    return {first, x.position_stride, count, problem.n.head_size};
  }
  __device__ float* saved(const Problem& problem) const {
    return problem.saved + int64_t{index} * problem.n.queries;
  }
  __device__ DropoutMask mask(const Problem& problem) const {
    return problem.options.dropout.mask(sequence, head);
  }
};

HOST_DEVICE inline int tiles_for(unsigned rows, unsigned per_tile) {
  return (rows + per_tile - 1) / per_tile;
}

}  // namespace pop::fast::flash
