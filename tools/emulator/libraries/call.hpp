// What all calls of the libraries share. A call checks its arguments, and submits work to a stream.
// The work declares its operands, which are checked in turn, and then computes on the host.
#pragma once

#include <functional>
#include <string>

#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/libraries/matrix.hpp"
#include "tools/emulator/runtime/memory.hpp"
#include "tools/emulator/runtime/streams.hpp"

namespace pop_emulator::libraries {

enum class Outcome { done, no_handle, invalid, unsupported, failed };  // each library has its names

// Thrown to end a call. Under the checker it is also a finding, since few programs test statuses.
struct Refusal {
  Outcome outcome;
  std::string what, advice;  // `what` follows the name of the call
  Fault fault = Fault::bad_argument;
  const char* title = "bad argument";
  const Region* region = nullptr;
};

[[noreturn]] void invalid(const std::string& what, const std::string& advice);
[[noreturn]] void unsupported(const std::string& what, const std::string& advice);
void expect_count(const char* name, int64_t count);  // not negative
void expect_on_host(const char* name, const void* pointer, const char* advice = "");
void check_host_room(const Matrix& on_host);  // as far as the size of its buffer is known

Outcome library_call(const char* name, const std::function<void()>& body);

class Operands {
 public:
  Operands(const char* call, Stream& stream) : call_(call), work_(stream, call) {}

  // Each returns its argument.
  Matrix reads(const Matrix& matrix) const;
  Matrix writes(const Matrix& matrix) const;
  Matrix updates(const Matrix& matrix) const { return writes(reads(matrix)); }

  // One of a batch, where `matrices` points at an array of pointers.
  Matrix pointed_at(const Matrix& matrices, int64_t index) const;

  bool may_be_on_host = false;

 private:
  void check_place(const Matrix& matrix, const char* verb) const;

  const char* call_;
  Work work_;
};

// Within library_call(). The job may run later, in a graph, so it must own all that it uses.
using Job = std::function<void(Operands&)>;
void submit_job(const char* call, cudaStream_t stream, Job job);
void submit_job_and_wait(const char* call, cudaStream_t stream, const Job& job);

// A factor such as alpha. The host reads its own at once, and one on the device is read by the job.
struct Scalar {
  Number value;
  Matrix on_device = {nullptr, nullptr, CUDA_R_32F};

  Number read(const Operands& operands) const {
    return on_device.name ? operands.reads(on_device)(0) : value;
  }
};
Scalar scalar(const char* name, const void* pointer, cudaDataType type, bool on_device);

}  // namespace pop_emulator::libraries
