// What a call of CUB or Thrust touches. Each access is checked as it comes, and at the end they go
// to the stream as a few spans.
#include <emulator/library_call.h>

#include <memory>
#include <set>

#include "tools/emulator/api/graph.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

const char* lasting_name(const char* library, const char* function) {
  static auto& names = *new std::set<std::string>;
  const std::string without_arguments(function, strcspn(function, "<"));
  return names.insert(words(library, "::", without_arguments)).first->c_str();
}

void report_call(Fault fault, const char* title, const std::string& what,
                 const std::string& explanation) {
  if (checker::present) report({fault, title, {{call_stack(), what}}, explanation});
}

}  // namespace

class LibraryAccesses : HostAsDevice {
 public:
  LibraryAccesses(const char* library, const char* function, Stream& stream, bool host_waits)
      : name_(lasting_name(library, function)),
        only_copies_(strncmp(function, "copy", 4) == 0),
        host_waits_(host_waits),
        stream_(stream),
        work_(stream, name_) {
    if (checker::present) where_ = call_stack();
    current = this;
  }

  ~LibraryAccesses() override {
    current = nullptr;
    for (const Stretch& stretch : stretches_) {
      const Region* const region = region_near(stretch.begin);
      if (!region || region->freed_at) continue;  // it was the algorithm's own
      const Span span{stretch.begin, static_cast<size_t>(stretch.end - stretch.begin)};
      stretch.writes ? work_.writes(span) : work_.reads(span);
    }
    if (host_waits_) wait_for_stream(stream_);
  }

  void access(Region& region, const char* address, size_t size, bool writes) override {
    if (region.freed_at) {
      return fail(Fault::use_after_free, "use after free", region, address, size, writes,
                  "Free it after its last use.");
    }
    if (!region.holds(address, size)) {
      return fail(Fault::out_of_bounds, "out-of-bounds access to global memory", region, address,
                  size, writes,
                  words("The buffer has ", region.bytes,
                        " bytes. This call counts elements, and it does not make room for its "
                        "output."));
    }
    const size_t offset = address - region.begin;
    if (writes) {
      region.shadow.mark_written(offset, size, region.bytes);
    } else if (!only_copies_ && nothing_wrote(region, address, size)) {
      fail(Fault::uninitialised, "read of global memory that nothing wrote", region, address, size,
           writes, "cudaMalloc does not clear memory. Is the count of elements too large?");
    }
    note(region, address, address + size, writes);
  }

 private:
  struct Stretch {
    const Region* region;
    const char *begin, *end;
    bool writes;
  };

  // Scattered accesses would make too many stretches, so beyond a few the gaps are closed.
  void note(const Region& region, const char* begin, const char* end, bool writes) {
    constexpr size_t most_stretches = 16;
    Stretch* nearest = nullptr;
    ptrdiff_t least_gap = PTRDIFF_MAX;
    for (Stretch& stretch : stretches_) {
      if (stretch.region != &region || stretch.writes != writes) continue;
      const ptrdiff_t gap = std::max(begin - stretch.end, stretch.begin - end);
      if (gap >= least_gap) continue;
      nearest = &stretch;
      least_gap = gap;
    }
    if (!nearest || (least_gap > 0 && stretches_.size() < most_stretches)) {
      return stretches_.push_back({&region, begin, end, writes});
    }
    nearest->begin = std::min(nearest->begin, begin);
    nearest->end = std::max(nearest->end, end);
  }

  void fail(Fault fault, const char* title, const Region& region, const char* address, size_t size,
            bool writes, const std::string& explanation) {
    if (std::exchange(failed_, true)) return;
    if (size > 16 && fault == Fault::out_of_bounds && region.holds(address, 0)) {
      address = region.begin + region.bytes;  // of a long copy, name the first byte that is wrong
    }
    const std::string element = element_name(region, address, size > 16 ? 0 : size);
    Draft draft{fault,
                title,
                {{where_, words(name_, writes ? " writes " : " reads ", element)}},
                explanation};
    add_history(draft.clues, region);
    report(std::move(draft));
  }

