// The frame of all three kernels, which use warp specialization: a block has `Groups` computing
// warpgroups and one producer.
//
// For each band the producer sends the members' own tiles, `OwnSlots` for each, and then the tiles
// of the longest walk. A warpgroup moves its own tiles to registers, and skips what is not for it.
#pragma once

#include "04_attention/fast/2_hopper/ring.cuh"
#include "04_attention/fast/2_hopper/schedule.cuh"

namespace pop::fast::flash {

// A warp's part in a band.
struct Task {
  Head head;
  int first_row;  // of its fragment
  int steps;      // of its walk
  int lead;       // slots to skip between its own and its first step
  Staging<64>& staging;
};

template <int Groups, int OwnSlots>
struct Block {
  static constexpr int warps = 4 * Groups, threads = (Groups + 1) * warpgroup_threads;

  struct Shared {
    Ring ring;
    Staging<64> staging[warps];
  };

  // send_own(producer, head, row) and send_step(producer, head, steps_left) fill slots.
  // compute(consumer, task) reads them.
  template <class Walk, class SendOwn, class SendStep, class Compute>
  __device__ __forceinline__ static void run(const Problem& problem, const Walk& walk,
                                             SendOwn send_own, SendStep send_step,
                                             Compute compute) {
    Shared& shared = aligned_shared<Shared>();
    if (threadIdx.x == 0) shared.ring.init(warps);
    __syncthreads();

    const int this_warp = warp_index(), group = this_warp / 4;
    if (group == Groups) {
      give_up_registers<producer_registers>();
      if (threadIdx.x != 32 * warps) return;
      Producer producer(shared.ring);
      for_each_band<Groups>(problem, walk, [&](const Band& band) {
#pragma unroll 1
        for (int member = 0; member < band.members; ++member) {
          send_own(producer, band.head, walk.own_row(band.first_rank + member));
        }
#pragma unroll 1
        for (int left = walk.steps(band.first_rank); left > 0; --left) {
          send_step(producer, band.head, left);
        }
      });
    } else {
      take_registers<consumer_registers>();
      Consumer consumer(shared.ring);
      for_each_band<Groups>(problem, walk, [&](const Band& band) {
        // Whoever had the longest walk of the first band gets the shortest of the second.
        const int member = band.second ? Groups - 1 - group : group;
        const int rank = band.first_rank + member, longest = walk.steps(band.first_rank);
        if (member >= band.members) return consumer.skip(OwnSlots * band.members + longest);
        const int steps = walk.steps(rank);
        consumer.skip(OwnSlots * member);
        compute(consumer, Task{band.head, walk.own_row(rank) + this_warp % 4 * fragment_rows, steps,
                               OwnSlots * (band.members - 1 - member) + longest - steps,
                               shared.staging[this_warp]});
      });
    }
  }

  // The kernel takes `arguments`, the problem and the walk.
  template <class Kernel, class Walk, class... Arguments>
  static void launch(const Context& context, Kernel kernel, const Problem& problem,
                     const Walk& walk, const Arguments&... arguments) {
    const unsigned jobs =
        blocks_for(problem.all_heads() * jobs_per_head<Groups>(walk.own_tiles), 1);
    const unsigned blocks = min(jobs, static_cast<unsigned>(context.properties().sm_count));
    constexpr int shared_bytes = shared_bytes_for<Shared>;
    allow_shared_bytes(kernel, shared_bytes);
    kernel<<<blocks, threads, shared_bytes>>>(arguments..., problem, walk);
    CUDA_CHECK_LAUNCH();
  }

 private:
  // All threads start with equal shares of the 65,536 registers, in multiples of 8.
  static constexpr int at_launch = 65536 / threads / 8 * 8,
                       producer_registers = Groups == 2 ? 24 : 32;
  static constexpr int consumer_registers =
      (at_launch * (Groups + 1) - producer_registers) / Groups / 8 * 8;
};

}  // namespace pop::fast::flash
