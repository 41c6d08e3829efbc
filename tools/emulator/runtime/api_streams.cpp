// The runtime's calls about streams and events.
#include <chrono>
#include <optional>
#include <set>
#include <utility>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/streams.hpp"

using namespace pop_emulator;

struct CUevent_st {
  bool timed;
  std::optional<std::chrono::steady_clock::time_point> recorded{};
  Mark mark{};
  Progress after{};
  uint64_t asked_about = 0;
};

namespace {

std::set<cudaEvent_t>& events() {
  static auto& all = *new std::set<cudaEvent_t>;
  return all;
}

template <class Body>
cudaError_t with_event(cudaEvent_t event, const Body& body) {
  return api_call([&] { return events().count(event) ? body() : cudaErrorInvalidResourceHandle; });
}

// Work is not ready when the host first asks, and ready when it asks again. So a loop that polls
// has waited, and one question whose answer is ignored has not.
bool is_ready(Mark mark, uint64_t& asked_about) {
  return host_progress().covers(mark) || std::exchange(asked_about, mark.serial) == mark.serial;
}

}  // namespace

cudaError_t cudaDeviceSynchronize() {
  return api_call([] {
    wait_for_device();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api_call([&] {
    if (!stream) return cudaErrorInvalidValue;
    *stream = create_stream(flags);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return in_stream(handle, [&](Stream& stream) {
    if (&stream != handle) return cudaErrorInvalidResourceHandle;  // a default stream
    destroy_stream(&stream);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return in_stream(handle, [](Stream& stream) {
    wait_for_stream(stream);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  bool ready = true;  // "not ready" is an answer, and no error for cudaGetLastError()
  const cudaError_t error = in_stream(handle, [&](Stream& stream) {
    if ((ready = is_ready(stream.last, stream.asked_about))) wait_for_stream(stream);
    return cudaSuccess;
  });
  return ready ? error : cudaErrorNotReady;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned) {
  return in_stream(handle, [&](Stream& stream) {
    return with_event(event, [&] {
      stream.after.add(event->after);
      enqueue(stream);
      return cudaSuccess;
    });
  });
}

// The function may tell the rest of the host that the stream has come this far, in ways that we
// cannot see. So the whole host counts as having waited.
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  const cudaError_t error = cudaStreamSynchronize(stream);
  if (!error) function(data);
  return error;
}

cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned flags) {
  return api_call([&] {
    if (!event) return cudaErrorInvalidValue;
    *event = *events().insert(new CUevent_st{!(flags & cudaEventDisableTiming)}).first;
    return cudaSuccess;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return cudaEventCreate(event, flags);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return with_event(event, [&] {
    events().erase(event);
    delete event;
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  return in_stream(handle, [&](Stream& stream) {
    return with_event(event, [&] {
      event->recorded = std::chrono::steady_clock::now();
      event->mark = enqueue(stream);
      event->after = stream.after;
      return cudaSuccess;
    });
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return with_event(event, [&] {
    host_progress().add(event->after);
    return cudaSuccess;
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  bool ready = true;
  const cudaError_t error = with_event(event, [&] {
    if ((ready = is_ready(event->mark, event->asked_about))) host_progress().add(event->after);
    return cudaSuccess;
  });
  return ready ? error : cudaErrorNotReady;
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return api_call([&] {
    for (const cudaEvent_t event : {start, stop}) {
      const bool usable = events().count(event) && event->timed && event->recorded;
      if (!usable) return cudaErrorInvalidResourceHandle;
    }
    if (!milliseconds) return cudaErrorInvalidValue;
    checker::time_was_read(host_progress().covers(start->mark) &&
                           host_progress().covers(stop->mark));
    const std::chrono::duration<float, std::milli> time = *stop->recorded - *start->recorded;
    *milliseconds = time.count();
    return cudaSuccess;
  });
}
