// What the host does to the GPU's memory: with its own loads and stores, and with copies.
#include <algorithm>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

// Managed and pinned memory starts out filled with this. The host may write there unseen, as fread
// does, so a word counts as unwritten only while it still holds the pattern.
constexpr uint32_t unwritten_word = 0xdbdbdbdb;

__attribute__((noinline)) void look_closer(Region& region, const Attempt& attempt) {
  const std::lock_guard lock(gpu().mutex);
  const AsDevice as_device;
  if (!region.host_may_touch()) {
    if (!first_time(Fault::device_pointer, attempt.site.pc)) return;
    if (HostAsDevice::algorithms_of_host > 0) {
      return report_access(Fault::device_pointer, "device memory used on the host", region, attempt,
                           "Thrust takes a plain pointer to be the host's. Pass thrust::device as "
                           "the first argument, or wrap the pointer in thrust::device_ptr.");
    }
    return report_access(Fault::device_pointer, "device memory used on the host", region, attempt,
                         region.variable.name
                             ? "The host has only a stand-in for such a variable. Use "
                               "cudaMemcpyToSymbol and cudaMemcpyFromSymbol."
                             : "With a GPU, the program would crash here. Move the data with "
                               "cudaMemcpy, or allocate it with cudaMallocManaged.");
  }
  if (region.freed_at) return report_use_after_free(region, attempt);
  if (!region.holds(attempt.address, attempt.size)) return report_out_of_bounds(region, attempt);
  check_host_against_streams(region, attempt);
  const size_t written = is_read(attempt.site.touch) ? 0 : attempt.size;
  region.shadow.mark_written(attempt.address - region.begin, written, region.bytes);
}

}  // namespace

// The copy of a struct includes its padding, so one written byte is enough.
bool nothing_wrote(const Region& region, const char* address, size_t size) {
  if (region.shadow.any_written(address - region.begin, size)) return false;
  if (!region.host_may_touch()) return true;
  for (const char* word = address - reinterpret_cast<uintptr_t>(address) % 4; word < address + size;
       word += 4) {
    if (memcmp(word, &unwritten_word, 4) != 0) return false;
  }
  return true;
}

void check_host_access(const void* address, size_t size, Touch touch, const void* pc) {
  Region* const region = region_near(address);
  if (region && HostAsDevice::current) {
    const char* const first = static_cast<const char*>(address);
    return HostAsDevice::current->access(*region, first, size, !is_read(touch));
  }
  if (!region || AsDevice::depth > 0) return;
  const size_t offset = static_cast<const char*>(address) - region->begin;
  if (!region->shadow.idle || !region->holds(address, size) ||
      size > line_bytes - offset % line_bytes) {
    return look_closer(*region, {static_cast<const char*>(address), size, {pc, touch}});
  }
  if (is_read(touch)) return;
  region->shadow.written_bits()[offset / line_bytes] |= ~uint64_t{0} >> (line_bytes - size)
                                                                            << offset % line_bytes;
}

void checker::allocated(Region& region) {
  if (!present || !region.host_may_touch()) return;
  std::fill_n(reinterpret_cast<uint32_t*>(region.begin), (region.bytes + 3) / 4, unwritten_word);
}

void checker::allocation_failed(size_t bytes) {
  constexpr size_t largest_gpu = size_t{192} << 30;
  if (!present || !is_stand_alone() || bytes > largest_gpu) return;
  watch->out_of_memory = true;
  leave_unchecked(words("The program asked for more memory than the emulated GPU's ",
                        memory_bytes() >> 30, " GiB. Make its arrays smaller."));
}

void checker::host_wrote(const void* to, size_t bytes, const void* copied_from) {
  Region* const target = present ? region_near(to) : nullptr;
  if (!target) return;
  Shadow& shadow = target->shadow;
  const size_t offset = static_cast<const char*>(to) - target->begin;
  shadow.digest_epoch = 0;
  if (offset == shadow.filled_by_host) shadow.filled_by_host += bytes;
  bytes == target->bytes ? shadow.forget_accesses() : shadow.forget_accesses(offset, bytes);

  const Region* const source = region_near(copied_from);
  const size_t from = source ? static_cast<const char*>(copied_from) - source->begin : 0;
  if (!source || source->host_may_touch() || source->shadow.all_written(from, bytes)) {
    shadow.fully_written |= bytes == target->bytes;
    if (!shadow.fully_written) shadow.mark_written(offset, bytes, target->bytes);
    return;
  }

  // What nothing wrote is no better for being copied.
  if (std::exchange(shadow.fully_written, false))
    shadow.mark_written(0, target->bytes, target->bytes);
  for (size_t at = 0, count; at < bytes; at += count) {
    count = std::min(line_bytes, bytes - at);
    if (source->shadow.any_written(from + at, count) &&
        !source->shadow.all_written(from + at, count)) {
      count = 1;
    }
    shadow.mark_written(offset + at, count, target->bytes,
                        source->shadow.any_written(from + at, count));
  }
}

}  // namespace pop_emulator
