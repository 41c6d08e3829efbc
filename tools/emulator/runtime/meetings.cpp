#include "tools/emulator/runtime/meetings.hpp"

#include <algorithm>

#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator {

bool Awaited::wait(const Call& call, bool may_give_up) {
  if (is_scouting()) return true;
  Thread& thread = call.thread;
  thread.waits_at = call.pc();
  thread.awaited = this;
  thread.may_give_up = may_give_up;
  waiters_.emplace_back(&call.block, &thread);
  for (;;) {
    thread.state = Thread::waiting;
    call.block.wait();
    if (!thread.awaited || is_scouting()) return true;
    if (!call.block.gang.meetings().is_last_rousing()) break;
    if (call.block.checked) checker::thread_is_stuck();  // only it can tell how it came here
  }
  waiters_.erase(std::find(waiters_.begin(), waiters_.end(), std::pair(&call.block, &thread)));
  return false;
}

void Awaited::wake_all(Gang& gang, bool first) {
  gang.meetings().note_progress();
  if (first) std::reverse(waiters_.begin(), waiters_.end());
  for (const auto& [block, thread] : waiters_) {
    thread->awaited = nullptr;
    if (thread->state == Thread::waiting) block->wake(*thread, first);
  }
  waiters_.clear();
}

CountingBarrier& Meetings::barrier(int number, const std::string& name, int first_slot, int slots) {
  return barriers_.try_emplace({first_slot, number}, name, first_slot, slots).first->second;
}

CountingBarrier& Meetings::named_barrier(const Block& block, int number) {
  const auto found = barriers_.find({block.slot, number});  // its name is put together only once
  if (found != barriers_.end()) return found->second;
  return barrier(number, words("barrier ", number), block.slot, 1);
}

CountingBarrier& Meetings::tile_barrier(const Block& block, int first_thread, int threads) {
  const int number =
      of_tiles + 2 * first_thread + threads;  // a tile starts at a multiple of its size
  return barrier(number, "group's barrier", block.slot, 1);
}

CountingBarrier& Meetings::cluster_barrier(const Block& block) {
  const auto blocks = static_cast<int>(volume(block.launch->cluster));
  return barrier(of_cluster, "cluster barrier", block.slot - block.rank, blocks);
}

CountingBarrier& Meetings::grid_barrier() {
  CountingBarrier& grid = barrier(of_grid, "grid barrier", 0, gang_.size());
  grid.needs_every_block = true;
  return grid;
}

Collective& Meetings::collective(const Thread& thread, int threads) {
  const size_t first_warp = (thread.number - (thread.id & (threads - 1))) / warpSize;
  const size_t index = 2 * first_warp + (threads > warpSize);
  if (index >= collectives_.size()) collectives_.resize(index + 1);
  if (!collectives_[index]) collectives_[index] = std::make_unique<Collective>();
  return *collectives_[index];
}

void Meetings::thread_ended() {
  note_progress();
  for (auto& entry : barriers_) entry.second.open_if_full(gang_);
}

// The last time, it wakes every waiting thread, so that each can say where it is.
bool Meetings::rouse() {
  while (++stalls_ <= most_stalls) {
    bool any = false;
    for (int slot = 0; slot < gang_.size(); ++slot) {
      for (Thread& thread : gang_.block(slot).threads) {
        if (thread.state != Thread::waiting || !(thread.may_give_up || is_last_rousing())) continue;
        gang_.block(slot).wake(thread);
        any = true;
      }
    }
    if (any) return true;
  }
  return false;
}

void GroupsInFlight::wait(size_t pending, int first_thread, int threads) {
  for (; committed.size() > pending; committed.pop_front()) {
    if (committed.front()) checker::background_ends(committed.front(), first_thread, threads);
  }
}

}  // namespace pop_emulator
