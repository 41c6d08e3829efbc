// Is this address one that the thread may touch, and has anything written it?
#include <algorithm>

#include "tools/emulator/checker/counter.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

struct Attempt {
  const char* address;
  size_t size;
  Touch touch;
  const void* pc;
  Scope scope = Scope::device;
};

// Managed and pinned memory starts out filled with this. The host may write there unseen, as fread
// does, so a word counts as unwritten only while it still holds the pattern.
constexpr uint32_t unwritten_word = 0xdbdbdbdb;

bool looks_unwritten(const Attempt& attempt) {
  const char* const end = attempt.address + attempt.size;
  for (const char* word = attempt.address - reinterpret_cast<uintptr_t>(attempt.address) % 4;
       word < end; word += 4) {
    if (memcmp(word, &unwritten_word, 4) != 0) return false;
  }
  return true;
}

Author* authors(Region& region) {
  if (!region.shadow.authors) {
    const size_t bytes = region.space == Space::shared ? most_shared_bytes : region.bytes;
    region.shadow.authors.reset(static_cast<Author*>(calloc(bytes, 1)));
  }
  return region.shadow.authors.get();
}

void report_access(Fault fault, const std::string& title, const Region& region,
                   const Attempt& attempt, const std::string& explanation) {
  const std::string what = element_name(region, attempt.address, attempt.size);
  Draft draft{fault,
              title,
              {{call_stack(), words(current_thread_name(), " ", verb(attempt.touch), " ", what)}},
              explanation};
  add_history(draft.clues, region);
  if (running_block) draft.thread = current_thread_number();
  draft.memory = &region;
  report(std::move(draft));
}

// The margins are mapped, so the thread can go on, as it mostly would on a GPU.
void report_out_of_bounds(const Region& region, const Attempt& attempt) {
  if (!first_time(Fault::out_of_bounds, attempt.pc)) return;
  const ArrayView array = array_at(region, attempt.address, attempt.size);
  const size_t element = array.element_bytes ? array.element_bytes : attempt.size;
  const ptrdiff_t elements = (region.begin + region.bytes - array.begin) / ptrdiff_t(element);
  std::string why = words("There is room for ", elements, elements == 1 ? " element" : " elements",
                          " of ", element, " bytes. ");
  if (attempt.address < region.begin) {
    why = "That lies before the start. Look at the first threads, at the edge of the data.";
  } else if (&region == &dynamic_shared_region()) {
    why += "The third number between the chevrons sets the size of extern __shared__, in bytes.";
  } else if (region.space == Space::shared) {
    why += "Is the block larger than the array was made for?";
  } else if (running_block) {
    why +=
        "A grid usually has more threads than there is work, so each must test its index. If "
        "it does, check the index and the size given to cudaMalloc, which is in bytes.";
  }
  report_access(Fault::out_of_bounds, "out-of-bounds access to " + memory_name(region), region,
                attempt, why);
}

void report_use_after_free(const Region& region, const Attempt& attempt) {
  if (!first_time(Fault::use_after_free, attempt.pc)) return;
  report_access(Fault::use_after_free, "use after free", region, attempt,
                "The memory may belong to something else by now. Free it after its last use.");
}

void report_uninitialised(const Region& region, const Attempt& attempt) {
  if (!first_time(Fault::uninitialised, attempt.pc)) return;
  std::string why =
      "Shared memory starts with whatever an earlier block left there. Every element "
      "that is read must be written first, also at the edges of the data. Did the thread that "
      "should write it return early?";
  if (region.host_may_touch()) {
    why =
        "cudaMallocManaged and cudaMallocHost do not clear memory, though it often looks so. Set "
        "it on the host, or with cudaMemset, before the launch.";
  } else if (region.space != Space::shared) {
    const size_t copied = region.shadow.filled_by_host;
    why = copied ? words("The host filled only the first ", copied, " of its ", region.bytes,
                         " bytes. cudaMemcpy and cudaMemset count bytes, not elements.")
                 : "cudaMalloc does not clear memory, though it often looks so on a first run. "
                   "Fill it with cudaMemcpy, cudaMemset or a kernel.";
  }
  report_access(Fault::uninitialised, "read of " + memory_name(region) + " that nothing wrote",
                region, attempt, why);
}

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

