#include "tools/emulator/runtime/streams.hpp"

#include <set>

#include "tools/emulator/checker/events.hpp"

namespace pop_emulator {
namespace {

struct Streams {
  Stream legacy{0, cudaStreamDefault};
  std::set<Stream*> live;
  std::vector<Mark> ends;  // of those that were destroyed
  size_t numbers = 1;
  uint64_t serials = 0;
  Progress host, all, all_blocking;
};

Streams& streams() {
  static Streams& only = *new Streams;
  return only;
}

}  // namespace

Stream* find_stream(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return &streams().legacy;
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
  return *all.live.insert(new Stream{number, flags}).first;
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

void Work::reads(const Span& span) const {
  checker::work_touches(span, false, name_, mark_, stream_.after);
}

void Work::writes(const Span& span) const {
  checker::work_touches(span, true, name_, mark_, stream_.after);
}

}  // namespace pop_emulator
