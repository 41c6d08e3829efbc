#include "tools/emulator/runtime/memory.hpp"

#include <sys/mman.h>

#include <map>
#include <set>
#include <vector>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/gpu.hpp"
#include "tools/emulator/runtime/shared_memory.hpp"

namespace pop_emulator {

DeviceRange device_range;

namespace {

constexpr size_t page_bytes = DeviceRange::page_bytes;

struct Allocator {
  std::mutex mutex;  // a kernel's first use of a shared variable allocates, on any core
  std::set<Region*> live;
  size_t next_page = 0, used_bytes = 0;
  std::vector<Region*> heirs;                                   // of each lineage
  std::map<std::pair<Space, size_t>, std::set<size_t>> vacant;  // lineages, by space and bytes

  Allocator() {
    for (size_t bytes = size_t{64} << 30; bytes >= 64 * page_bytes; bytes /= 2) {  // see ulimit -v
      void* range = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (range == MAP_FAILED) continue;
      void* owners = calloc(bytes / page_bytes, sizeof(void*));
      device_range = {static_cast<char*>(range), bytes, static_cast<Region**>(owners)};
      next_page =
          bytes / page_bytes / 2;  // so a wild index stays in the range, in either direction
      break;
    }
  }

  void add_live(Region& region) {
    std::set<size_t>& lineages = vacant[{region.space, region.bytes}];
    if (lineages.empty()) {
      lineages.insert(heirs.size());
      heirs.emplace_back();
    }
    region.lineage = lineages.extract(lineages.begin()).value();
    heirs[region.lineage] = &region;
    live.insert(&region);
  }

  void remove_live(Region& region) {
    if (live.erase(&region) == 0) return;
    heirs[region.lineage] = nullptr;
    vacant[{region.space, region.bytes}].insert(region.lineage);
  }

  // Goes round the range like a clock's hand, so the addresses freed longest ago come first.
  bool find_room(size_t pages) {
    const size_t all = device_range.bytes / page_bytes;
    for (size_t tried = 0, run = 0; tried < all + pages; ++tried, ++next_page) {
      if (next_page >= all) next_page = run = 0;
      const Region* owner = all ? device_range.owners[next_page] : nullptr;
      run = owner && (!owner->freed_at || owner->kept) ? 0 : run + 1;
      if (run == pages && all) return ++next_page, true;
    }
    return false;
  }
};

Allocator& allocator() {
  static Allocator& only = *new Allocator;  // never destroyed: a destructor may call cudaFree
  return only;
}

bool map_zeros(size_t first_page, size_t pages) {
  return mmap(device_range.begin + first_page * page_bytes, pages * page_bytes,
              PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
              0) != MAP_FAILED;
}

size_t charge(Space space, size_t bytes) { return space == Space::global ? bytes : 0; }

}  // namespace

Region* allocate_region(Space space, size_t bytes) {
  Allocator& heap = allocator();
  const std::lock_guard lock(heap.mutex);
  if (bytes > memory_bytes() || charge(space, bytes) > memory_bytes() - heap.used_bytes)
    return nullptr;

  const size_t inner = bytes / page_bytes + 1, margin = inner;
  const size_t pages = margin + inner + margin;
  if (!heap.find_room(pages)) return nullptr;
  const size_t first = heap.next_page - pages;
  if (!map_zeros(first, pages)) return nullptr;

  auto* region = new Region{device_range.begin + (first + margin) * page_bytes, bytes, space};
#ifdef MADV_HUGEPAGE
  if (bytes >= 8 << 20) madvise(region->begin, bytes, MADV_HUGEPAGE);  // far fewer page faults
#endif
  region->first_page = first;
  region->pages = pages;
  for (size_t page = first; page < first + pages; ++page) {
    if (const Region* old = device_range.owners[page]) {
      std::fill_n(device_range.owners + old->first_page, old->pages, nullptr);
      delete old;
    }
    device_range.owners[page] = region;
  }
  heap.add_live(*region);
  heap.used_bytes += charge(space, bytes);
  return region;
}

void free_region(Region& region, const void* caller) {
  Allocator& heap = allocator();
  const std::lock_guard lock(heap.mutex);
  map_zeros(region.first_page, region.pages);  // gives the memory back to the system
  region.freed_at = caller;
  region.shadow = {};
  heap.remove_live(region);
  heap.used_bytes -= charge(region.space, region.bytes);
}

bool revive_region(Region& region) {
  Allocator& heap = allocator();
  const std::lock_guard lock(heap.mutex);
  if (charge(region.space, region.bytes) > memory_bytes() - heap.used_bytes) return false;
  region.freed_at = nullptr;
  heap.add_live(region);
  heap.used_bytes += charge(region.space, region.bytes);
  return true;
}

const RegisteredMemory* find_registered(const void* address, size_t bytes) {
  const char* const first = static_cast<const char*>(address);
  const auto next = gpu().registered.upper_bound(first);
  if (next == gpu().registered.begin()) return nullptr;
  const auto& [begin, memory] = *std::prev(next);
  return first + bytes <= begin + memory.bytes ? &memory : nullptr;
}

void for_each_region(const std::function<void(Region&)>& visit) {
  const std::vector<Region*> regions(allocator().live.begin(), allocator().live.end());
  for (Region* region : regions) visit(*region);
}

Region* region_of_lineage(size_t lineage) { return allocator().heirs[lineage]; }

bool is_managed(const volatile void* address) {
  const Region* region = region_near(const_cast<const void*>(address));
  return region && region->host_may_touch();
}

size_t free_memory_bytes() { return memory_bytes() - allocator().used_bytes; }

Region& allocate_variable(Space space, const Variable& variable) {
  Region* region = allocate_region(space, variable.bytes);
  if (!region) {
    fprintf(stderr, "the emulator has no memory for the variable %s\n", variable.name);
    _Exit(1);
  }
  region->variable = variable;
  return *region;
}

void* place_variable(Space space, const Variable& variable, const void* initial_value) {
  const Unwatched unwatched;
  Region& region = allocate_variable(space, variable);
  if (space == Space::shared) {
    shared_memory().add(region);
    checker::shared_declared();
  }
  if (initial_value) {
    memcpy(region.begin, initial_value, variable.bytes);
    checker::host_wrote(region.begin, variable.bytes, nullptr);
  }
  return region.begin;
}

}  // namespace pop_emulator
