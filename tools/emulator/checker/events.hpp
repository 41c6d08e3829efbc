// What the runtime tells the checker. "The thread" is running_block->current.
#pragma once

#include <cuda_runtime.h>

#include <string>

namespace pop_emulator {

struct Region;
struct Thread;
enum class Fault;

namespace checker {

extern bool present;  // the program's kernels were compiled with the checker's hooks

// These do nothing if the checker is absent.
void allocated(Region& region);
void host_wrote(const void* to, size_t bytes, const void* copied_from);
void host_waited();  // for the device
void time_was_read();
void illegal_launch(const Launch& launch, const std::string& why);
void bad_call(Fault fault, const std::string& what, const std::string& explanation,
              const Region* region);
void dynamic_shared_declared(const Variable& variable);  // by the running kernel, or for all

// Around every launch, if the checker is present.
void launch_begins(const Launch& launch);
void launch_ends(bool whole);

// During a checked launch.
void block_begins(uint64_t number);
void block_ends(uint64_t number);  // unless a fault stopped it
void thread_ends();
void settle_write();  // before any other thread runs
void barrier_opens();
void warp_call_begins();
void warp_call_completes(const Thread& one, unsigned lanes);
uint64_t undefined_value(const Thread& thread, int source);  // of a lane that takes no part
void warp_call_returns(const Thread& thread);                // on that thread's own stack
void deadlock();
void fence(Scope scope, const void* pc);
void atomic(AtomicOp op, Scope scope, const void* address, size_t size, const void* pc);
void assertion_fails(const char* condition);

}  // namespace checker
}  // namespace pop_emulator
