// Stream capture: the tasks of some streams go into a graph, and events between them become edges.
// The rules are those of the programming guide, under "Prohibited and Unhandled Operations".
#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include "tools/emulator/api/graph.hpp"
#include "tools/emulator/checker/events.hpp"

namespace pop_emulator {

struct Capture {
  cudaGraph_t graph;
  bool made_the_graph;
  uint64_t origin;  // the id of the stream in which it began
  cudaStreamCaptureMode mode;
  unsigned long long id;
  CallStack began;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<std::shared_ptr<Captured>> streams{};
  bool has_blocking_stream = false, is_spoilt = false, is_over = false;
};

struct Captured {
  std::shared_ptr<Capture> capture;
  std::vector<cudaGraphNode_t> after;
  CallStack forked{};                      // of a stream that joined through an event
  std::vector<cudaGraphEdgeData> edges{};  // for cudaStreamGetCaptureInfo

  void wait_for(const cudaGraphNode_t* nodes, size_t count) {
    for (size_t i = 0; i < count; ++i) {
      if (!std::count(after.begin(), after.end(), nodes[i])) after.push_back(nodes[i]);
    }
  }
};

namespace {

thread_local cudaStreamCaptureMode mode_of_thread = cudaStreamCaptureModeGlobal;

CallStack place_of_call() { return checker::present ? call_stack() : CallStack{}; }

template <class StreamOrEvent>
Capture* capture_of(const StreamOrEvent& holder) {
  const bool active = holder.captured && !holder.captured->capture->is_over;
  return active ? holder.captured->capture.get() : nullptr;
}

// What follows a first mistake fails too, and needs no finding of its own.
cudaError_t spoil(Capture& capture, cudaError_t error, const std::string& deed,
                  const std::string& explanation, const Clue& more = {}) {
  if (!std::exchange(capture.is_spoilt, true) && checker::present) {
    Draft draft{Fault::illegal_capture,
                "illegal call during stream capture",
                {{call_stack(), "the host " + deed}, {capture.began, "the capture began here"}},
                explanation};
    if (!more.where.empty()) draft.clues.push_back(more);
    report(std::move(draft));
  }
  return error;
}

class Captures final : public Capturer {
 public:
  static Captures& all() {
    static Captures& only = *new Captures;
    return only;
  }

  void begin(Stream& stream, cudaGraph_t graph, cudaStreamCaptureMode mode) {
    active_.emplace_back(
        new Capture{graph ? graph : new Graph, !graph, stream.id, mode, ++ids_, place_of_call()});
    join(stream, active_.back());
    capturer = this;
  }

  void end(Capture& capture) {
    capture.is_over = true;
    capture.streams.clear();
    active_.erase(std::find_if(active_.begin(), active_.end(),
                               [&](auto& each) { return each.get() == &capture; }));
    if (active_.empty()) capturer = nullptr;
  }

  std::optional<cudaError_t> take(Stream& stream, Task& task) override {
    Capture* const capture = capture_of(stream);
    if (!capture) return objection_to_legacy(stream);
    if (capture->is_spoilt) return cudaErrorStreamCaptureInvalidated;
    stream.captured->after = {capture->graph->add(std::move(task), stream.captured->after)};
    return cudaSuccess;
  }

  std::optional<cudaError_t> record(CUevent_st& event, Stream& stream, unsigned flags) override {
    Capture* const capture = capture_of(stream);
    if (!capture) return objection_to_legacy(stream);
    if (capture->is_spoilt) return cudaErrorStreamCaptureInvalidated;
    if (flags & cudaEventRecordExternal) return submit(&stream, RecordTask{&event});
    event.captured = std::make_shared<Captured>(*stream.captured);
    return cudaSuccess;
  }

