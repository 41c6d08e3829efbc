#include "tools/emulator/runtime/streams.hpp"

#include <deque>
#include <set>
#include <utility>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/repeats.hpp"
#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/predictor.hpp"

namespace pop_emulator {
namespace {

struct TaskOfKernel {
  Task task;
  CallStack where;
  bool is_tail;
};

struct Streams {
  Stream legacy{0, cudaStreamDefault};
  cudaStream_t by_default = cudaStreamLegacy;  // what a null stream means
  std::set<Stream*> live;
  std::vector<Mark> ends;  // of those that were destroyed
  size_t numbers = 1;
  uint64_t serials = 0, ids = 1;
  Progress host, all, all_blocking;
  std::vector<TaskOfKernel> from_kernel;  // the one that is running
  bool runs_task_of_kernel = false;
};

Streams& streams() {
  static Streams& only = *new Streams;
  return only;
}

}  // namespace

Capturer* capturer;
Predictor* predictor;

bool give_each_thread_a_default_stream() {
  streams().by_default = cudaStreamPerThread;
  return true;
}

Stream* find_stream(cudaStream_t handle) {
  Stream* const legacy = &streams().legacy;
  if (handle == nullptr) handle = streams().by_default;
  if (handle == cudaStreamLegacy || handle == legacy) return legacy;
  if (handle != cudaStreamPerThread) return streams().live.count(handle) ? handle : nullptr;
  static thread_local Stream* own = create_stream(cudaStreamDefault);
  return own;
}

// A number is used again once the host has seen its last work end, which keeps the clocks short.
Stream* create_stream(unsigned flags) {
  Streams& all = streams();
  const auto over = [&](Mark end) { return all.host.covers(end); };
  const auto old = std::find_if(all.ends.begin(), all.ends.end(), over);
  const size_t number = old == all.ends.end() ? all.numbers++ : old->stream;
  if (old != all.ends.end()) all.ends.erase(old);
  Stream* const stream = new Stream{number, flags};
  stream->id = ++all.ids;
  all.live.insert(stream);
  return stream;
}

void destroy_stream(Stream* stream) {
  streams().ends.push_back({stream->number, stream->last.serial});
  streams().live.erase(stream);
  delete stream;
}

Mark enqueue(Stream& stream) {
  Streams& all = streams();
  const bool blocking = !(stream.flags & cudaStreamNonBlocking);
  stream.after.add(all.host);
  if (blocking) stream.after.add(&stream == &all.legacy ? all.all_blocking : all.legacy.after);
  stream.last = {stream.number, ++all.serials};
  stream.after.add(stream.last);
  all.all.add(stream.last);
  if (blocking) all.all_blocking.add(stream.after);
  return stream.last;
}

Progress& host_progress() { return streams().host; }

void wait_for_stream(Stream& stream) {
  enqueue(stream);
  host_progress().add(stream.after);
}

void wait_for_device() { host_progress().add(streams().all); }

cudaError_t submit(cudaStream_t handle, Task task) {
  if (running_block) {
    return api_call([&] {
      streams().from_kernel.push_back({std::move(task),
                                       running_block->checked ? call_stack() : CallStack{},
                                       handle == cudaStreamTailLaunch});
      return cudaSuccess;
    });
  }
  return with_stream(handle, [&](Stream& stream) {
    const std::optional<cudaError_t> taken = capturer ? capturer->take(stream, task) : std::nullopt;
    return taken ? *taken : task(stream);
  });
}

// One after the other, and each with all that descends from it. Tail launches come last.
void run_tasks_of_kernels(Stream& stream) {
  std::vector<TaskOfKernel>& fresh = streams().from_kernel;
  if (fresh.empty()) return;
  std::deque<TaskOfKernel> waiting;
  streams().runs_task_of_kernel = true;
  while (!gpu().fault && fresh.size() + waiting.size() > 0) {
    std::stable_partition(fresh.begin(), fresh.end(), [](auto& each) { return !each.is_tail; });
    waiting.insert(waiting.begin(), fresh.begin(), fresh.end());
    fresh.clear();
    const TaskOfKernel next = waiting.front();
    waiting.pop_front();
    const OnBehalfOf caller(next.where);
    next.task(stream);  // as on a GPU, the host does not hear of a launch that was refused
  }
  fresh.clear();
  streams().runs_task_of_kernel = false;
}

bool runs_task_of_kernel() { return streams().runs_task_of_kernel; }

Work::Work(Stream& stream, const char* name, bool plain)
    : stream_(stream), mark_(enqueue(stream)), name_(name) {
  if (predictor) predictor->work_begins(name, stream);
  if (!plain) memory_may_have_changed();
}

void Work::reads(const Span& span) const {
  if (predictor) predictor->work_touches(span, false);
  checker::work_touches(span, false, name_, mark_, stream_.after);
}

void Work::writes(const Span& span) const {
  if (predictor) predictor->work_touches(span, true);
  checker::work_touches(span, true, name_, mark_, stream_.after);
}

}  // namespace pop_emulator
