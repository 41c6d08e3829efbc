#include "tools/emulator/runtime/gang.hpp"

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/shared_memory.hpp"

namespace pop_emulator {

uint3 block_in_gang(const Launch& launch, uint64_t gang, int slot) {
  const dim3 grid = launch.grid, size = launch.cluster;
  if (blocks_per_gang(launch) == 1) return position(gang, grid);
  const uint3 cluster = position(launch.cooperative ? slot / volume(size) : gang,
                                 {grid.x / size.x, grid.y / size.y, grid.z / size.z});
  const uint3 within = position(slot % volume(size), size);
  return {cluster.x * size.x + within.x, cluster.y * size.y + within.y,
          cluster.z * size.z + within.z};
}

Gang& Gang::of_this_core() {
  static thread_local Gang* gang = new Gang;  // never destroyed: a kernel may call exit()
  return *gang;
}

void Gang::prepare(const Launch& launch, bool checked) {
  launch_ = &launch;
  checked_ = checked;
  gridDim = launch.grid;
  blockDim = launch.block;
  size_ = static_cast<int>(blocks_per_gang(launch));
  order_ = in_chosen_order(size_);
  shared_memory().launch_begins(launch.shared_bytes);
  for (int slot = 0; slot < size_; ++slot) {
    if (slot == static_cast<int>(blocks_.size())) blocks_.emplace_back(new Block(*this, slot));
    block(slot).prepare(launch, checked);
  }
}

cudaError_t Gang::run(uint64_t number) {
  fault = cudaSuccess;
  meetings_.reset();
  for (int slot = 0; slot < size_; ++slot) block(slot).begin(block_in_gang(*launch_, number, slot));
  if (checked_) checker::gang_begins(number);

  while (!fault && any_live()) {
    if (give_turns() || (tracer && tracer->send_scout(*this))) continue;
    if (meetings_ && meetings_->rouse()) continue;
    if (checked_) checker::deadlock();  // every thread waits for another
    fault = cudaErrorLaunchTimeout;
  }
  if (resident_ >= 0) shared_memory().swap(std::exchange(resident_, -1), -1);
  if (fault) {
    fibers_.clear();
    idle_.clear();
  }
  running_block = nullptr;
  return fault;
}

bool Gang::any_live() const {
  for (int slot = 0; slot < size_; ++slot) {
    if (block(slot).live() > 0) return true;
  }
  return false;
}

bool Gang::give_turns() {
  bool any = false;
  for (const int slot : order_) {
    if (fault || !block(slot).can_run()) continue;
    if (size_ > 1 && resident_ != slot) shared_memory().swap(std::exchange(resident_, slot), slot);
    block(slot).resume();
    any = true;
  }
  return any;
}

Meetings& Gang::meetings() {
  if (!meetings_) meetings_ = std::make_unique<Meetings>(*this);
  return *meetings_;
}

Fiber& Gang::take_fiber() {
  if (idle_.empty()) return *fibers_.emplace_back(new Fiber(Block::run_threads));
  Fiber& fiber = *idle_.back();
  idle_.pop_back();
  return fiber;
}

// We learn of __cluster_dims__ only when the kernel's first thread starts. run() then starts again.
void declare_cluster(unsigned x, unsigned y, unsigned z) {
  if (!running_block || x == 0) return;
  const dim3 now = running_block->launch->cluster;
  if (now.x == x && now.y == y && now.z == z) return;
  running_block->gang.declared_cluster = {x, y, z};
  running_block->stop(cudaErrorInvalidClusterSize);
}

dim3 cluster_size() { return calling_block().launch->cluster; }
int rank_in_cluster() { return calling_block().rank; }
bool is_cooperative_launch() {
  return calling_block().launch->cooperative || (tracer && tracer->cooperative);
}

}  // namespace pop_emulator