  std::optional<cudaError_t> wait(Stream& stream, CUevent_st& event, unsigned flags) override {
    Capture *const ours = capture_of(stream), *const theirs = capture_of(event);
    if (!ours && !theirs) return objection_to_legacy(stream);
    if ((ours ? ours : theirs)->is_spoilt) return cudaErrorStreamCaptureInvalidated;
    if (ours && flags & cudaEventWaitExternal) return submit(&stream, WaitTask{&event});
    if (!theirs) {
      if (host_progress().covers(event.mark)) return cudaSuccess;
      return spoil(*ours, cudaErrorStreamCaptureIsolation,
                   "makes a captured stream wait for an event from outside the capture",
                   "A graph holds only what was captured. Record the event after the capture "
                   "begins, in one of its streams, or pass cudaEventWaitExternal.");
    }
    if (ours && ours != theirs) {
      return spoil(*ours, cudaErrorStreamCaptureMerge, "joins two captures",
                   "Begin the capture in one stream only. Others enter it by waiting for an event "
                   "of that stream.");
    }
    if (&stream == find_stream(cudaStreamLegacy)) return spoil_by_legacy(*theirs);
    if (!ours) join(stream, event.captured->capture);
    stream.captured->wait_for(event.captured->after.data(), event.captured->after.size());
    return cudaSuccess;
  }

  cudaError_t may_use(Stream& stream) override {
    Capture* const capture = capture_of(stream);
    if (!capture) return objection_to_legacy(stream).value_or(cudaSuccess);
    return spoil(*capture, cudaErrorStreamCaptureUnsupported,
                 "waits for a stream that is being captured", nothing_runs);
  }

  cudaError_t may_use(CUevent_st& event) override {
    Capture* const capture = capture_of(event);
    if (!capture) return may("waits for an event", false);
    return spoil(*capture, cudaErrorCapturedEvent, "waits for an event that was only captured",
                 nothing_runs);
  }

  cudaError_t may(const char* deed, bool waits_for_device) override {
    for (const auto& capture : active_) {
      if (!waits_for_device && !binds_this_thread(*capture)) continue;
      return spoil(*capture, cudaErrorStreamCaptureUnsupported, deed,
                   waits_for_device ? nothing_runs
                                    : "A graph cannot hold this call. Make it before the capture "
                                      "begins or after it ends. cudaMallocAsync and cudaFreeAsync "
                                      "can be captured.");
    }
    return cudaSuccess;
  }

 private:
  static constexpr const char* nothing_runs =
      "During a capture, work is only recorded, and there is nothing to wait for. End the capture, "
      "launch the graph, and wait for that.";

  static bool binds_this_thread(const Capture& capture) {
    if (mode_of_thread == cudaStreamCaptureModeRelaxed) return false;
    if (capture.thread == std::this_thread::get_id()) {
      return capture.mode != cudaStreamCaptureModeRelaxed;
    }
    return capture.mode == cudaStreamCaptureModeGlobal && mode_of_thread == capture.mode;
  }

  static void join(Stream& stream, const std::shared_ptr<Capture>& capture) {
    stream.captured.reset(new Captured{capture, {}, place_of_call()});
    capture->streams.push_back(stream.captured);
    capture->has_blocking_stream |= !(stream.flags & cudaStreamNonBlocking);
  }

  static cudaError_t spoil_by_legacy(Capture& capture) {
    return spoil(capture, cudaErrorStreamCaptureImplicit, "uses the default stream",
                 "The default stream waits for the others, so it cannot be used while one is "
                 "captured. Name the captured stream in every launch, and use the Async forms of "
                 "copies and fills.");
  }

  std::optional<cudaError_t> objection_to_legacy(const Stream& stream) {
    for (const auto& capture : active_) {
      if (&stream == find_stream(cudaStreamLegacy) && capture->has_blocking_stream) {
        return spoil_by_legacy(*capture);
      }
    }
    return {};
  }

  std::vector<std::shared_ptr<Capture>> active_;
  unsigned long long ids_ = 0;
};

// A stream whose last work does not lead to the end of the one in which the capture began.
const Captured* unjoined_stream(const Captured& origin) {
  std::set<cudaGraphNode_t> reached;
  for (std::vector<cudaGraphNode_t> open = origin.after; !open.empty();) {
    const cudaGraphNode_t node = open.back();
    open.pop_back();
    if (!reached.insert(node).second) continue;
    open.insert(open.end(), node->after.begin(), node->after.end());
  }
  for (const auto& stream : origin.capture->streams) {
    for (const cudaGraphNode_t node : stream->after) {
      if (!reached.count(node)) return stream.get();
    }
  }
  return nullptr;
}

cudaError_t begin_capture(cudaStream_t handle, cudaGraph_t graph, cudaStreamCaptureMode mode) {
  return with_stream(handle, [&](Stream& stream) {
    if (is_captured(stream)) return cudaErrorIllegalState;
    if (&stream != find_stream(cudaStreamLegacy)) {
      Captures::all().begin(stream, graph, mode);
      return cudaSuccess;
    }
    if (checker::present) {
      report({Fault::illegal_capture,
              "illegal call during stream capture",
              {{call_stack(), "the host begins to capture the default stream"}},
              "That one cannot be captured. Create a stream, or use cudaStreamPerThread."});
    }
    return cudaErrorStreamCaptureUnsupported;
  });
}

}  // namespace

bool is_captured(const Stream& stream) { return capture_of(stream); }

}  // namespace pop_emulator

