// Which work is sure to be over when other work starts? The emulator does everything at once, and
// keeps a clock for each stream and for the host, to know what a GPU would have been free to delay.
// Call these within api_call().
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <vector>

#include "tools/emulator/runtime/gpu.hpp"

namespace pop_emulator {

struct Mark {  // a place in a stream
  size_t stream = 0;
  uint64_t serial = 0;
};

class Progress {  // how far each stream is known to have come
 public:
  bool covers(Mark mark) const {
    return mark.serial <= (mark.stream < done_.size() ? done_[mark.stream] : 0);
  }
  void add(Mark mark) {
    if (done_.size() <= mark.stream) done_.resize(mark.stream + 1);
    done_[mark.stream] = std::max(done_[mark.stream], mark.serial);
  }
  void add(const Progress& other) {
    for (size_t i = 0; i < other.done_.size(); ++i) add({i, other.done_[i]});
  }

 private:
  std::vector<uint64_t> done_;
};

}  // namespace pop_emulator

struct CUstream_st {
  size_t number;
  unsigned flags;
  pop_emulator::Progress after{};  // what its next work comes after
  pop_emulator::Mark last{};
  uint64_t asked_about = 0;  // the serial that cudaStreamQuery last called not ready
};

namespace pop_emulator {

using Stream = CUstream_st;

Stream* find_stream(cudaStream_t handle);  // null if it was destroyed, or never created
Stream* create_stream(unsigned flags);
void destroy_stream(Stream* stream);

// Puts one piece of work at the end of the stream, by the rules of the legacy default stream too.
Mark enqueue(Stream& stream);

Progress& host_progress();  // of all threads of the host together
void wait_for_stream(Stream& stream);
void wait_for_device();

template <class Body>
cudaError_t in_stream(cudaStream_t handle, const Body& body) {
  return api_call([&] {
    Stream* const stream = find_stream(handle);
    return stream ? body(*stream) : cudaErrorInvalidResourceHandle;
  });
}

struct Span {  // rows of bytes
  const void* begin;
  size_t row_bytes, rows = 1, pitch = row_bytes;

  char* row(size_t n) const { return static_cast<char*>(const_cast<void*>(begin)) + n * pitch; }
  size_t extent() const { return (rows - 1) * pitch + row_bytes; }
};

// Work in a stream that is no kernel: a copy, or a library's call. It tells the checker what it
// touches, which must lie within its allocation.
class Work {
 public:
  Work(Stream& stream, const char* name) : stream_(stream), mark_(enqueue(stream)), name_(name) {}
  void reads(const Span& span) const;
  void writes(const Span& span) const;

 private:
  Stream& stream_;
  Mark mark_;
  const char* name_;
};

}  // namespace pop_emulator
