#include "tools/emulator/api/library_work.hpp"

#include <cuda_emulator.h>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

struct LibraryBuffer {
  std::string use;  // "cublasSaxpy reads x"
  const Span& span;
  const Region* region = region_near(span.begin);

  bool complain(Fault fault, const char* title, const std::string& what,
                const std::string& explanation) const {
    if (!checker::present) return false;
    Draft draft{fault, title, {{call_stack(), use + what}}, explanation};
    if (region) add_history(draft.clues, *region);
    report(std::move(draft));
    return false;
  }

  bool is_reachable() const {
    if (!span.begin) {
      return complain(Fault::host_pointer, "null pointer on the device", ", which is null",
                      "Was it allocated, and did cudaMalloc succeed?");
    }
    if (!region) {
      return find_registered(span.begin, span.extent()) ||
             complain(Fault::host_pointer, "host pointer on the device",
                      ", which is in the host's memory",
                      "The library does its work on the GPU. Pass memory from cudaMalloc, and "
                      "move the data with cudaMemcpy.");
    }
    if (region->freed_at) {
      return complain(Fault::use_after_free, "use after free", ", which was freed",
                      "Free it after its last use.");
    }
    if (region->holds(span.begin, span.extent())) return true;
    const ptrdiff_t offset = span.row(0) - region->begin;
    return complain(Fault::out_of_bounds, "out-of-bounds access to global memory",
                    words(": bytes ", offset, " to ", offset + span.extent() - 1,
                          " of a buffer that has ", region->bytes),
                    "The call's sizes and strides reach beyond the buffer. They count elements, "
                    "while cudaMalloc counts bytes.");
  }

  // By the rule for kernels, but for 16 bytes at a time: an element's padding is never written.
  const char* first_unwritten() const {
    constexpr size_t piece = 16;
    for (size_t row = 0; row < span.rows; ++row) {
      const size_t offset = span.row(row) - region->begin;
      if (region->shadow.all_written(offset, span.row_bytes)) continue;
      for (size_t at = 0; at < span.row_bytes; at += piece) {
        const Attempt attempt{span.row(row) + at, std::min(piece, span.row_bytes - at), {}};
        if (region->shadow.any_written(offset + at, attempt.size)) continue;
        if (!region->host_may_touch() || looks_unwritten(attempt)) return attempt.address;
      }
    }
    return nullptr;
  }

  void check_written() const {
    if (!checker::present || !options().check || !region) return;
    if (const char* const address = first_unwritten()) {
      complain(Fault::uninitialised, "read of global memory that nothing wrote",
               words(", of which byte ", address - span.row(0), " was never written"),
               "New memory is not cleared, though it often looks so. Fill it with cudaMemcpy, "
               "cudaMemset or a kernel, all of which the call's sizes and strides cover.");
    }
  }
};

}  // namespace

bool LibraryWork::input(const char* argument, const Span& span) const {
  if (span.rows == 0 || span.row_bytes == 0) return true;
  const LibraryBuffer buffer{words(call_, " reads ", argument), span};
  if (!buffer.is_reachable()) return false;
  buffer.check_written();
  work_.reads(span);
  return true;
}

bool LibraryWork::output(const char* argument, const Span& span) const {
  if (span.rows == 0 || span.row_bytes == 0) return true;
  if (!LibraryBuffer{words(call_, " writes ", argument), span}.is_reachable()) return false;
  work_.writes(span);
  const Span rows = span.pitch == span.row_bytes ? Span{span.begin, span.extent()} : span;
  for (size_t row = 0; row < rows.rows; ++row) {
    checker::host_wrote(rows.row(row), rows.row_bytes, nullptr);
  }
  return true;
}

}  // namespace pop_emulator