using namespace pop_emulator;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return begin_capture(stream, nullptr, mode);
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t* after, const cudaGraphEdgeData*,
                                          size_t count, cudaStreamCaptureMode mode) {
  return with_graph(graph, [&] {
    if (!graph->holds(after, count)) return cudaErrorInvalidValue;
    const cudaError_t error = begin_capture(stream, graph, mode);
    if (!error) find_stream(stream)->captured->wait_for(after, count);
    return error;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return with_stream(handle, [&](Stream& stream) {
    if (graph) *graph = nullptr;
    Capture* const capture = capture_of(stream);
    if (!capture) return cudaErrorIllegalState;
    if (stream.id != capture->origin) {
      return spoil(*capture, cudaErrorStreamCaptureUnmatched, "ends the capture in another stream",
                   "End it in the stream in which it began.");
    }
    if (capture->mode != cudaStreamCaptureModeRelaxed &&
        capture->thread != std::this_thread::get_id()) {
      return spoil(*capture, cudaErrorStreamCaptureWrongThread,
                   "ends the capture in another thread",
                   "End it in the thread that began it, or use cudaStreamCaptureModeRelaxed.");
    }

    cudaError_t error = capture->is_spoilt ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
    if (const Captured* loose = error ? nullptr : unjoined_stream(*stream.captured)) {
      error = spoil(*capture, cudaErrorStreamCaptureUnjoined,
                    "ends the capture while another stream has work of its own",
                    "Every stream must come back to the first. Record an event at its end, and let "
                    "the first stream wait for that.",
                    {loose->forked, "that stream entered the capture here"});
    }
    Captures::all().end(*capture);
    if (capture->made_the_graph && (error || !graph)) {
      delete capture->graph;
    } else if (!error && graph) {
      capture->graph->belongs_to_program |= capture->made_the_graph;
      *graph = capture->graph;
    }
    return error;
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** after, const cudaGraphEdgeData** edges,
                                     size_t* count) {
  return with_stream(handle, [&](Stream& stream) {
    const Capture* const capture = capture_of(stream);
    if (!capture) return answer(status, cudaStreamCaptureStatusNone);
    if (capture->is_spoilt) return answer(status, cudaStreamCaptureStatusInvalidated);
    Captured& place = *stream.captured;
    place.edges.resize(place.after.size());
    if (id) *id = capture->id;
    if (graph) *graph = capture->graph;
    if (after) *after = place.after.data();
    if (edges) *edges = place.edges.data();
    if (count) *count = place.after.size();
    return answer(status, cudaStreamCaptureStatusActive);
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** after, size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, after, nullptr, count);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t handle, cudaGraphNode_t* after,
                                                const cudaGraphEdgeData*, size_t count,
                                                unsigned flags) {
  return with_stream(handle, [&](Stream& stream) {
    const Capture* const capture = capture_of(stream);
    if (!capture) return cudaErrorIllegalState;
    if (!capture->graph->holds(after, count)) return cudaErrorInvalidValue;
    const std::vector<cudaGraphNode_t> nodes(after, after + count);  // it may be the list itself
    if (flags == cudaStreamSetCaptureDependencies) stream.captured->after.clear();
    stream.captured->wait_for(nodes.data(), count);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* after,
                                                size_t count, unsigned flags) {
  return cudaStreamUpdateCaptureDependencies(stream, after, nullptr, count, flags);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  if (!mode) return remember_error(cudaErrorInvalidValue);
  std::swap(*mode, mode_of_thread);
  return cudaSuccess;
}
