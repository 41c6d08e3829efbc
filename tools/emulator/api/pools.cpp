// A pool here keeps no memory back, so that a use after cudaFreeAsync shows. It only counts.
#include "tools/emulator/api/pools.hpp"

#include <map>

#include "tools/emulator/api/graph.hpp"
#include "tools/emulator/api/handles.hpp"
#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/memory.hpp"

using namespace pop_emulator;

struct CUmemPoolHandle_st : Listed<CUmemPoolHandle_st> {
  std::map<void*, size_t> blocks;
  uint64_t most_used = 0, release_threshold = 0;
  int reuses[3] = {1, 1, 1};  // the first three attributes

  uint64_t used() {
    uint64_t bytes = 0;
    for (auto block = blocks.begin(); block != blocks.end();) {
      const Region* const region = region_near(block->first);
      const bool is_live = region && !region->freed_at && region->begin == block->first;
      bytes += is_live ? block->second : 0;
      block = is_live ? std::next(block) : blocks.erase(block);
    }
    return bytes;
  }

  void add(const Region& region) {
    blocks[region.begin] = region.bytes;
    most_used = std::max(most_used, used());
  }
};

namespace {

struct Pools {
  CUmemPoolHandle_st by_default, of_graphs;
  cudaMemPool_t current = &by_default;
};

Pools& pools() {
  static Pools& only = *new Pools;
  return only;
}

template <class Body>
cudaError_t with_pool(cudaMemPool_t pool, const Body& body) {
  return api_call(
      [&] { return CUmemPoolHandle_st::exists(pool) ? body() : cudaErrorInvalidValue; });
}

// The allocation counts as a write, so other streams have to wait for it.
cudaError_t allocate_in_order(void** pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t handle,
                              const void* caller) {
  return with_stream(handle, [&](Stream& stream) {
    if (!CUmemPoolHandle_st::exists(pool)) return cudaErrorInvalidValue;
    if (is_captured(stream)) {
      AllocateTask task;
      const cudaError_t error = task.prepare(pointer, bytes, caller);
      return error ? error : submit(handle, task);
    }
    return submit(handle, [&](Stream&) {
      const cudaError_t error = allocate(pointer, Space::global, bytes, caller);
      if (error || bytes == 0) return error;
      pool->add(*region_near(*pointer));
      Work(stream, "cudaMallocAsync").writes({*pointer, bytes});
      return cudaSuccess;
    });
  });
}

cudaMemPoolAttr as_pool_attribute(cudaGraphMemAttributeType attribute) {
  const bool high =
      attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh;
  return high ? cudaMemPoolAttrUsedMemHigh : cudaMemPoolAttrUsedMemCurrent;
}

}  // namespace

cudaError_t AllocateTask::prepare(void** pointer, size_t bytes, const void* caller) {
  const cudaError_t error = allocate(pointer, Space::global, bytes, caller);
  if (error || bytes == 0) return error;
  region.reset(region_near(*pointer), [](Region* old) { old->kept = false; });
  region->kept = true;
  free_region(*region, caller);
  return cudaSuccess;
}

cudaError_t AllocateTask::operator()(Stream& stream) const {
  if (!region) return cudaSuccess;
  if (!region->freed_at) free_region(*region, region->allocated_at);  // from the last launch
  if (!revive_region(*region)) return cudaErrorMemoryAllocation;
  pools().of_graphs.add(*region);
  Work(stream, "the graph's allocation").writes({region->begin, region->bytes});
  return cudaSuccess;
}

cudaError_t FreeTask::operator()(Stream& stream) const {
  return release(pointer, Space::global, caller, &stream);
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  const void* const caller = POP_CALLER;
  return api_call(
      [&] { return allocate_in_order(pointer, bytes, pools().current, stream, caller); });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return allocate_in_order(pointer, bytes, pool, stream, POP_CALLER);
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return submit(stream, FreeTask{pointer, POP_CALLER});
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return api_call([&] { return answer(pool, &pools().by_default, device); });
}

cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int device) {
  return api_call([&] { return answer(pool, pools().current, device); });
}

cudaError_t cudaDeviceSetMemPool(int device, cudaMemPool_t pool) {
  return with_pool(pool, [&] { return answer(&pools().current, pool, device); });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  return api_call([&] {
    if (!pool || !properties || properties->allocType != cudaMemAllocationTypePinned) {
      return cudaErrorInvalidValue;
    }
    const cudaMemLocation at = properties->location;
    if (at.type != cudaMemLocationTypeDevice || properties->handleTypes != cudaMemHandleTypeNone) {
      return cudaErrorNotSupported;
    }
    return at.id == 0 ? answer(pool, new CUmemPoolHandle_st) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return with_pool(pool, [&] {
    if (pool == &pools().by_default) return cudaErrorInvalidValue;
    if (pool == pools().current) pools().current = &pools().by_default;
    delete pool;
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t) {
  return with_pool(pool, [] { return cudaSuccess; });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return with_pool(pool, [&] {
    if (!value) return cudaErrorInvalidValue;
    switch (attribute) {
      case cudaMemPoolReuseFollowEventDependencies:
      case cudaMemPoolReuseAllowOpportunistic:
      case cudaMemPoolReuseAllowInternalDependencies:
        return answer(&pool->reuses[attribute - 1], *static_cast<int*>(value));
      case cudaMemPoolAttrReleaseThreshold:
        return answer(&pool->release_threshold, *static_cast<uint64_t*>(value));
      case cudaMemPoolAttrReservedMemHigh:
      case cudaMemPoolAttrUsedMemHigh: return answer(&pool->most_used, pool->used());
      default: return cudaErrorInvalidValue;
    }
  });
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return with_pool(pool, [&] {
    auto* const bytes = static_cast<uint64_t*>(value);
    switch (attribute) {
      case cudaMemPoolReuseFollowEventDependencies:
      case cudaMemPoolReuseAllowOpportunistic:
      case cudaMemPoolReuseAllowInternalDependencies:
        return answer(static_cast<int*>(value), pool->reuses[attribute - 1]);
      case cudaMemPoolAttrReleaseThreshold: return answer(bytes, pool->release_threshold);
      case cudaMemPoolAttrReservedMemCurrent:
      case cudaMemPoolAttrUsedMemCurrent: return answer(bytes, pool->used());
      case cudaMemPoolAttrReservedMemHigh:
      case cudaMemPoolAttrUsedMemHigh: return answer(bytes, pool->most_used);
    }
    return cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* list, size_t count) {
  return with_pool(pool, [&] {
    for (size_t i = 0; i < count; ++i) {
      const bool as_it_is =
          list[i].location.id == 0 && list[i].flags == cudaMemAccessFlagsProtReadWrite;
      if (!as_it_is) return cudaErrorInvalidDevice;
    }
    return cudaSuccess;
  });
}

cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool,
                                 cudaMemLocation* location) {
  return with_pool(pool, [&] {
    return location ? answer(flags, cudaMemAccessFlagsProtReadWrite, location->id)
                    : cudaErrorInvalidValue;
  });
}

cudaError_t cudaDeviceGraphMemTrim(int device) { return answer(&device, 0, device); }

cudaError_t cudaDeviceGetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute,
                                           void* value) {
  return api_call([&] {
    if (device != 0) return cudaErrorInvalidDevice;
    return cudaMemPoolGetAttribute(&pools().of_graphs, as_pool_attribute(attribute), value);
  });
}

cudaError_t cudaDeviceSetGraphMemAttribute(int device, cudaGraphMemAttributeType attribute,
                                           void* value) {
  return api_call([&] {
    if (device != 0) return cudaErrorInvalidDevice;
    return cudaMemPoolSetAttribute(&pools().of_graphs, as_pool_attribute(attribute), value);
  });
}
