// Which work is sure to be over when other work starts? The emulator does everything at once, and
// keeps a clock for each stream and for the host, to know what a GPU would have been free to delay.
// Call these within api_call().
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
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

struct Captured;  // a place in a graph that is being captured

}  // namespace pop_emulator

struct CUstream_st {
  size_t number;
  unsigned flags;
  pop_emulator::Progress after{};  // what its next work comes after
  pop_emulator::Mark last{};
  uint64_t asked_about = 0;  // the serial that cudaStreamQuery last called not ready
  uint64_t id = 1;           // unlike its number, never used again
  int priority = 0;
  std::shared_ptr<pop_emulator::Captured> captured{};
};

struct CUevent_st {
  bool timed;
  std::optional<std::chrono::steady_clock::time_point> recorded{};
  pop_emulator::Mark mark{};
  pop_emulator::Progress after{};
  uint64_t asked_about = 0;
  std::shared_ptr<pop_emulator::Captured> captured{};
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

// Something for a stream to do. It owns what it needs, because a graph may run it later, and often.
using Task = std::function<cudaError_t(Stream&)>;

// Runs the task at once, unless the stream is being captured, or the caller is a kernel: that one's
// tasks run when it has ended. All work that a graph can hold goes this way.
cudaError_t submit(cudaStream_t handle, Task task);
void run_tasks_of_kernels(Stream& stream);
bool runs_task_of_kernel();

// Stream capture, which api/capture.cpp puts in place for as long as any is under way.
class Capturer {
 public:
  // These return nothing if no capture is concerned.
  virtual std::optional<cudaError_t> take(Stream& stream, Task& task) = 0;
  virtual std::optional<cudaError_t> record(CUevent_st& event, Stream& stream, unsigned flags) = 0;
  virtual std::optional<cudaError_t> wait(Stream& stream, CUevent_st& event, unsigned flags) = 0;

  // These object to what a graph cannot hold. `deed` is such as "allocates memory".
  virtual cudaError_t may_use(Stream& stream) = 0;
  virtual cudaError_t may_use(CUevent_st& event) = 0;
  virtual cudaError_t may(const char* deed, bool waits_for_device = false) = 0;

 protected:
  ~Capturer() = default;
};
extern Capturer* capturer;

template <class Body>
cudaError_t with_stream(cudaStream_t handle, const Body& body) {
  return api_call([&] {
    Stream* const stream = find_stream(handle);
    return stream ? body(*stream) : cudaErrorInvalidResourceHandle;
  });
}

// For work that the host waits for, and that therefore cannot be captured.
template <class Body>
cudaError_t in_stream(cudaStream_t handle, const Body& body) {
  return with_stream(handle, [&](Stream& stream) {
    const cudaError_t objection = capturer ? capturer->may_use(stream) : cudaSuccess;
    return objection ? objection : body(stream);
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
  // A plain copy or fill writes only where it calls checker::host_wrote().
  Work(Stream& stream, const char* name, bool plain = false);
  void reads(const Span& span) const;
  void writes(const Span& span) const;

 private:
  Stream& stream_;
  Mark mark_;
  const char* name_;
};

}  // namespace pop_emulator
