// A library's call, as a task in a stream:
//
//   submit(stream, [=](Stream& in) {
//     const LibraryWork work(in, "cublasSaxpy");
//     if (!work.input("x", x) || !work.input("y", y) || !work.output("y", y)) {
//       return cudaErrorIllegalAddress;
//     }
//     ...
//   });
#pragma once

#include "tools/emulator/runtime/streams.hpp"

namespace pop_emulator {

// Both calls return false if the GPU could not touch the whole span: it is null, the host's, freed,
// or longer than its allocation. That is a finding, and so are a race with another stream and an
// input that nothing wrote. Name inputs first, because an output counts as written from then on.
class LibraryWork {
 public:
  LibraryWork(Stream& stream, const char* call) : work_(stream, call), call_(call) {}

  bool input(const char* argument, const Span& span) const;
  bool output(const char* argument, const Span& span) const;

 private:
  Work work_;
  const char* call_;  // a literal, since findings may need it much later
};

}  // namespace pop_emulator
