// A kernel's access: is the address one that the thread may touch, and has anything written it?
#include <algorithm>

#include "tools/emulator/checker/budget.hpp"
#include "tools/emulator/checker/counter.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/listener.hpp"
#include "tools/emulator/checker/races.hpp"
#include "tools/emulator/checker/repeats.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/write_log.hpp"

namespace pop_emulator {
namespace {

constexpr size_t small_region_bytes = 256 << 10;  // has cells throughout, for last_writer()

void count_shared(const Region& array) {
  std::vector<const Region*>& arrays = watch->shared_arrays;
  if (std::find(arrays.begin(), arrays.end(), &array) != arrays.end()) return;
  arrays.push_back(&array);
  const Launch& launch = *running_block->launch;
  size_t total = launch.shared_bytes;
  for (const Region* each : arrays) total += each->dynamic ? 0 : each->bytes;
  const bool raised = shared_limit(watch->launch().shape) > default_shared_bytes;
  if (const size_t fixed = total - launch.shared_bytes; fixed > default_shared_bytes) {
    checker::illegal_launch(
        launch,
        words("Its shared arrays of fixed size take ", fixed,
              " bytes together, and nvcc refuses more than 48 KiB. Use extern __shared__."));
  } else if (total > (raised ? model().shared_per_block : default_shared_bytes)) {
    checker::illegal_launch(launch, words("Its shared arrays, fixed and dynamic, take ", total,
                                          " bytes together, which is more than a block may have.",
                                          architecture_with_shared(total)));
  } else {
    return;
  }
  running_block->stop(cudaErrorInvalidValue);
}

// At a gang's first access to the region. Shared memory is new for each.
void enter(Region& region) {
  Shadow& shadow = region.shadow;
  shadow.make_lines(region.capacity());
  shadow.mark_written(0, 0, region.capacity());
  if (region.space == Space::shared || time_of(shadow.gang) < watch->launch().start) shadow.close();
  shadow.idle = false;
  shadow.gang = hot.gang;
  shadow.is_shared = region.space == Space::shared;
  shadow.floor = shadow.is_shared ? hot.gang : watch->horizon;
  shadow.may_use_runs = !shadow.is_shared && region.bytes > small_region_bytes;
  if (!shadow.is_shared) return;
  shadow.clear_written(region.bytes);
  count_shared(region.home ? *region.home : region);
}

void check_that_block_lives(const Region& parked, const Attempt& attempt) {
  if (running_block->gang.block(parked.slot).live() > 0) return;
  if (!first_time(Fault::use_after_free, attempt.site.pc)) return;
  report_access(Fault::use_after_free, "shared memory of a block that has ended", parked, attempt,
                "A block's shared memory is gone when its last thread ends. Let the whole cluster "
                "meet at its barrier before any block leaves the kernel.");
}

bool is_in_registered_memory(const Attempt& attempt) {
  if (!find_registered(attempt.address, attempt.size)) return false;
  if (first_time(Fault::none, &gpu().registered)) {
    leave_unchecked("In memory from cudaHostRegister, only the bounds of accesses were checked.");
  }
  return true;
}

void report_constant_write(const Region& region, const Attempt& attempt) {
  if (!first_time(Fault::wrong_space, attempt.site.pc)) return;
  report_access(
      Fault::wrong_space, "a write to constant memory", region, attempt,
      "Kernels can only read it. Set it from the host with cudaMemcpyToSymbol, or declare "
      "the variable __device__.");
}

// Returns the region, if the access is one that can be checked further.
Region* admit(const Attempt& attempt) {
  Region* const region = region_near(attempt.address);
  if (!region && is_in_registered_memory(attempt)) return ++effects_outside_memory, nullptr;
  if (!region) report_wild(attempt);
  const char* last = attempt.address + attempt.size - 1;
  const bool inside = region->holds(attempt.address, attempt.size);
  if (!inside && region_near(last) != region) report_wild({last, 1, attempt.site});

  const bool writes = !is_read(attempt.site.touch);
  if (writes && region->space != Space::shared) {
    write_log.add(attempt.address, attempt.size, attempt.site.pc);
    if (hot.rehearsing && write_log.count == WriteLog::most) running_block->stop(cudaErrorUnknown);
  }
  if (hot.rehearsing) return nullptr;
  if (region->freed_at) return report_use_after_free(*region, attempt), nullptr;
  if (!inside) return report_out_of_bounds(*region, attempt), nullptr;
  if (writes && region->space == Space::constant)
    return report_constant_write(*region, attempt), nullptr;

  Shadow& shadow = region->shadow;
  if (shadow.gang != hot.gang) enter(*region);
  shadow.last_use[writes] = hot.gang;
  if (writes) shadow.digest_epoch = 0;
  if (is_atomic(attempt.site.touch)) shadow.last_use[0] = hot.gang;
  if (region->home) {
    check_that_block_lives(*region, attempt);
  } else if (!shadow.windows[writes].holds(attempt.address - region->begin, attempt.size)) {
    shadow.windows[writes] = check_against_copies(*region, attempt);
  }
  return region;
}

void check_written(const Region& region, const Attempt& attempt) {
  if (!nothing_wrote(region, attempt.address, attempt.size)) return;
  const bool others_may_have = watch->skipped_gangs && !region.shadow.is_shared;
  // It starts out as zeros here, so any other byte comes from a store that no hook saw.
  const bool changed =
      region.space == Space::global &&
      std::any_of(attempt.address, attempt.address + attempt.size, [](char c) { return c != 0; });
  if (!others_may_have && !changed) report_uninitialised(region, attempt);
}

enum class Counted { by_lane, in_bulk, never };

void check(const Attempt& attempt, bool needs_old_value, Counted counted = Counted::by_lane) {
  const Touch touch = attempt.site.touch;
  hot.spent += 2 * access_cost + attempt.size / 2;
  if (hot.write_unsettled && !is_read(touch)) settle_write();
  if (hot.searching) note_value(attempt.site.pc, reinterpret_cast<uintptr_t>(attempt.address), 0);
  if (is_heard() && counted != Counted::never)
    listener->access(attempt, counted == Counted::in_bulk);
  Region* const region = admit(attempt);
  if (!region) return;

  if (needs_old_value) check_written(*region, attempt);
  if (!is_read(touch))
    region->shadow.mark_written(attempt.address - region->begin, attempt.size, 0);
  check_for_races(*region, attempt);
  if (!hot.counting || counted == Counted::never) return;
  (counted == Counted::by_lane ? counter::access : counter::bulk)(attempt.address, attempt.size,
                                                                  touch, attempt.site.pc);
}

// The way that nearly every access takes. It calls nothing, and gives up at the first doubt.
template <Touch touch>
POP_INLINE bool is_plainly_sound(const char* address, size_t size, const void* pc, int thread) {
  const Region* const region =
      device_range.owners[(address - device_range.begin) / DeviceRange::page_bytes];
  if (!region || hot.detour) return false;
  const Shadow& shadow = region->shadow;
  const size_t offset = address - region->begin;
  if (shadow.gang != hot.gang || !shadow.windows[touch == Touch::write].holds(offset, size) ||
      size > line_bytes - offset % line_bytes) {
    return false;
  }
  if (!shadow.fully_written) {
    uint64_t& written = shadow.written_bits()[offset / line_bytes];
    const uint64_t mask = ~uint64_t{0} >> (line_bytes - size) << offset % line_bytes;
    if (touch == Touch::read && !(written & mask)) return false;
    if (touch == Touch::write) written |= mask;
  }
  const Stamp site = watch->history.recent_bits_of({pc, touch});
  if (!site || !is_plainly_no_race<touch>(shadow, offset, size, hot.now | site | thread, thread)) {
    return false;
  }
  if (touch == Touch::write && !shadow.is_shared) write_log.add(address, size, pc);
  hot.spent += access_cost;
  return true;
}

__attribute__((noinline)) void check_fully(const char* address, size_t size, Touch touch,
                                           const void* pc) {
  const Unwatched unwatched;
  check({address, size, {pc, touch}}, touch == Touch::read);
}

Attempt attempt_of_call(const void* address, size_t size, Touch touch, Ticket work) {
  return {static_cast<const char*>(address), size, {current_thread().called_at, touch}, work};
}

}  // namespace

template <Touch touch, size_t Size>
__attribute__((noinline)) void check_plain(const char* address, size_t size, const void* pc,
                                           int thread) {
  if (!is_plainly_sound<touch>(address, Size ? Size : size, pc, thread)) {
    check_fully(address, size, touch, pc);
  }
}

template void check_plain<Touch::read, 0>(const char*, size_t, const void*, int);
template void check_plain<Touch::read, 4>(const char*, size_t, const void*, int);
template void check_plain<Touch::write, 0>(const char*, size_t, const void*, int);
template void check_plain<Touch::write, 4>(const char*, size_t, const void*, int);

void check_access(const void* address, size_t size, Touch touch, const void* pc) {
  Thread& thread = current_thread();
  Site site{pc, touch};
  if (touch == Touch::volatile_read) {
    if (++thread.polls % 16 == 0) running_block->yield();  // it may be waiting for a flag
    watch->ordering.observe(thread.number, address);
    thread.last_polled = address;
  } else if (touch == Touch::volatile_write) {
    site.fenced = watch->ordering.has_fenced(thread.number);
    site.tested = thread.last_polled == address;
  }
  check({static_cast<const char*>(address), size, site}, is_read(touch));
  if (touch == Touch::volatile_write) watch->ordering.publish(thread.number, address);
}

void checker::atomic(AtomicOp op, Scope scope, const void* address, size_t size, const void* pc) {
  expect_aligned(address, size);
  const bool conditional = op >= AtomicOp::swap_if && op <= AtomicOp::bit_or;
  Site site{pc, conditional ? Touch::conditional_atomic : Touch::atomic, scope == Scope::block};
  site.system_scope = scope == Scope::system;
  watch->ordering.observe(current_thread().number, address);
  check({static_cast<const char*>(address), size, site}, op != AtomicOp::exchange);
  watch->ordering.publish(current_thread().number, address);
}

void checker::atomic_load(Scope scope, const void* address, size_t size, const void* pc) {
  watch->ordering.note_flag_read(current_thread().number);
  expect_aligned(address, size);
  watch->ordering.observe(current_thread().number, address);
  check(
      {static_cast<const char*>(address), size, {pc, Touch::volatile_read, scope == Scope::block}},
      true);
}

void checker::atomic_store(Scope scope, const void* address, size_t size, const void* pc) {
  expect_aligned(address, size);
  check({static_cast<const char*>(address), size, {pc, Touch::atomic_store, scope == Scope::block}},
        false);
  watch->ordering.publish(current_thread().number, address);
}

void checker::mbarrier_access(const void* address, Touch touch, const void* pc) {
  expect_aligned(address, 8);
  check({static_cast<const char*>(address), 8, {pc, touch}}, false, Counted::never);
}

void checker::access(const void* address, size_t size, Touch touch, Ticket work) {
  check(attempt_of_call(address, size, touch, work), touch != Touch::write);
}

void checker::bulk_access(const void* address, size_t size, Touch touch, Ticket work) {
  check(attempt_of_call(address, size, touch, work), touch != Touch::write, Counted::in_bulk);
}

void checker::expect_aligned(const void* address, size_t alignment) {
  if (reinterpret_cast<uintptr_t>(address) % alignment) misaligned(address, alignment);
}

}  // namespace pop_emulator
