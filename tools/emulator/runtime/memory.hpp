// Device memory. All of it lies in one reserved range of addresses, so one comparison tells a
// device pointer from a host pointer. Each allocation has wide empty margins, and a freed one
// keeps its addresses for as long as possible, so a stray access can be traced to its source.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <vector>

#include "tools/emulator/checker/shadow.hpp"
#include "tools/emulator/runtime/gpu.hpp"

namespace pop_emulator {

struct Region {
  char* begin;
  size_t bytes;
  Space space;
  Variable variable{};  // has no name if this came from cudaMalloc
  const void* allocated_at = nullptr;
  const void* freed_at = nullptr;
  CallStack allocated_through{}, freed_through{};  // if those two lie deep within a library
  size_t first_page = 0, pages = 0;                // margins included
  size_t pitch = 0;                                // if it came from cudaMallocPitch
  unsigned flags = 0;                              // if it came from cudaHostAlloc
  bool kept = false;     // by a graph, which may allocate it again at this address
  bool in_heap = false;  // a kernel allocated it, with malloc or new
  size_t lineage = 0;    // passes to the next allocation of this size, once this one is freed
  Shadow shadow{};

  // Of shared memory: see shared_memory.cpp.
  bool dynamic = false;      // then `bytes` changes with each launch
  bool in_function = false;  // was it declared in one?
  Region* home = nullptr;    // if this is where a block keeps it while another runs
  int slot = 0;              // of that block
  std::vector<Region*> parked{};

  size_t capacity() const { return dynamic ? largest_shared_bytes : bytes; }

  bool holds(const void* address, size_t size) const {
    const size_t offset = static_cast<const char*>(address) - begin;
    return offset <= bytes && size <= bytes - offset;
  }
  bool host_may_touch() const { return space == Space::managed || space == Space::pinned; }
};

struct DeviceRange {
  static constexpr size_t page_bytes = 256 << 10;
  char* begin;
  size_t bytes;
  Region** owners;  // of each page
};
extern DeviceRange device_range;

inline bool is_device_address(const void* address) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(device_range.begin) <
         device_range.bytes;
}

// The region that this address lies in or near, or null.
inline Region* region_near(const void* address) {
  if (!is_device_address(address)) return nullptr;
  const size_t offset = static_cast<const char*>(address) - device_range.begin;
  return device_range.owners[offset / DeviceRange::page_bytes];
}

Region* allocate_region(Space space, size_t bytes);  // null if there is no room
void free_region(Region& region, const void* caller);
bool revive_region(Region& region);  // one that was freed and kept; false if there is no room
void for_each_region(const std::function<void(Region&)>& visit);  // that is not freed
Region* region_of_lineage(size_t lineage);                        // that is not freed, or null
size_t free_memory_bytes();

const RegisteredMemory* find_registered(const void* address, size_t bytes);  // or null

Region& allocate_variable(Space space, const Variable& variable);

}  // namespace pop_emulator
