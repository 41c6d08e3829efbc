// cp.async. The bytes move at once, and the checker holds them to be in flight until the wait.
#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator {
namespace {

constexpr Background cp_async{
    "cp.async",
    "Commit the copies as a group, and wait for that group before the data is used or its source "
    "is changed. wait_group N leaves the newest N groups in flight.",
    "A wait covers only the copies of the thread that waits. Put __syncthreads() after it, before "
    "threads read what others copied.",
    false};

GroupsInFlight& copies_of(const Call& call) {
  return call.block.gang.meetings().copies[call.thread.number];
}

}  // namespace

void copy_async(void* shared, const void* global, int bytes, int read) {
  const Call call(POP_CALLER);
  if (!is_shared(shared) || (read > 0 && is_shared(global)) || read < 0 || read > bytes) {
    call.refuse(Fault::wrong_space, "a cp.async with the wrong operands",
                words("copies ", read, " of ", bytes, " bytes"),
                "It copies from global to shared memory, and the destination comes first. It may "
                "read fewer bytes than it writes, but not more.",
                cudaErrorIllegalAddress);
  }
  if (call.block.checked) {
    Ticket& group = copies_of(call).open;
    if (!group) group = checker::background_begins(cp_async);
    checker::expect_aligned(shared, bytes);
    if (read > 0) checker::expect_aligned(global, bytes);
    if (read > 0) checker::access(global, read, Touch::read, group);
    checker::access(shared, bytes, Touch::write, group);
    checker::tally(&Counts::cp_async_bytes, read);
  }
  if (read > 0) trace(Deed::copy_load, global, bytes);
  trace(Deed::copy_store, shared, bytes);
  if (read > 0) memcpy(shared, global, read);
  memset(static_cast<char*>(shared) + read, 0, bytes - read);
}

void commit_copies() {
  const Call call(POP_CALLER);
  trace(Deed::commit_copies);
  if (call.block.checked) copies_of(call).commit();
}

void wait_for_copies(int pending_groups) {
  const Call call(POP_CALLER);
  trace(Deed::await_copies, nullptr, pending_groups);
  if (call.block.checked) copies_of(call).wait(pending_groups, call.thread.id, 1);
}

void hand_copies_to(void* address, bool counts_as_arrival) {
  const Call call(POP_CALLER);
  Mbarrier& barrier = mbarrier_at(call, address);
  GroupsInFlight& copies = copies_of(call);
  for (const Ticket group : copies.committed) barrier.carry(group);
  barrier.carry(std::exchange(copies.open, 0));
  if (!counts_as_arrival) barrier.add_arrival();
  barrier.arrive(call, 1, false, false);
}

}  // namespace pop_emulator
