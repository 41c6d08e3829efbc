// One block of a team: its weights in registers, and the shared memory that its threads work in.
// The persistent rungs differ in two things, which are this class's parameters.
//
// A Tile is what a thread does with its weights:
//   Element, depth                           their type; how many terms of a dot product it covers
//   round                                    how many slices a thread adds up at a time, forward
//   Tile(part, weight)                       loads weight(output, k) into registers
//   multiply(part, partials, vectors, rows)  writes its partial sums for each row
//
// An Exchange is how a step's results reach the other blocks:
//   Exchange(part, me, shared)               gets Exchange::pieces(part) of shared memory
//   send(to, k, value)                       stores term k of the thread's row, for the whole team
//   receive(from)                            waits for all rows, and returns them in shared memory
#pragma once

#include "02_lstm_cell/fast/lstm/part.cuh"

namespace pop::fast {

template <class Tile, class Exchange>
class TeamBlock {
 public:
  using Element = typename Tile::Element;

  static int shared_bytes(const Part& part) {
    return 16 * (part.partial_pieces() + Exchange::pieces(part));
  }

  template <class Weight>
  __device__ TeamBlock(const Part& part, const Place& me, const Weight& weight)
      : exchange(part, me, cleared(part)), part_(part), me_(me), tile_(part, weight) {}

  // [region multiply]
  // Receives the team's vectors [rows, length], and multiplies them by this block's weights.
  template <int InFlight>
  __device__ void multiply(const Element* vectors) {
    tile_.multiply(part_, partials(), exchange.template receive<InFlight>(vectors), me_.rows);
    __syncthreads();
  }

  // Adds up the slices of the thread's own Sum (a float, or four), always in the same order. A
  // round has no branch in it, so that its loads overlap.
  template <class Sum, int Round>
  __device__ Sum total() const {
    const Sum* next = reinterpret_cast<const Sum*>(partials() + part_.partial_at(0, me_.row));
    const int pitch = part_.partial_at(1, 0) * static_cast<int>(sizeof(float4) / sizeof(Sum));
    Sum sum = {};
#pragma unroll 1
    for (int first = 0; first < part_.slices; first += Round, next += Round * pitch) {
      Sum parts[Round];
#pragma unroll
      for (int i = 0; i < Round; ++i) parts[i] = next[i * pitch + me_.unit];
#pragma unroll
      for (int i = 0; i < Round; i += 2) parts[i] += parts[i + 1], sum += parts[i];
    }
    return sum;
  }
  // [endregion]

  Exchange exchange;

 private:
  __device__ static float4* partials() {
    extern __shared__ float4 shared[];
    return shared;
  }

  // The last slice may reach past the end of a vector, and the last round past the last slice.
  // Both must find zeros there. Returns the exchange's share of the memory.
  __device__ static uint4* cleared(const Part& part) {
    const int pieces = part.partial_pieces() + Exchange::pieces(part);
    for (int i = threadIdx.x; i < pieces; i += team_threads) partials()[i] = {};
    __syncthreads();
    return reinterpret_cast<uint4*>(partials() + part.partial_pieces());
  }

  Part part_;
  Place me_;
  Tile tile_;
};

}  // namespace pop::fast
