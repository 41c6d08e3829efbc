// What threads do together beyond __syncthreads() and a warp's shuffles, and what goes on behind
// their backs. Cooperative groups, libcu++ and inline PTX are all built on these. A finding names
// the caller's line, so call them from functions that are always inlined.
#pragma once

#include "atomics.h"
#include "vectors.h"

namespace pop_emulator {

// One of a block's 16 barriers, for `threads` of its threads, or for all if that is 0.
void arrive_at_named_barrier(int number, int threads, bool wait);

// Only in a cooperative launch do all blocks of a grid run at once.
void sync_grid();
bool is_cooperative_launch();

dim3 cluster_size();  // in blocks
int rank_in_cluster();
void arrive_at_cluster_barrier(bool release);  // if not, only a fence orders earlier accesses
void wait_at_cluster_barrier();

// PTX addresses shared memory with 32 bits, of which the top 8 are the block's rank in its cluster.
uint32_t shared_address(const void* pointer);
void* shared_pointer(uint32_t address, bool in_any_block = false);
void* shared_in_block(const void* pointer, int rank);  // the same place in another block
int owner_of_shared(const void* pointer);              // its block's rank
bool is_shared(const void* pointer);

// An mbarrier is 8 bytes of shared memory. A phase is over when all arrivals and all expected bytes
// have come. arrive returns the number of the phase that it belongs to, from 0.
void mbarrier_init(void* barrier, int arrivals);
void mbarrier_invalidate(void* barrier);
uint64_t mbarrier_arrive(void* barrier, int arrivals = 1, bool drop_out = false);
void mbarrier_expect(void* barrier, int bytes);
bool mbarrier_test(void* barrier, int parity);      // is the phase of this parity over?
bool mbarrier_try_wait(void* barrier, int parity);  // gives up only if no other thread can run

// cp.async: copies `read` bytes to shared memory, and zeros up to `bytes`. They count as landed
// only after a wait for their group, or for a phase of the mbarrier that they were handed to.
void copy_async(void* shared, const void* global, int bytes, int read);
void commit_copies();
void wait_for_copies(int pending_groups);
void hand_copies_to(void* barrier, bool counts_as_arrival);

// Loads and stores that other threads may race with, as ld.relaxed and st.relaxed. A fence before
// the store makes it a release.
void atomic_load(void* value, const void* address, size_t bytes, Scope scope);
void atomic_store(void* address, const void* value, size_t bytes, Scope scope);

}  // namespace pop_emulator

POP_INLINE size_t __cvta_generic_to_shared(const void* pointer) {
  return pop_emulator::shared_address(pointer);
}
POP_INLINE void* __cvta_shared_to_generic(size_t address) {
  return pop_emulator::shared_pointer(static_cast<uint32_t>(address), true);
}
POP_INLINE unsigned __isShared(const void* pointer) { return pop_emulator::is_shared(pointer); }
