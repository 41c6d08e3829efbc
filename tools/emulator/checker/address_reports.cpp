// The words for an access to an address that the thread may not touch, or that nothing has written.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

// The argument from which a 32-bit index most plausibly led to this address, or null.
const PointerArgument* origin_of(const char* address) {
  const PointerArgument* origin = nullptr;
  uintptr_t least = uintptr_t{1} << 36;
  for (const PointerArgument& argument : watch->arguments) {
    if (argument.element_bytes == 0) continue;
    const uintptr_t above = address - argument.address, below = -above;
    const uintptr_t wrapped =
        (uintptr_t{argument.element_bytes} << 32) - above;  // unsigned, below 0
    const uintptr_t distance = std::min({above, wrapped, std::max(below, below + (1 << 20))});
    if (distance >= least) continue;
    origin = &argument;
    least = distance;
  }
  return origin;
}

bool is_host_memory(const char* address) {
  const char* const page = address - reinterpret_cast<uintptr_t>(address) % getpagesize();
  return !is_device_address(address) && msync(const_cast<char*>(page), 1, MS_ASYNC) == 0;
}

}  // namespace

static Draft draft_of_access(Fault fault, const std::string& title, const Region& region,
                             const Attempt& attempt, const std::string& explanation) {
  const std::string what = element_name(region, attempt.address, attempt.size);
  Draft draft{
      fault,
      title,
      {{call_stack(), words(current_thread_name(), " ", verb(attempt.site.touch), " ", what)}},
      explanation};
  add_history(draft.clues, region);
  if (running_block) {
    draft.thread = current_thread_number();
    draft.clues[0].by = attempt.work ? first_stamp_at(attempt.work) | in_background
                                     : hot.now | current_thread().number;
    draft.clues[0].address = attempt.address;
  }
  draft.memory = &region;
  return draft;
}

void report_access(Fault fault, const std::string& title, const Region& region,
                   const Attempt& attempt, const std::string& explanation) {
  report(draft_of_access(fault, title, region, attempt, explanation));
}

// The margins are mapped, so the thread can go on, as it mostly would on a GPU.
void report_out_of_bounds(const Region& region, const Attempt& attempt) {
  if (!first_time(Fault::out_of_bounds, attempt.site.pc)) return;
  const ArrayView array = array_at(region, attempt.address, attempt.size);
  const size_t element = array.element_bytes ? array.element_bytes : attempt.size;
  const ptrdiff_t elements = (region.begin + region.bytes - array.begin) / ptrdiff_t(element);
  std::string why = words("There is room for ", elements, elements == 1 ? " element" : " elements",
                          " of ", element, " bytes. ");
  if (attempt.address < region.begin) {
    why = "That lies before the start. Look at the first threads, at the edge of the data.";
  } else if (region.dynamic) {
    why += "The third number between the chevrons sets the size of extern __shared__, in bytes.";
  } else if (region.space == Space::shared) {
    why += "Is the block larger than the array was made for?";
  } else if (region.pitch) {
    why += words("Its rows lie ", region.pitch,
                 " bytes apart. cudaMallocPitch gives that pitch in bytes, not in elements: find "
                 "a row with (float*)((char*)m + row * pitch).");
  } else if (running_block) {
    why +=
        "A grid usually has more threads than there is work, so each must test its index. If "
        "it does, check the index and the size given to cudaMalloc, which is in bytes.";
  }
  report_access(Fault::out_of_bounds, "out-of-bounds access to " + memory_name(region), region,
                attempt, why);
}

void report_use_after_free(const Region& region, const Attempt& attempt) {
  if (!first_time(Fault::use_after_free, attempt.site.pc)) return;
  report_access(Fault::use_after_free, "use after free", region, attempt,
                "The memory may belong to something else by now. Free it after its last use.");
}

void report_uninitialised(const Region& region, const Attempt& attempt) {
  const void* const pc = attempt.site.pc;
  const bool shared = region.space == Space::shared;
  if (shared ? !is_new_blind_read(pc) : !first_time(Fault::uninitialised, pc)) return;
  std::string why =
      "Shared memory starts with whatever an earlier block left there. Every element "
      "that is read must be written first, also at the edges of the data. Did the thread that "
      "should write it return early?";
  if (region.host_may_touch()) {
    why =
        "cudaMallocManaged and cudaMallocHost do not clear memory, though it often looks so. Set "
        "it on the host, or with cudaMemset, before the launch.";
  } else if (region.in_heap) {
    why = "malloc and new do not clear memory. Write each element before it is read.";
  } else if (!shared) {
    const size_t copied = region.shadow.filled_by_host;
    why = copied ? words("The host filled only the first ", copied, " of its ", region.bytes,
                         " bytes. cudaMemcpy and cudaMemset count bytes, not elements.")
                 : "cudaMalloc does not clear memory, though it often looks so on a first run. "
                   "Fill it with cudaMemcpy, cudaMemset or a kernel.";
  }
  Draft draft = draft_of_access(Fault::uninitialised,
                                "read of " + memory_name(region) + " that nothing wrote", region,
                                attempt, why);
  shared ? note_blind_read(pc, std::move(draft)) : report(std::move(draft));
}

void report_wild(const Attempt& attempt) {
  const PointerArgument* origin = origin_of(attempt.address);
  if (origin && is_device_address(origin->address) && is_host_memory(attempt.address)) {
    origin = nullptr;  // it only happens to lie near
  }
  std::string what = current_thread_name() + " " + verb(attempt.site.touch);
  if (origin) {
    what += words(" ", origin->name, "[",
                  (attempt.address - origin->address) / ptrdiff_t(origin->element_bytes), "]");
  }

  Draft draft{Fault::host_pointer, "host pointer on the device", {}, ""};
  if (origin ? is_device_address(origin->address) : is_device_address(attempt.address)) {
    draft = {Fault::out_of_bounds,
             "out-of-bounds access to global memory",
             {},
             "That is far outside every allocation. Did the index overflow, or go below zero in an "
             "unsigned type, or come from memory that holds something else?"};
  } else if (origin ? !origin->address : reinterpret_cast<uintptr_t>(attempt.address) < (1 << 24)) {
    if (watch->out_of_memory) running_block->stop(cudaErrorIllegalAddress);
    draft.title = "null pointer on the device";
    draft.explanation = "Was it allocated, and did cudaMalloc succeed?";
  } else {
    draft.explanation =
        "That address is not in device memory. A kernel needs a pointer from cudaMalloc or "
        "cudaMallocManaged. This holds for pointers inside a struct or an array too.";
  }
  draft.clues = {{call_stack(), origin ? what : what + " through a pointer"}};
  report(std::move(draft));
  running_block->stop(cudaErrorIllegalAddress);
}

void misaligned(const void* address, size_t alignment) {
  const Region* region = region_near(address);
  const std::string start = region ? " at " + element_name(*region, address, 0) : "";
  report(
      {Fault::misaligned,
       "misaligned access",
       {{call_stack(),
         words(current_thread_name(), " takes ", alignment, " bytes at once", start)}},
       words("The address of such an access must be a multiple of ", alignment,
             ", and this one is ", reinterpret_cast<uintptr_t>(address) % alignment,
             " bytes past one. Look at the offset that was added before the pointer was cast.")});
  running_block->stop(cudaErrorMisalignedAddress);
}

}  // namespace pop_emulator
