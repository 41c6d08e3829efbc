// How a persistent kernel divides an LSTM. Wh is too large for one SM, so a team of blocks holds
// it, each block the part that belongs to a few units. Sequences do not depend on each other, so
// there are as many teams as the GPU has room for, each with its own rows of the batch.
#pragma once

#include "common/gpu/cuda.cuh"

namespace pop::fast {

constexpr int team_threads = 256;  // in a block. Each gives 128 of its registers to weights.

// A block's part of one step's matmul: [rows, length] times [length, outputs]. The length is cut
// into slices for different threads, whose partial sums meet in shared memory.
struct Part {
  int rows, length, outputs, slices;
  int padded_slices;  // they are added up in whole rounds, so some more are kept at zero
  int vector_pitch;   // from one row to the next in shared memory, in pieces of 16 bytes

  // The partial sums are [slices, rows, outputs / 4] in float4, with rows padded against bank
  // conflicts.
  __host__ __device__ int partial_at(int slice, int row) const {
    return (slice * rows + row) * (outputs / 4 + 1);
  }
  __host__ __device__ int partial_pieces() const { return partial_at(padded_slices, 0); }
  __host__ __device__ int vector_pieces() const { return rows * vector_pitch; }
};

template <class Tile>
Part make_part(int rows, int length, int outputs, int round) {
  const int slices = (length + Tile::depth - 1) / Tile::depth;
  const int pieces = slices * Tile::depth * sizeof(typename Tile::Element) / 16;
  const int padded_slices = (slices + round - 1) / round * round;
  return {rows, length, outputs, slices, padded_slices, pieces + 4};  // 4: against bank conflicts
}

struct Job {  // of one launch
  int64_t steps;
  int batch, width;
  int units;      // that a block takes
  int first_row;  // of the batch, for the first team
  Part part;
};

// Besides its share of the matmul, a thread looks after one unit of one sequence for all steps.
// blockIdx.y is the team, and blockIdx.x the block within it.
struct Place {
  int first_row, rows, first_unit;  // the block's
  int row, unit;                    // the thread's, counted from those
  bool active;                      // whether there is such a unit and sequence
  int64_t at, first_gate;           // its index in [batch, width] and in [batch, 4 * width]

  __device__ explicit Place(const Job& job)
      : first_row(job.first_row + blockIdx.y * job.part.rows),
        rows(min(job.part.rows, job.batch - first_row)),
        first_unit(blockIdx.x * job.units),
        row(threadIdx.x / job.units),
        unit(threadIdx.x % job.units),
        active(row < rows && first_unit + unit < job.width),
        at(int64_t{first_row + row} * job.width + first_unit + unit),
        first_gate(int64_t{first_row + row} * 4 * job.width + first_unit + unit) {}
};

}  // namespace pop::fast
