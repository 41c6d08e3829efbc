#include "tools/emulator/checker/watch.hpp"

#include <cuda_emulator.h>

#include <algorithm>
#include <set>

#include "tools/emulator/checker/budget.hpp"
#include "tools/emulator/checker/counter.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/listener.hpp"
#include "tools/emulator/checker/rehearsal.hpp"
#include "tools/emulator/checker/repeats.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/runtime/predictor.hpp"

namespace pop_emulator {

Watch* watch;
HotState hot;
bool checker::present;

namespace {

Draft illegal(const Launch& launch, const std::string& why, CallStack where) {
  const std::string what = words("launches ", launch.name, " as a grid of ", launch.grid,
                                 " blocks, each of ", launch.block, " threads");
  return {Fault::illegal_launch,
          "illegal launch",
          {{std::move(where), what}},
          why + " The kernel does not run, and only cudaGetLastError() would say so."};
}

}  // namespace

bool start_checker(bool sees_floats) {
  watch = new Watch;
  checker::present = true;
  sees_floats_compared = sees_floats;
  begin_session();
  return true;
}

void checker::launch_begins(const Launch& launch, Mark mark, const Progress& after) {
  // What kernels that are over did serves only last_writer(), so it goes when it takes much room.
  watch->horizon = horizon_for(after);
  if (Shadow::cell_bytes_in_use() > size_t{1} << 30) {
    for_each_region([](Region& region) {
      if (region.shadow.gang < watch->horizon) region.shadow.forget_accesses();
    });
  }
  if (time_of(~Stamp{0}) - watch->ordering.now() < uint64_t{1} << 32 && options().check) {
    leave_unchecked("The program ran for so long that the checker's clock ran out.");
    options().check = false;
  }

  watch->ordering.launch_begins(launch, after);
  watch->history.launches.push_back({launch.name, launch, mark, watch->ordering.now()});
  note_launch(mark, watch->ordering.now());
  watch->launching = true;
  watch->gangs_checked = gangs_begun = 0;
  watch->skipped_gangs = !options().check;
  watch->arguments.clear();
  watch->shared_arrays.clear();
  hot.counting = hot.write_unsettled = hot.rehearsing = hot.entered = hot.static_argument = false;
  show_progress_of(launch);
  if (options().check) return counter::launch_begins();
  // A stage switches it off only for trial runs, of which it gives no verdict.
  if (is_stand_alone()) leave_unchecked(words(launch.name, " ran with the checker switched off."));
}

void checker::gangs_go_unchecked() {
  publish_reports(watch->launch().kernel, false);
  watch->skipped_gangs = true;
  watch->ordering.skip_gangs();
  memory_may_have_changed();
}

void checker::launch_is_withdrawn() { watch->launching = false; }

void checker::launch_ends(bool whole) {
  watch->launching = false;
  show_no_progress();
  if (watch->skipped_gangs) {
    for_each_region([](Region& region) { region.shadow.fully_written = true; });
  }
  if (hot.counting) counter::launch_ends(watch->launch().kernel);
  publish_reports(watch->launch().kernel);
  if (listener) listener->launch_ends();
  if (!whole && is_stand_alone()) {
    leave_unchecked(watch->launch().kernel + " did not run to its end.");
  }
}

void checker::gang_begins(uint64_t number) {
  if (!hot.rehearsing) publish_reports_if_due(watch->launch().kernel);
  watch->ordering.gang_begins();
  watch->history.gang_begins(watch->ordering.now(), number);
  watch->gangs_checked += !hot.rehearsing;
  const Launch& launch = watch->launch().shape;
  hot.spent += static_cast<int64_t>(thread_cost * blocks_per_gang(launch) * volume(launch.block));
  if (is_heard()) listener->gang_begins(number);
  reset_steps();
  forget_outcome();
  forget_undefined_lanes();
  if (!hot.rehearsing) forget_blind_reads();
  forget_stuck_threads();
}

void checker::block_resumes() { watch->ordering.block_resumes(running_block->slot); }

void checker::thread_ends() {
  if (!hot.detour) return;
  settle_write();
  if (is_heard()) listener->thread_ends();
  const int warp = current_thread().warp();
  if (hot.counting && running_block->warps[warp].live == 0) counter::replay(warp);
}

void checker::thread_waits() {
  hot.spent += wait_cost;
  settle_write();
}

void checker::spend(int nanoseconds) { hot.spent += nanoseconds; }

void checker::thread_fails(Fault fault, const std::string& title, const std::string& what,
                           const std::string& explanation) {
  if (tracer) return tracer->fails(fault, what);
  report({fault, title, {{call_stack(), current_thread_name() + " " + what}}, explanation});
}

void checker::illegal_launch(const Launch& launch, const std::string& why) {
  if (predictor)
    leave_unchecked(words("The GPU would refuse the launch of ", launch.name, ". ", why));
  if (present) report(illegal(launch, why, call_stack()));
}

void checker::bad_call(Fault fault, const std::string& what, const std::string& explanation,
                       const Region* region) {
  if (predictor) leave_unchecked("The host " + what + ".");
  if (!present || (watch->out_of_memory && !region && fault == Fault::bad_copy)) return;
  const char* title = fault == Fault::bad_free   ? "bad free"
                      : fault == Fault::bad_copy ? "bad copy"
                                                 : "use after free";
  Draft draft{fault, title, {{call_stack(), "the host " + what}}, explanation};
  if (region) add_history(draft.clues, *region);
  report(std::move(draft));
}

static std::set<const void*>& entered_kernels() {
  static auto& kernels = *new std::set<const void*>;
  return kernels;
}

std::vector<const void*> checked_kernels() {
  return {entered_kernels().begin(), entered_kernels().end()};
}

bool enter_kernel(const char* name, bool restricted, int most_threads, int least_blocks, int) {
  if (running_block && tracer) {
    const Unwatched unwatched;
    tracer->enters({name, restricted, most_threads, least_blocks}, POP_CALLER);
  }
  if (running_block && (hot.entered || !running_block->checked)) return false;
  if (!running_block) {
    report({Fault::illegal_launch,
            "illegal launch",
            {{call_stack(), words("the host calls ", name, " like a function")}},
            words("It is a kernel, and needs a launch: ", name, "<<<grid, block>>>(...).")});
    give_up();
  }
  const Unwatched unwatched;
  hot.entered = true;
  entered_kernels().insert(__builtin_return_address(0));

  std::string& kernel = watch->launch().kernel;  // so far, what the launch called it
  if (kernel.find(name) == kernel.npos) kernel = name;
  const Launch& launch = *running_block->launch;
  if (volume(launch.block) > static_cast<uint64_t>(most_threads)) {
    report(illegal(launch, words("Its __launch_bounds__ allow ", most_threads, " threads."),
                   call_stack()));
    running_block->stop(cudaErrorInvalidValue);
  }
  return true;
}

void name_pointer(const char* name, const volatile void* pointer, size_t element_bytes) {
  const Unwatched unwatched;
  const char* address = static_cast<const char*>(const_cast<const void*>(pointer));
  watch->arguments.push_back({name, address, element_bytes});
  hot.static_argument |= address && !is_device_address(address) && is_in_static_storage(address);
}

// We cannot ask a struct for its members, so we look through its words for addresses on the GPU.
void name_pointers_in(const char* name, const volatile void* object, size_t bytes) {
  const Unwatched unwatched;
  std::vector<const char*> pointers(bytes / sizeof(char*));
  if (pointers.empty()) return;
  memcpy(pointers.data(), const_cast<const void*>(object), pointers.size() * sizeof(char*));
  const auto stray = [](const char* address) {
    const Region* region = region_near(address);
    return !region || !region->holds(address, 0);
  };
  pointers.erase(std::remove_if(pointers.begin(), pointers.end(), stray), pointers.end());
  for (size_t i = 0; i < pointers.size(); ++i) {
    const std::string member = pointers.size() == 1 ? name : words(name, ".#", i + 1);
    watch->arguments.push_back({member, pointers[i], 0});
  }
}

void checker::shared_declared() { hot.binding = running_block && running_block->checked; }

void checker::dynamic_shared_declared(const Variable& variable) {
  if (present && (!running_block || running_block->checked))
    watch->dynamic_shared[running_block ? watch->launch().kernel : ""] = variable;
}

}  // namespace pop_emulator
