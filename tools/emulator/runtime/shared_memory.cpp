#include "tools/emulator/runtime/shared_memory.hpp"

#include <algorithm>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator {
namespace {

constexpr int rank_shift = 24;
constexpr uint32_t array_alignment = 1024;  // what the widest swizzle needs

Region& home_of(Region& region) { return region.home ? *region.home : region; }

Region& shared_region_of(const void* pointer, const Call& call) {
  if (is_shared(pointer)) return *region_near(pointer);
  call.refuse(Fault::wrong_space, "an address that is not in shared memory",
              "uses it where one in shared memory is needed",
              "Only a __shared__ variable has such an address. Are source and destination swapped?",
              cudaErrorIllegalAddress);
}

}  // namespace

SharedMemory& shared_memory() {
  static thread_local SharedMemory* memory = new SharedMemory;
  return *memory;
}

SharedMemory::SharedMemory()
    : dynamic_(allocate_variable(Space::shared, {"dynamic_shared", largest_shared_bytes, 0, 0})) {
  dynamic_.dynamic = true;
  add(dynamic_);
}

void SharedMemory::use(Region& home) {
  if (std::find(used_.begin(), used_.end(), &home) == used_.end()) used_.push_back(&home);
}

void SharedMemory::launch_begins(size_t dynamic_bytes) {
  dynamic_.bytes = dynamic_bytes;
  used_.clear();
  layout_.clear();
}

Region& SharedMemory::parked(Region& home, int slot) {
  use(home);
  while (home.parked.size() <= static_cast<size_t>(slot)) {
    Region& place = allocate_variable(Space::shared, home.variable);
    place.dynamic = home.dynamic;
    place.home = &home;
    place.slot = static_cast<int>(home.parked.size());
    home.parked.push_back(&place);
  }
  home.parked[slot]->bytes = home.bytes;
  return *home.parked[slot];
}

void SharedMemory::swap(int leaving, int entering) {
  for (Region* home : all_) {
    if (!home->in_function) use(*home);  // any kernel may use it, and none says so
  }
  for (Region* home : used_) {
    if (leaving >= 0) {
      Region& place = parked(*home, leaving);
      memcpy(place.begin, home->begin, home->bytes);
      home->shadow.close();
      std::swap(place.shadow, home->shadow);
    }
    if (entering >= 0) {
      Region& place = parked(*home, entering);
      memcpy(home->begin, place.begin, home->bytes);
      std::swap(place.shadow, home->shadow);
    }
  }
}

// Arrays get their offsets in the order in which a launch asks, with a gap after each.
uint32_t SharedMemory::offset_of(Region& home) {
  uint32_t next = array_alignment;
  for (const Placed& placed : layout_) {
    if (placed.home == &home) return placed.offset;
    next = placed.offset + (placed.home->bytes / array_alignment + 1) * array_alignment;
  }
  return layout_.emplace_back(Placed{&home, next}).offset;
}

char* SharedMemory::at_offset(uint32_t offset) const {
  if (layout_.empty()) return dynamic_.begin + offset;
  const Placed* below = &layout_[0];
  for (const Placed& placed : layout_) {
    if (placed.offset <= offset) below = &placed;
  }
  return below->home->begin + static_cast<int32_t>(offset - below->offset);
}

void* place_dynamic_shared(const char* name, size_t element_bytes) {
  const Unwatched unwatched;
  checker::shared_declared();
  checker::dynamic_shared_declared({name, 0, element_bytes, 0});
  return shared_memory().dynamic().begin;
}

bool use_shared(const volatile void* variable) {
  if (!running_block) return true;
  Region& home = *region_near(const_cast<const void*>(variable));
  home.in_function = !home.dynamic;
  if (running_block->gang.size() == 1) return true;
  const Unwatched unwatched;
  shared_memory().use(home);
  return true;
}

bool is_shared(const void* pointer) {
  const Region* region = region_near(pointer);
  return region && region->space == Space::shared;
}

int owner_of_shared(const void* pointer) {
  const Call call(POP_CALLER);
  const Region& region = shared_region_of(pointer, call);
  return call.block.rank + (region.home ? region.slot - call.block.slot : 0);
}

uint32_t shared_address(const void* pointer) {
  const Call call(POP_CALLER);
  Region& region = shared_region_of(pointer, call);
  const auto within = static_cast<uint32_t>(static_cast<const char*>(pointer) - region.begin);
  return (owner_of_shared(pointer) << rank_shift) + shared_memory().offset_of(home_of(region)) +
         within;
}

void* shared_pointer(uint32_t address, bool in_any_block) {
  const Call call(POP_CALLER);
  char* const here = shared_memory().at_offset(address % (1 << rank_shift));
  return in_any_block ? shared_in_block(here, static_cast<int>(address >> rank_shift)) : here;
}

void* shared_in_block(const void* pointer, int rank) {
  const Call call(POP_CALLER);
  Region& region = shared_region_of(pointer, call);
  const auto blocks = static_cast<int>(volume(call.block.launch->cluster));
  if (rank < 0 || rank >= blocks) {
    call.refuse(Fault::out_of_bounds, "a block that the cluster does not have",
                words("asks for the shared memory of block ", rank, " in a cluster of ", blocks),
                "Ranks run from 0 to one less than the cluster's size. Without __cluster_dims__ or "
                "a launch attribute, a cluster is one block.",
                cudaErrorIllegalAddress);
  }
  Region& home = home_of(region);
  const int slot = call.block.slot - call.block.rank + rank;
  Region& there = slot == call.block.slot ? home : shared_memory().parked(home, slot);
  return there.begin + (static_cast<const char*>(pointer) - region.begin);
}

}  // namespace pop_emulator