  const std::lock_guard<std::recursive_mutex> lock_{gpu().mutex};
  const AsDevice as_device_;
  const char* const name_;
  const bool only_copies_, host_waits_;
  Stream& stream_;
  const Work work_;
  CallStack where_;
  std::vector<Stretch> stretches_;
  bool failed_ = false;
};

LibraryCall::LibraryCall(const char* library, const char* function, cudaStream_t stream,
                         bool host_waits)
    : on_host_(!library && !running_block) {
  HostAsDevice::algorithms_of_host += on_host_;
  if (!library || running_block || HostAsDevice::current) return;
  const std::lock_guard lock(gpu().mutex);
  Stream* const found = find_stream(stream);
  if (!found || is_captured(*found)) {
    fprintf(stderr, "%s: %s\n", lasting_name(library, function),
            found ? "the emulator does not cover this call in a stream that is being captured"
                  : "its stream was destroyed, or never created");
    exit(2);
  }
  accesses_ = new LibraryAccesses(library, function, *found, host_waits);
}

LibraryCall::~LibraryCall() {
  HostAsDevice::algorithms_of_host -= on_host_;
  delete accesses_;
}

void refuse_within_library(const char* file, int line) {
  if (!HostAsDevice::current) return;
  fprintf(stderr,
          "%s:%d: the emulator does not cover threadIdx or blockIdx in a functor of Thrust "
          "or CUB. Pass it an index, with thrust::tabulate or a counting iterator.\n",
          file, line);
  exit(2);
}

cudaError_t submit_library_job(const char* library, const char* function, cudaStream_t handle,
                               LibraryJob* new_job) {
  const std::shared_ptr<LibraryJob> job(new_job);
  return submit(handle, [=](Stream& stream) {
    const LibraryAccesses accesses(library, function, stream, false);
    job->run();
    return cudaSuccess;
  });
}

cudaError_t allocate_for_library(void** memory, Space space, size_t bytes) {
  const std::lock_guard lock(gpu().mutex);
  const cudaError_t error = space == Space::global    ? cudaMalloc(memory, bytes)
                            : space == Space::managed ? cudaMallocManaged(memory, bytes)
                                                      : cudaMallocHost(memory, bytes);
  Region* const region = error || !checker::present ? nullptr : region_near(*memory);
  if (region) region->allocated_through = call_stack();
  return error;
}

cudaError_t free_for_library(void* memory, Space space) {
  const std::lock_guard lock(gpu().mutex);
  Region* const region = checker::present ? region_near(memory) : nullptr;
  if (region && !region->freed_at) region->freed_through = call_stack();
  return space == Space::pinned ? cudaFreeHost(memory) : cudaFree(memory);
}

bool accept_device_pointer(const char* library, const char* function,
                           const volatile void* pointer) {
  if (region_near(const_cast<const void*>(pointer))) return true;
  report_call(Fault::host_pointer,
              pointer ? "host pointer on the device" : "null pointer on the device",
              words(library, "::", function, " gets a pointer that is not in device memory"),
              "It runs on the GPU, so its inputs and outputs need pointers from cudaMalloc or "
              "cudaMallocManaged. This holds for a single result or count too.");
  return false;
}

bool accept_temporary_storage(const char* function, const void* storage, size_t bytes,
                              size_t needed) {
  if (!accept_device_pointer("cub", function, storage)) return false;
  if (bytes >= needed) return true;
  report_call(Fault::out_of_bounds, "too little temporary storage",
              words("cub::", function, " gets ", bytes, " bytes, and needs ", needed),
              "Make the call twice. With a null pointer it only sets the size. Allocate that "
              "much, and call it again with the same size.");
  return false;
}

}  // namespace pop_emulator
