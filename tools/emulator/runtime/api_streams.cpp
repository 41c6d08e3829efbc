// The runtime's calls about streams and events.
#include <chrono>
#include <optional>
#include <set>
#include <utility>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/predictor.hpp"
#include "tools/emulator/runtime/tasks.hpp"

using namespace pop_emulator;

namespace {

std::set<cudaEvent_t>& events() {
  static auto& all = *new std::set<cudaEvent_t>;
  return all;
}

template <class Body>
cudaError_t with_event(cudaEvent_t event, const Body& body) {
  return api_call([&] { return events().count(event) ? body() : cudaErrorInvalidResourceHandle; });
}

constexpr int greatest_priority = -5;

// For the calls by which the host learns how far the GPU has come.
template <class Body>
cudaError_t ask_stream(cudaStream_t handle, const Body& body) {
  return in_stream(handle, [&](Stream& stream) {
    const cudaError_t error = capturer ? capturer->may("waits for a stream") : cudaSuccess;
    return error ? error : body(stream);
  });
}

template <class Body>
cudaError_t ask_event(cudaEvent_t event, const Body& body) {
  return with_event(event, [&] {
    const cudaError_t error = capturer ? capturer->may_use(*event) : cudaSuccess;
    return error ? error : body();
  });
}

// Work is not ready when the host first asks, and ready when it asks again. So a loop that polls
// has waited, and one question whose answer is ignored has not.
bool is_ready(Mark mark, uint64_t& asked_about) {
  return host_progress().covers(mark) || std::exchange(asked_about, mark.serial) == mark.serial;
}

}  // namespace

cudaError_t cudaDeviceSynchronize() {
  if (running_block) {
    Call(POP_CALLER)
        .refuse(Fault::illegal_launch, "illegal launch", "calls cudaDeviceSynchronize",
                "Since CUDA 12, a kernel cannot wait for those that it launches. Put "
                "what must follow them in a launch into cudaStreamTailLaunch.",
                cudaErrorUnsupportedDevSideSync);
  }
  return api_call([] {
    const cudaError_t error = capturer ? capturer->may("waits for the GPU", true) : cudaSuccess;
    if (!error) wait_for_device();
    return error;
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least) *least = 0;
  if (greatest) *greatest = greatest_priority;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api_call([&] {
    if (!stream || flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
    *stream = create_stream(flags);
    (*stream)->priority = std::clamp(priority, greatest_priority, 0);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return with_stream(handle, [&](Stream& stream) {
    if (&stream != handle) return cudaErrorInvalidResourceHandle;  // a default stream
    destroy_stream(&stream);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return ask_stream(handle, [](Stream& stream) {
    wait_for_stream(stream);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  bool ready = true;  // "not ready" is an answer, and no error for cudaGetLastError()
  const cudaError_t error = ask_stream(handle, [&](Stream& stream) {
    if ((ready = is_ready(stream.last, stream.asked_about))) wait_for_stream(stream);
    return cudaSuccess;
  });
  return ready ? error : cudaErrorNotReady;
}

// What a kernel launches runs in the order of its calls, so its events have nothing to add.
cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  if (running_block) return cudaSuccess;
  return with_stream(handle, [&](Stream& stream) {
    return with_event(event, [&] {
      if (const auto taken = capturer ? capturer->wait(stream, *event, flags) : std::nullopt) {
        return *taken;
      }
      stream.after.add(event->after);
      enqueue(stream);
      return cudaSuccess;
    });
  });
}

// The function may tell the rest of the host that the stream has come this far, in ways that we
// cannot see. So the whole host counts as having waited.
cudaError_t HostTask::operator()(Stream& stream) const {
  wait_for_stream(stream);
  const int depth = std::exchange(AsDevice::depth, 0);
  function(data);
  AsDevice::depth = depth;
  return cudaSuccess;
}

// Outside a graph, the function runs without the GPU's mutex: it may wait for another thread.
cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  bool is_due = false;
  const cudaError_t error = with_stream(handle, [&](Stream& stream) {
    Task task = HostTask{function, data};
    if (const auto taken = capturer ? capturer->take(stream, task) : std::nullopt) return *taken;
    wait_for_stream(stream);
    is_due = true;
    return cudaSuccess;
  });
  if (is_due) function(data);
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

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
  if (running_block) return cudaSuccess;
  return with_stream(handle, [&](Stream& stream) {
    return with_event(event, [&] {
      event->captured = nullptr;
      if (const auto taken = capturer ? capturer->record(*event, stream, flags) : std::nullopt) {
        return *taken;
      }
      event->recorded = std::chrono::steady_clock::now();
      event->mark = enqueue(stream);
      event->after = stream.after;
      return cudaSuccess;
    });
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return ask_event(event, [&] {
    host_progress().add(event->after);
    return cudaSuccess;
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  bool ready = true;
  const cudaError_t error = ask_event(event, [&] {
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
    if (predictor) {
      return answer(milliseconds,
                    static_cast<float>(predictor->ms_between(start->after, stop->after)));
    }
    checker::time_was_read(host_progress().covers(start->mark) &&
                           host_progress().covers(stop->mark));
    const std::chrono::duration<float, std::milli> time = *stop->recorded - *start->recorded;
    *milliseconds = time.count();
    return cudaSuccess;
  });
}
