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

  template <int Count>
  __device__ void add(const float (&scores)[Count], const P (&values)[Count]) {
    float overall = largest;
    for (const float score : scores) overall = fmaxf(overall, score);
    rescale(overall);
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      const float weight = __expf(scores[k] - largest);
      const auto value = values[k].floats();
      total += weight;
      for (int i = 0; i < P::size; ++i) out[i] += weight * value[i];
    }
  }

  // With the lanes of this warp that hold the same columns.
  __device__ void merge(int lanes) {
    float overall = largest;
#pragma unroll 1
    for (int d = lanes; d < 32; d *= 2) {
      overall = fmaxf(overall, __shfl_xor_sync(all_lanes, overall, d));
    }
    rescale(overall);
#pragma unroll 1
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
  // it in. The empty instruction tells it that the size may have changed.
  int size = d.head_size;
  asm volatile("" : "+r"(size));
  const int kv_start = (d.group == 1 ? head : static_cast<unsigned>(head) / d.group) * size;
  const int log_lanes = 32 - __clz(size / P::size - 1), lanes = 1 << log_lanes;
  const int column = (threadIdx.x & (lanes - 1)) * P::size;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;

  // A group takes neighbouring keys, so that on a short text whole warps have nothing to do.
  const int own_keys = ahead * (threadIdx.x >> log_lanes);
  const int warp_keys = ahead * (32 * warp >> log_lanes);
  const int block_keys = ahead * (decode_threads >> log_lanes);

  // Earlier tokens' keys and values are in the cache already, so their loads can start now.
  P keys[ahead] = {}, values[ahead] = {};
  const auto fetch = [&](int first) {
    if (first + warp_keys > d.position) return;
    const Element* row = d.cache_row(layer, first + own_keys) + (kv_start + column);
#pragma unroll
    for (int k = 0; k < ahead; ++k, row += 2 * d.kv_width) {
      const bool cached = column < size && first + own_keys + k < d.position;
      keys[k] = cached ? P::load(row) : P{};
      values[k] = cached ? P::load(row + d.kv_width) : P{};
    }
  };
  fetch(0);

  const Vectors vectors = d.vectors(layer);
  sync_workers();  // the step before may still be reading its input
  if (4 * 32 * warp < 3 * size) {
    const int first = 4 * threadIdx.x, third = (first >= size) + (first >= 2 * size);
    const int start =
        third == 0 ? head * size : d.heads * size + (third - 1) * d.kv_width + kv_start;
    const int within = first < 3 * size ? first - third * size : 0;
    const FreshFour own{first < 3 * size ? vectors.qkv + (start + within) : nullptr,
                        first < 3 * size ? third : 3, within};
    const Four four = receive(own);
    if (own.from) store_four(shared.fresh[third] + within, four);
  }
  sync_workers();
  const auto fresh = [&](int i) { return column < size ? P::load(shared.fresh[i] + column) : P{}; };

  const float scale = rsqrtf(size);
  RunningSoftmax<Element> softmax;
  for (int first = 0; first + warp_keys <= d.position; first += block_keys) {
    const auto query = fresh(0).floats();
    float scores[ahead] = {};
#pragma unroll
    for (int k = 0; k < ahead; ++k) {
      if (first + own_keys + k == d.position) keys[k] = fresh(1), values[k] = fresh(2);
      const auto key = keys[k].floats();
      for (int i = 0; i < P::size; ++i) scores[k] += query[i] * key[i];
    }
#pragma unroll 1
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      for (float& score : scores) score += __shfl_xor_sync(all_lanes, score, distance);
    }
    for (int k = 0; k < ahead; ++k) {
      scores[k] = first + own_keys + k <= d.position ? scores[k] * scale : -INFINITY;
    }
    softmax.add(scores, values);
    fetch(first + block_keys);
  }

  if (warp_keys <= d.position) softmax.merge(lanes);
  if (lane < lanes && column < size) {
    for (int i = 0; i < P::size; ++i) shared.out[warp][column + i] = softmax.out[i];
  }
  if (lane == 0) shared.largest[warp] = softmax.largest, shared.total[warp] = softmax.total;
  sync_workers();

  // A thread for each column. Lane w works out how much the result of warp w counts.
  if (32 * warp >= size) return;
  const float own_largest = lane < decode_warps ? shared.largest[lane] : -INFINITY;
  const float fade = __expf(own_largest - warp_max(own_largest));
  const float total = warp_sum(lane < decode_warps ? fade * shared.total[lane] : 0);
  const int at = min(static_cast<int>(threadIdx.x), size - 1);
  float sum = 0;
#pragma unroll
  for (int w = 0; w < decode_warps; ++w) {
    sum += __shfl_sync(all_lanes, fade, w) * shared.out[w][at];
  }
  send(vectors.attended + head * size + at, __fdividef(sum, total), at == 32 * warp + lane);
}

}  // namespace pop::fast
