// Memory that both sides may touch: the host's own once it is registered, and managed memory.
#include <map>

#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/runtime/memory.hpp"
#include "tools/emulator/runtime/tasks.hpp"

using namespace pop_emulator;

namespace {

struct Advice {  // which holds for a whole allocation here, and for pages on a GPU
  int read_mostly = 0;
  int preferred = cudaInvalidDeviceId, prefetched_to = cudaInvalidDeviceId;
  bool accessed_by_gpu = false, accessed_by_host = false;
};

template <class Body>
cudaError_t with_advice(const char* action, const void* pointer, size_t bytes, int device,
                        const Body& body) {
  static auto& all = *new std::map<const char*, Advice>;
  return api_call([&] {
    if (device != 0 && device != cudaCpuDeviceId) return cudaErrorInvalidDevice;
    const Region* const region = region_near(pointer);
    if (bytes == 0) return cudaErrorInvalidValue;
    if (!region || region->space != Space::managed) {
      return refuse_call(Fault::bad_copy, words(action, " memory that is not managed"),
                         "This call is for memory from cudaMallocManaged.", region);
    }
    const cudaError_t error = check_range(action, pointer, bytes, Side::device);
    return error ? error : body(all[region->begin]);
  });
}

int device_at(cudaMemLocation location) {
  return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

const Region* pinned_region(const void* pointer) {
  const Region* const region = region_near(pointer);
  return region && region->space == Space::pinned && !region->freed_at ? region : nullptr;
}

}  // namespace

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned flags) {
  return api_call([&] {
    if (!pointer || bytes == 0 || is_device_address(pointer)) return cudaErrorInvalidValue;
    const char* const begin = static_cast<const char*>(pointer);
    const auto next = gpu().registered.lower_bound(begin);
    if (find_registered(begin, 1) ||
        (next != gpu().registered.end() && next->first < begin + bytes)) {
      return cudaErrorHostMemoryAlreadyRegistered;
    }
    gpu().registered[begin] = {bytes, flags};
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return api_call([&] {
    const bool was_registered = gpu().registered.erase(static_cast<const char*>(pointer));
    return was_registered ? cudaSuccess : cudaErrorHostMemoryNotRegistered;
  });
}

cudaError_t cudaHostGetDevicePointer(void** pointer, void* host, unsigned) {
  return api_call([&] {
    const bool mapped = pinned_region(host) || find_registered(host, 1);
    return mapped ? answer(pointer, host) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaHostGetFlags(unsigned* flags, void* host) {
  return api_call([&] {
    if (const Region* region = pinned_region(host)) {
      return answer(flags, region->flags | cudaHostAllocMapped);
    }
    const RegisteredMemory* const memory = find_registered(host, 1);
    return memory ? answer(flags, memory->flags | cudaHostRegisterMapped) : cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, int device,
                                 cudaStream_t stream) {
  return with_advice("prefetches", pointer, bytes, device, [&](Advice& advice) {
    return with_stream(stream, [&](Stream&) { return answer(&advice.prefetched_to, device); });
  });
}

cudaError_t cudaMemPrefetchAsync(const void* pointer, size_t bytes, cudaMemLocation location,
                                 unsigned, cudaStream_t stream) {
  return cudaMemPrefetchAsync(pointer, bytes, device_at(location), stream);
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise what, int device) {
  const bool names_device =
      what >= cudaMemAdviseSetAccessedBy || what == cudaMemAdviseSetPreferredLocation;
  return with_advice("advises on", pointer, bytes, names_device ? device : 0, [&](Advice& advice) {
    bool& accessed = device == 0 ? advice.accessed_by_gpu : advice.accessed_by_host;
    switch (what) {
      case cudaMemAdviseSetReadMostly: return answer(&advice.read_mostly, 1);
      case cudaMemAdviseUnsetReadMostly: return answer(&advice.read_mostly, 0);
      case cudaMemAdviseSetPreferredLocation: return answer(&advice.preferred, device);
      case cudaMemAdviseUnsetPreferredLocation:
        return answer(&advice.preferred, cudaInvalidDeviceId);
      case cudaMemAdviseSetAccessedBy: return answer(&accessed, true);
      case cudaMemAdviseUnsetAccessedBy: return answer(&accessed, false);
    }
    return cudaErrorInvalidValue;
  });
}

cudaError_t cudaMemAdvise(const void* pointer, size_t bytes, cudaMemoryAdvise what,
                          cudaMemLocation location) {
  return cudaMemAdvise(pointer, bytes, what, device_at(location));
}

cudaError_t cudaMemRangeGetAttribute(void* value, size_t value_bytes,
                                     cudaMemRangeAttribute attribute, const void* pointer,
                                     size_t bytes) {
  return with_advice("asks about", pointer, bytes, 0, [&](const Advice& advice) {
    int* const numbers = static_cast<int*>(value);
    if (!value || value_bytes == 0 || value_bytes % sizeof(int)) return cudaErrorInvalidValue;
    switch (attribute) {
      case cudaMemRangeAttributeReadMostly: return answer(numbers, advice.read_mostly);
      case cudaMemRangeAttributePreferredLocation: return answer(numbers, advice.preferred);
      case cudaMemRangeAttributeLastPrefetchLocation: return answer(numbers, advice.prefetched_to);
      case cudaMemRangeAttributeAccessedBy: {
        std::vector<int> devices;
        if (advice.accessed_by_host) devices.push_back(cudaCpuDeviceId);
        if (advice.accessed_by_gpu) devices.push_back(0);
        devices.resize(value_bytes / sizeof(int), cudaInvalidDeviceId);
        std::copy(devices.begin(), devices.end(), numbers);
        return cudaSuccess;
      }
    }
    return cudaErrorInvalidValue;
  });
}

// The host and the GPU may use managed memory at the same time, so it need not belong to a stream.
cudaError_t cudaStreamAttachMemAsync(cudaStream_t stream, void* pointer, size_t bytes, unsigned) {
  return with_advice("attaches", pointer, std::max<size_t>(bytes, 1), 0, [&](Advice&) {
    return with_stream(stream, [](Stream&) { return cudaSuccess; });
  });
}
