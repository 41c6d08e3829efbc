// The meetings and copies of cooperative groups and libcu++ that no single instruction stands for.
#include <emulator/groups/support.h>

#include <algorithm>

#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator {
namespace {

constexpr Background memcpy_async_work{
    "memcpy_async",
    "The call only starts the copy. Before the data is used or its source is changed, wait for it: "
    "with cg::wait(group), with a wait at its barrier, or with the pipeline's producer_commit() "
    "and consumer_wait().",
    "Each thread copies a part, and a thread's own pipeline waits only for that part. Let the "
    "group sync after the wait, before threads read what others copied.",
    false};

CountingBarrier& barrier_of_tile(const Call& call, int threads) {
  const int first = threads ? call.thread.id / threads * threads : 0;
  return call.block.gang.meetings().tile_barrier(call.block, first, threads);
}

bool is_on_stack_of(const Thread& thread, const volatile void* address) {
  const uintptr_t offset =
      reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(thread.stack);
  return offset < Fiber::stack_bytes;
}

}  // namespace

uint64_t arrive_in_tile(int threads) {
  const Call call(POP_CALLER);
  return barrier_of_tile(call, threads).arrive(call, threads, true);
}

void wait_in_tile(int threads, uint64_t phase) {
  const Call call(POP_CALLER);
  barrier_of_tile(call, threads).wait_for_phase(call, phase);
}

void shuffle_in_tile(void* result, const void* mine, size_t bytes, int threads, int source) {
  const Call call(POP_CALLER);
  static thread_local std::vector<const void*> offered(most_threads_at_once);
  CountingBarrier& barrier = barrier_of_tile(call, threads);
  offered[call.thread.number] = mine;
  barrier.wait_for_phase(call, barrier.arrive(call, threads, false));
  memcpy(result, offered[call.thread.number - call.thread.id % threads + source], bytes);
  barrier.wait_for_phase(call, barrier.arrive(call, threads, false));
}

void rank_in_block(uint64_t* keys, int count, int threads) {
  const Call call(POP_CALLER);
  static thread_local std::vector<uint64_t*> offered(most_threads_at_once);
  CountingBarrier& barrier = barrier_of_tile(call, 0);
  offered[call.thread.number] = keys;
  barrier.wait_for_phase(call, barrier.arrive(call, 0, false));
  if (call.thread.id == 0) {
    const auto key = [&](int n) -> uint64_t& {
      return offered[call.thread.number + n / count][n % count];
    };
    std::vector<std::pair<uint64_t, int>> order;
    for (int n = 0; n < threads * count; ++n) order.emplace_back(key(n), n);
    std::sort(order.begin(), order.end());
    for (size_t place = 0; place < order.size(); ++place) key(order[place].second) = place;
  }
  barrier.wait_for_phase(call, barrier.arrive(call, 0, false));
}

uint64_t arrive_in_grid() {
  const Call call(POP_CALLER);
  if (!call.block.launch->cooperative) sync_grid();  // which refuses
  return call.block.gang.meetings().grid_barrier().arrive(call, 0, true);
}

void wait_in_grid(uint64_t phase) {
  const Call call(POP_CALLER);
  call.block.gang.meetings().grid_barrier().wait_for_phase(call, phase);
}

// The threads take turns, with the widest pieces that the addresses and the size allow.
void copy_share_async(void* to, const void* from, size_t bytes, size_t alignment, size_t rank,
                      size_t threads) {
  const Call call(POP_CALLER);
  const uintptr_t all_bits =
      reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from) | bytes | 16;
  const size_t piece = all_bits & -all_bits;
  if (bytes > 0 && piece < std::min<size_t>(alignment, 16)) {
    call.refuse(Fault::misaligned, "a memcpy_async that breaks its promise of alignment",
                words("copies ", bytes, " bytes with aligned_size_t<", alignment, ">"),
                words("Both addresses and the size must then be multiples of ", alignment,
                      ". Here, ", piece, " is the most that divides all three."),
                cudaErrorMisalignedAddress);
  }
  for (size_t at = rank * piece; at < bytes; at += threads * piece) {
    char* const target = static_cast<char*>(to) + at;
    const char* const source = static_cast<const char*>(from) + at;
    if (call.block.checked) {
      Ticket& group = call.block.gang.meetings().copies[call.thread.number].open;
      if (!group) group = checker::background_begins(memcpy_async_work);
      if (is_kernel_access(source)) checker::access(source, piece, Touch::read, group);
      if (is_kernel_access(target)) checker::access(target, piece, Touch::write, group);
    }
    trace(Deed::copy_load, source, piece);
    trace(Deed::copy_store, target, piece);
    memcpy(target, source, piece);
  }
}

bool is_kernel_access(const volatile void* address) {
  return running_block && !is_on_stack_of(*running_block->current, address);
}

void misuse(const char* title, const char* what, const char* explanation) {
  const Call call(POP_CALLER);
  call.refuse(Fault::collective, title, what, explanation, cudaErrorLaunchFailure);
}

}  // namespace pop_emulator
