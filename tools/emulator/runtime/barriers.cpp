// Barriers that count threads: a block's named ones, a cluster's and a grid's.
#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator {

uint64_t CountingBarrier::arrive(const Call& call, int threads, bool release) {
  if (is_scouting()) return phase_;
  if (arrived_ > 0 && threads != wanted_) {
    call.refuse(Fault::barrier, "a barrier whose threads disagree on their number",
                words("comes to ", name_, " as one of ", threads, " threads, and others as one of ",
                      wanted_),
                "All threads that use a barrier at one time must give the same count. Let each "
                "group of threads have a barrier number of its own.",
                cudaErrorIllegalInstruction);
  }
  if (call.block.checked) checker::release(handoff_, release);
  wanted_ = threads;
  ++arrived_;
  const uint64_t phase = phase_;
  open_if_full(call.block.gang);
  return phase;
}

void CountingBarrier::open_if_full(Gang& gang) {
  if (arrived_ == 0) return;
  needed_ = wanted_;
  for (int i = 0; i < slots_ && wanted_ == 0; ++i) {
    const Block& block = gang.block(first_slot_ + i);
    const bool missed = needs_every_block && block.live() == 0;
    needed_ += missed ? static_cast<int>(block.threads.size()) : block.live();
  }
  if (arrived_ < needed_) return;
  arrived_ = 0;
  ++phase_;
  handoff_.complete();
  wake_all(gang);
}

void CountingBarrier::wait_for_phase(const Call& call, uint64_t phase) {
  if (phase == phase_) wait(call);
  if (call.block.checked) checker::acquire(handoff_, call.pc());
}

Awaited::Trouble CountingBarrier::trouble() const {
  return {Fault::barrier, "a barrier that not all threads reach",
          words(name_, ", to which ", arrived_, " of ", needed_, " threads have come"),
          "It opens only when all of them have come. Is it inside an if that some go around, or "
          "is its count of threads too large?",
          2};
}

void arrive_at_named_barrier(int number, int threads, bool wait) {
  const Call call(POP_CALLER);
  if (number < 0 || number > 15 || threads % warpSize != 0) {
    call.refuse(Fault::barrier, "a barrier that does not exist",
                words("asks for barrier ", number, ", for ", threads, " threads"),
                "A block has barriers 0 to 15, and each counts whole warps of 32 threads.",
                cudaErrorIllegalInstruction);
  }
  // The hardware counts a warp as 32 threads, even if it is the last and has fewer.
  const bool all = threads == numbers_per_block(*call.block.launch);
  CountingBarrier& barrier = call.block.gang.meetings().named_barrier(call.block, number);
  const uint64_t phase = barrier.arrive(call, all ? 0 : threads, true);
  if (wait) trace(Deed::barrier);
  if (wait) barrier.wait_for_phase(call, phase);
}

void sync_grid() {
  const Call call(POP_CALLER);
  if (!is_cooperative_launch()) {
    call.refuse(Fault::illegal_launch, "a grid barrier without a cooperative launch",
                "waits for the whole grid",
                "An ordinary launch need not run all blocks at once, so they cannot wait for each "
                "other. Launch this kernel with cudaLaunchCooperativeKernel.",
                cudaErrorLaunchFailure);
  }
  trace(Deed::grid_barrier);
  CountingBarrier& barrier = call.block.gang.meetings().grid_barrier();
  barrier.wait_for_phase(call, barrier.arrive(call, 0, true));
}

void arrive_at_cluster_barrier(bool release) {
  const Call call(POP_CALLER);
  Meetings& meetings = call.block.gang.meetings();
  meetings.cluster_phases[call.thread.number] =
      meetings.cluster_barrier(call.block).arrive(call, 0, release);
}

void wait_at_cluster_barrier() {
  const Call call(POP_CALLER);
  Meetings& meetings = call.block.gang.meetings();
  const auto arrival = meetings.cluster_phases.extract(call.thread.number);
  if (!arrival) {
    call.refuse(Fault::barrier, "a wait at the cluster barrier without an arrival",
                "waits, and has not arrived", "Each thread arrives once, and then waits once.",
                cudaErrorLaunchTimeout);
  }
  trace(Deed::cluster_barrier);
  meetings.cluster_barrier(call.block).wait_for_phase(call, arrival.mapped());
}

}  // namespace pop_emulator