[[noreturn]] void report_wild(const Attempt& attempt) {
  const PointerArgument* origin = origin_of(attempt.address);
  std::string what = current_thread_name() + " " + verb(attempt.touch);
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

// Shared memory is new for each block.
void enter_shared(Region& region) {
  region.shadow.block = watch->block;
  region.shadow.fully_written = false;
  std::fill_n(authors(region), region.bytes, nobody);

  std::vector<const Region*>& arrays = watch->shared_arrays;
  if (std::find(arrays.begin(), arrays.end(), &region) != arrays.end()) return;
  arrays.push_back(&region);
  const Launch& launch = *running_block->launch;
  size_t total = launch.shared_bytes;
  for (const Region* array : arrays) total += array == &dynamic_shared_region() ? 0 : array->bytes;
  if (total <=
      (shared_limit(launch) > default_shared_bytes ? most_shared_bytes : default_shared_bytes))
    return;
  checker::illegal_launch(launch, words("Its shared arrays, fixed and dynamic, take ", total,
                                        " bytes together, which is more than a block may have."));
  running_block->stop(cudaErrorInvalidValue);
}

void check(const Attempt& attempt, bool needs_old_value) {
  Region* region = region_near(attempt.address);
  if (!region) report_wild(attempt);
  const char* last = attempt.address + attempt.size - 1;
  const bool inside = region->holds(attempt.address, attempt.size);
  if (!inside && region_near(last) != region) report_wild({last, 1, attempt.touch, attempt.pc});
  if (!is_read(attempt.touch) && region->space != Space::shared) {
    log_write(attempt.address, attempt.size, attempt.pc);
  }
  if (hot.rehearsing) return;
  if (region->freed_at) return report_use_after_free(*region, attempt);
  if (!inside) return report_out_of_bounds(*region, attempt);
  if (region->space == Space::shared && region->shadow.block != watch->block) enter_shared(*region);

  // The copy of a struct includes its padding, so one written byte is enough.
  const size_t offset = attempt.address - region->begin;
  Author* const first = authors(*region) + offset;
  if (needs_old_value && *first == nobody && !region->shadow.fully_written &&
      (!region->host_may_touch() || looks_unwritten(attempt)) &&
      std::all_of(first, first + attempt.size, [](Author author) { return author == nobody; })) {
    report_uninitialised(*region, attempt);
  }
  if (!is_read(attempt.touch)) std::fill_n(first, attempt.size, kernel_thread);

  Access now = watch->ordering.stamp(current_thread().id, attempt.touch, attempt.pc);
  now.block_scope = attempt.scope == Scope::block;
  if (attempt.touch == Touch::volatile_write) {
    now.fenced = watch->ordering.has_fenced(now.thread);
    now.tested = current_thread().last_polled == attempt.address;
  }
  check_for_races(*region, offset, attempt.size, now);
  if (hot.counting) counter::access(attempt.address, attempt.size, attempt.touch, attempt.pc);
}

}  // namespace

void check_access(const void* address, size_t size, Touch touch, const void* pc) {
  const int thread = current_thread().id;
  if (hot.write_unsettled && !is_read(touch)) checker::settle_write();
  if (touch == Touch::volatile_read) {
    if (++current_thread().polls % 16 == 0) running_block->yield();  // it may be waiting for a flag
    watch->ordering.observe(thread, address);
    current_thread().last_polled = address;
  }
  check({static_cast<const char*>(address), size, touch, pc}, is_read(touch));
  if (touch == Touch::volatile_write) watch->ordering.publish(thread, address);
}

void checker::atomic(AtomicOp op, Scope scope, const void* address, size_t size, const void* pc) {
  settle_write();
  if (reinterpret_cast<uintptr_t>(address) % size) misaligned(address, size);
  const bool conditional = op >= AtomicOp::swap_if && op <= AtomicOp::bit_or;
  const int thread = current_thread().id;
  watch->ordering.observe(thread, address);
  check({static_cast<const char*>(address), size,
         conditional ? Touch::conditional_atomic : Touch::atomic, pc, scope},
        op != AtomicOp::exchange);
  watch->ordering.publish(thread, address);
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

void check_host_access(const void* address, size_t size, Touch touch, const void* pc) {
  const std::lock_guard lock(gpu().mutex);
  const Attempt attempt{static_cast<const char*>(address), size, touch, pc};
  Region* region = region_near(address);
  if (!region) return;
  if (!region->host_may_touch()) {
    if (!first_time(Fault::device_pointer, pc)) return;
    return report_access(Fault::device_pointer, "device memory used on the host", *region, attempt,
                         region->variable.name
                             ? "The host has only a stand-in for such a variable. Use "
                               "cudaMemcpyToSymbol and cudaMemcpyFromSymbol."
                             : "With a GPU, the program would crash here. Move the data with "
                               "cudaMemcpy, or allocate it with cudaMallocManaged.");
  }
  if (region->freed_at) return report_use_after_free(*region, attempt);
  if (!region->holds(address, size)) return report_out_of_bounds(*region, attempt);

  Author* const first = authors(*region) + (attempt.address - region->begin);
  if (!is_read(touch)) std::replace(first, first + size, nobody, host);

  const Access* write = last_write(*region, attempt.address - region->begin);
  if (!write || write->block < watch->first_unfinished ||
      !first_time(Fault::missing_synchronize, pc))
    return;
  report(
      {Fault::missing_synchronize,
       "the host does not wait for the kernel",
       {{call_stack(), words("the host ", verb(touch), " ", element_name(*region, address, size))},
        {{lengthen(write->pc)},
         words(thread_name(write->block, write->thread), " of ",
               watch->launch_of(write->block).kernel, " writes it")}},
       "A launch returns at once, and the kernel runs later. Call cudaDeviceSynchronize() before "
       "the host uses the results.",
       2});
}

void checker::allocated(Region& region) {
  if (!present || !region.host_may_touch()) return;
  std::fill_n(reinterpret_cast<uint32_t*>(region.begin), (region.bytes + 3) / 4, unwritten_word);
}

void checker::host_wrote(const void* to, size_t bytes, const void* copied_from) {
  Region* target = present ? region_near(to) : nullptr;
  if (!target) return;
  Author* const first = authors(*target) + (static_cast<const char*>(to) - target->begin);
  if (to == target->begin + target->shadow.filled_by_host) target->shadow.filled_by_host += bytes;
  Region* source = region_near(copied_from);
  if (!source || source->host_may_touch() || source->shadow.fully_written) {
    std::fill_n(first, bytes, host);
    return;
  }
  // What nothing wrote is no better for being copied.
  memmove(first, authors(*source) + (static_cast<const char*>(copied_from) - source->begin), bytes);
  std::replace(first, first + bytes, kernel_thread, host);
}

}  // namespace pop_emulator
