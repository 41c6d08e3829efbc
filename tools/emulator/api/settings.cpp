// Settings of the GPU and of streams. Most are hints, which the emulator only remembers.
#include "tools/emulator/api/settings.hpp"

#include <map>
#include <utility>

#include "tools/emulator/runtime/tasks.hpp"

using namespace pop_emulator;

namespace {

cudaFuncCache cache_preference = cudaFuncCachePreferNone;

using StreamAttributes = std::map<cudaStreamAttrID, cudaStreamAttrValue>;

StreamAttributes& attributes_of(const Stream& stream) {
  static auto& all = *new std::map<uint64_t, StreamAttributes>;
  return all[stream.id];
}

cudaError_t check_limit(cudaLimit limit) {
  const bool known = static_cast<unsigned>(limit) <= cudaLimitPersistingL2CacheSize;
  return known ? cudaSuccess : cudaErrorUnsupportedLimit;
}

cudaError_t no_such_peer() { return remember_error(cudaErrorInvalidDevice); }

}  // namespace

size_t& pop_emulator::device_limit(cudaLimit limit) {
  static size_t limits[] = {1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};
  return limits[limit];
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api_call([&] {
    const cudaError_t error = check_limit(limit);
    return error ? error : answer(&device_limit(limit), value);
  });
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return api_call([&] {
    const cudaError_t error = check_limit(limit);
    return error ? error : answer(value, device_limit(limit));
  });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api_call([&] { return answer(&cache_preference, preference); });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return api_call([&] { return answer(preference, cache_preference); });
}

cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return cudaSuccess; }

cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* banks) {
  return answer(banks, cudaSharedMemBankSizeFourByte);
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return answer(&gpu().flags, flags & cudaInitDeviceFlagsAreValid ? device_flags : gpu().flags,
                device);
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return answer(device, 0); }

cudaError_t cudaSetValidDevices(int* devices, int count) {
  for (int i = 0; i < count; ++i) {
    if (devices[i] != 0) return no_such_peer();
  }
  return cudaSuccess;
}

cudaError_t cudaDeviceGetPCIBusId(char* text, int room, int device) {
  if (device != 0) return no_such_peer();
  if (!text || room <= 0) return remember_error(cudaErrorInvalidValue);
  snprintf(text, room, "0000:00:00.0");
  return cudaSuccess;
}

cudaError_t cudaDeviceGetByPCIBusId(int* device, const char* text) {
  return answer(device, 0, !text || text[strspn(text, "0:.")] != '\0');
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
  return answer(can, 0, device | peer);
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  return peer == 0 ? remember_error(cudaErrorPeerAccessUnsupported) : no_such_peer();
}

cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return peer == 0 ? remember_error(cudaErrorPeerAccessNotEnabled) : no_such_peer();
}

cudaError_t cudaDeviceGetP2PAttribute(int*, cudaDeviceP2PAttr, int, int) { return no_such_peer(); }

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                           size_t bytes) {
  if (to_device | from_device) return no_such_peer();
  return cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t bytes, cudaStream_t stream) {
  if (to_device | from_device) return no_such_peer();
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
}

// The host counts as having waited, as after cudaLaunchHostFunc.
cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  const cudaError_t error = in_stream(handle, [&](Stream& stream) {
    if (!callback || flags != 0) return cudaErrorInvalidValue;
    wait_for_stream(stream);
    return cudaSuccess;
  });
  if (!error) callback(handle, cudaSuccess, data);
  return error;
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return with_stream(handle, [&](Stream& stream) { return answer(flags, stream.flags); });
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int* priority) {
  return with_stream(handle, [&](Stream& stream) { return answer(priority, stream.priority); });
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return with_stream(handle, [&](Stream& stream) { return answer(id, stream.id); });
}

cudaError_t cudaStreamGetDevice(cudaStream_t handle, int* device) {
  return with_stream(handle, [&](Stream&) { return answer(device, 0); });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID id,
                                   const cudaStreamAttrValue* value) {
  return with_stream(handle, [&](Stream& stream) {
    if (!value) return cudaErrorInvalidValue;
    if (id == cudaStreamAttributePriority) stream.priority = value->priority;
    attributes_of(stream)[id] = *value;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaStreamAttrID id,
                                   cudaStreamAttrValue* value) {
  return with_stream(handle, [&](Stream& stream) {
    attributes_of(stream)[cudaStreamAttributePriority].priority = stream.priority;
    return answer(value, attributes_of(stream)[id]);
  });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return with_stream(from, [&](Stream& source) {
    return with_stream(to, [&](Stream& target) {
      attributes_of(target) = attributes_of(source);
      return cudaSuccess;
    });
  });
}
