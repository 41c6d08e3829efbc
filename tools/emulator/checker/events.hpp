// What the runtime tells the checker. "The thread" is running_block->current.
#pragma once

#include <cuda_emulator.h>
#include <cuda_runtime.h>

#include <string>

#include "tools/emulator/checker/knowledge.hpp"
#include "tools/emulator/runtime/streams.hpp"

namespace pop_emulator {

struct Region;
struct Thread;
enum class Fault;

namespace checker {

extern bool present;  // the program's kernels were compiled with the checker's hooks

// Of an address outside device memory: whether the thread has any business there.
bool may_touch_on_host(const void* address, size_t size);

// These do nothing if the checker is absent.
void allocated(Region& region);
void allocation_failed(size_t bytes);
void work_touches(const Span& span, bool writes, const char* name, Mark mark,
                  const Progress& after);
void host_wrote(const void* to, size_t bytes, const void* copied_from);
void time_was_read(bool events_are_over);
void illegal_launch(const Launch& launch, const std::string& why);
void bad_call(Fault fault, const std::string& what, const std::string& explanation,
              const Region* region);
void shared_declared();
void dynamic_shared_declared(const Variable& variable);  // by the running kernel, or for all

// Around every launch, if the checker is present.
void launch_begins(const Launch& launch, Mark mark, const Progress& after);
void gangs_go_unchecked();
void launch_is_withdrawn();  // before any thread did anything
void launch_ends(bool whole);

// While a checked gang runs.
void gang_begins(uint64_t number);
void gang_ends(uint64_t number);  // unless a fault stopped it
void block_resumes();
void thread_ends();
void thread_waits();  // before any other thread runs
void thread_is_stuck();
void thread_fails(Fault fault, const std::string& title, const std::string& what,
                  const std::string& explanation);
void deadlock();
void assertion_fails(const char* condition);
void spend(int nanoseconds);  // on an instruction that takes the emulator long: see budget.hpp
void tally(int64_t Counts::*count, int64_t amount);  // within a Call

void cannot_be_undone();  // the thread allocates, frees or launches: see rehearsal.hpp

void comes_to_barrier(const void* pc);
void barrier_opens();
void joins_collective(const char* name, const void* pc);
void warp_call_begins();
void warp_call_completes(const Thread& one, unsigned lanes);
uint64_t undefined_value(const Thread& thread, int source);  // of a lane that takes no part
void warp_call_returns(const Thread& thread);                // on that thread's own stack
void warps_sync(int threads);                                // the thread's warp, or its warpgroup
void release(Handoff& handoff, bool even_without_fence);
void acquire(const Handoff& handoff, const void* pc);
void fence(Scope scope, const void* pc);
void proxy_fence();

void atomic(AtomicOp op, Scope scope, const void* address, size_t size, const void* pc);
void atomic_load(Scope scope, const void* address, size_t size, const void* pc);
void atomic_store(Scope scope, const void* address, size_t size, const void* pc);
void mbarrier_access(const void* address, Touch touch, const void* pc);

// Within a Call: an access that the emulator is about to make for the thread, as its lane's part of
// a warp's request. With a ticket, it is part of that work in the background.
void access(const void* address, size_t size, Touch touch, Ticket work = 0);
// The same for one that belongs to no lane, such as a row of a TMA's box. It may be of any length.
void bulk_access(const void* address, size_t size, Touch touch, Ticket work = 0);
void expect_aligned(const void* address, size_t alignment);

Ticket background_begins(const Background& kind);
void background_ends(Ticket work, int first_thread, int threads);  // of the block, which waited
void background_ends_with(Ticket work, Handoff& handoff);

}  // namespace checker
}  // namespace pop_emulator
