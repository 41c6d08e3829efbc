// One head's attention for the new token.
#pragma once

#include "05_gpt_mini/fast/decode/input.cuh"

namespace pop::fast {

// A softmax over some of the keys, and a lane's columns of the weighted sum of their values.
template <class Element>
struct RunningSoftmax {
  using P = Packed128<Element>;
  float largest = -1e30f, total = 0, out[P::size] = {};

  __device__ void rescale(float new_largest) {
    const float fade = __expf(largest - new_largest);
    total *= fade;
    for (float& sum : out) sum *= fade;
    largest = new_largest;
  }

  __device__ void add(float score, const typename P::Floats& value) {
    rescale(fmaxf(largest, score));
    const float weight = __expf(score - largest);
    total += weight;
    for (int i = 0; i < P::size; ++i) out[i] += weight * value[i];
  }

  // With the lanes of this warp that hold the same columns.
  __device__ void merge(int lanes) {
    float overall = largest;
    for (int d = lanes; d < 32; d *= 2) {
      overall = fmaxf(overall, __shfl_xor_sync(all_lanes, overall, d));
    }
    rescale(overall);
    for (int d = lanes; d < 32; d *= 2) {
      total += __shfl_xor_sync(all_lanes, total, d);
      for (float& sum : out) sum += __shfl_xor_sync(all_lanes, sum, d);
    }
  }
};

// Four numbers of the new token's query, key or value, as one thread fetches them.
struct FreshFour {
  const float* from;  // null for a thread that has none
  int third;          // 0 in the query, 1 in the key, 2 in the value
  int column;         // within the head

  __device__ Four wait() const { return from ? wait_for_four(from) : Four{}; }
};

// One block per head. A group of lanes holds one key and its value, a pack to a lane, and keeps a
// running softmax over the keys that fall to it. Then the groups' results are merged.
// Whole warps call receive(FreshFour), which returns the numbers as attention is to see them.
template <class Element, class Receive>
__device__ void attend(const Decode<Element>& d, int layer, int head, Receive receive) {
  using P = Packed128<Element>;
  constexpr int ahead = 3;
  struct Shared {
    Element fresh[3][most_decode_head_bytes / sizeof(Element)];  // the new query, key and value
    float out[decode_warps][most_decode_head_bytes / sizeof(Element)];
    float largest[decode_warps], total[decode_warps];
  }& shared = *static_cast<Shared*>(shared_room());
  static_assert(sizeof(Shared) <= most_decode_inputs * sizeof(float));

  // The compiler would work out what follows once for all layers, and run out of registers to keep
  // it in. The empty instruction tells it that these two may have changed.
  int size = d.head_size, heads_in_group = d.group;
  asm volatile("" : "+r"(size), "+r"(heads_in_group));
  const int kv_start = head / heads_in_group * size;
  const int lanes = 1 << (32 - __clz(size / P::size - 1));  // the next power of two
  const int column = threadIdx.x % lanes * P::size;
  const int group = threadIdx.x / lanes, groups = decode_threads / lanes;

  // Earlier tokens' keys and values are in the cache already, so their loads can start now.
  P keys[ahead], values[ahead];
  const auto fetch = [&](int first) {
#pragma unroll
    for (int k = 0; k < ahead; ++k) {
      const int key = first + k * groups + group;
      const bool cached = column < size && key < d.position;
      const Element* row = d.cache_row(layer, key) + kv_start + column;
      keys[k] = cached ? P::load(row) : P{};
      values[k] = cached ? P::load(row + d.kv_width) : P{};
    }
  };
  fetch(0);

  const Vectors vectors = d.vectors(layer);
  const int third = 4 * threadIdx.x / size, first_column = 4 * threadIdx.x % size;
  const int start = third == 0 ? head * size : d.heads * size + (third - 1) * d.kv_width + kv_start;
  const FreshFour own{third < 3 ? vectors.qkv + start + first_column : nullptr, third,
                      first_column};
  __syncthreads();  // the step before may still be reading its input
  if (static_cast<int>(threadIdx.x / 32) * 32 * 4 < 3 * size) {
    const Four four = receive(own);
    if (own.from) store_four(shared.fresh[third] + first_column, four);
  }
  __syncthreads();
  const auto fresh = [&](int i) { return column < size ? P::load(shared.fresh[i] + column) : P{}; };

  const auto query = fresh(0).floats();
  RunningSoftmax<Element> softmax;
  for (int first = 0; first <= d.position; first += ahead * groups) {
#pragma unroll
    for (int k = 0; k < ahead; ++k) {
      if (first + k * groups > d.position) continue;
      const int key = first + k * groups + group;
      if (key == d.position) keys[k] = fresh(1), values[k] = fresh(2);
      const auto key_values = keys[k].floats();
      float score = 0;
      for (int i = 0; i < P::size; ++i) score += query[i] * key_values[i];
      score = warp_sum(score, lanes);
      if (key <= d.position) softmax.add(score * rsqrtf(size), values[k].floats());
    }
    if (first + ahead * groups <= d.position) fetch(first + ahead * groups);
  }

  softmax.merge(lanes);
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  if (lane < lanes && column < size) {
    for (int i = 0; i < P::size; ++i) shared.out[warp][column + i] = softmax.out[i];
  }
  if (lane == 0) shared.largest[warp] = softmax.largest, shared.total[warp] = softmax.total;
  __syncthreads();

  if (threadIdx.x >= static_cast<unsigned>(size)) return;
  float largest = -INFINITY, total = 0, sum = 0;
  for (const float each : shared.largest) largest = fmaxf(largest, each);
  for (int w = 0; w < decode_warps; ++w) {
    const float fade = __expf(shared.largest[w] - largest);
    total += fade * shared.total[w];
    sum += fade * shared.out[w][threadIdx.x];
  }
  send(vectors.attended + head * size + threadIdx.x, sum / total, true);
}

}  // namespace pop::fast
