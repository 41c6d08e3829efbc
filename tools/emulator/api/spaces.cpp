// Each block of the kernels' heap is an allocation of its own, and is checked like any other.
#include <new>

#include "tools/emulator/api/settings.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/memory.hpp"

namespace pop_emulator {
namespace {

size_t heap_bytes_in_use = 0;

size_t cost_in_heap(size_t bytes) { return (bytes + 15) / 16 * 16 + 16; }

void* allocate_in_kernel(size_t bytes, const void* pc) {
  const Call call(pc);
  if (call.block.checked) checker::cannot_be_undone();
  const ApiCall lock;
  const size_t limit = device_limit(cudaLimitMallocHeapSize);
  if (bytes > limit || heap_bytes_in_use + cost_in_heap(bytes) > limit) return nullptr;
  Region* const region = allocate_region(Space::global, bytes);
  if (!region) return nullptr;
  region->allocated_at = call.pc();
  region->in_heap = true;
  heap_bytes_in_use += cost_in_heap(bytes);
  return region->begin;
}

void free_in_kernel(const void* block, const void* pc) {
  if (!block) return;
  const Call call(pc);
  Region* const region = region_near(block);
  if (!region || !region->in_heap || region->begin != block || region->freed_at) {
    const bool twice = region && region->in_heap && region->freed_at;
    call.refuse(
        Fault::bad_free, "bad free",
        twice ? "frees memory that is already free"
              : "frees a pointer that no malloc or new in a kernel returned",
        "Each allocation is freed once, by one thread, and through exactly the pointer that "
        "it gave. Memory from cudaMalloc goes back through cudaFree on the host.",
        cudaErrorLaunchFailure);
  }
  if (call.block.checked) checker::cannot_be_undone();
  const ApiCall lock;
  heap_bytes_in_use -= cost_in_heap(region->bytes);
  free_region(*region, call.pc());
}

}  // namespace

void* heap_malloc(size_t bytes) {
  return running_block ? allocate_in_kernel(bytes, POP_CALLER) : malloc(bytes);
}

void* heap_new(size_t bytes) {
  return running_block ? allocate_in_kernel(bytes, POP_CALLER) : ::operator new(bytes);
}

void heap_free(void* block) { running_block ? free_in_kernel(block, POP_CALLER) : free(block); }

void heap_delete(const volatile void* object) {
  void* const block = const_cast<void*>(object);
  running_block ? free_in_kernel(block, POP_CALLER) : ::operator delete(block);
}

// Managed and pinned memory count as global.
bool is_in_space(const volatile void* address, Space space) {
  const Call call(POP_CALLER);
  const Region* const region = region_near(const_cast<const void*>(address));
  if (!region)
    return space == Space::global && find_registered(const_cast<const void*>(address), 1);
  return (region->host_may_touch() ? Space::global : region->space) == space;
}

bool is_local(const volatile void* address) {
  const Call call(POP_CALLER);
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(call.thread.stack) <
         Fiber::stack_bytes;
}

}  // namespace pop_emulator
