#include "tools/emulator/checker/watch.hpp"

#include <cuda_emulator.h>

#include <algorithm>

#include "tools/emulator/checker/counter.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/source_lines.hpp"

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

bool start_checker() {
  watch = new Watch;
  checker::present = true;
  begin_session();
  return true;
}

const PastLaunch& Watch::launch_of(uint32_t number) const {
  const auto begun = [&](const PastLaunch& launch) { return launch.first_block <= number; };
  return *(std::partition_point(launches.begin(), launches.end(), begun) - 1);
}

void checker::launch_begins(const Launch& launch) {
  watch->launches.push_back({launch.name, launch.grid, launch.block, watch->next_block});
  watch->ordering.launch_begins(watch->next_block);
  watch->next_block += static_cast<uint32_t>(volume(launch.grid));
  watch->launching = true;
  watch->blocks_begun = 0;
  watch->entered = false;
  watch->arguments.clear();
  watch->shared_arrays.clear();
  hot = {};
  if (options().check) return counter::launch_begins();
  // A stage switches it off only for trial runs, of which it gives no verdict.
  if (is_stand_alone()) leave_unchecked(words(launch.name, " ran with the checker switched off."));
  for_each_region([](Region& region) { region.shadow.fully_written = true; });
}

void checker::launch_ends(bool whole) {
  watch->launching = false;
  if (hot.counting) counter::launch_ends(watch->launches.back().kernel);
  publish_reports(watch->launches.back().kernel);
  if (!whole && is_stand_alone()) {
    leave_unchecked(watch->launches.back().kernel + " did not run to its end.");
  }
}

void checker::block_begins(uint64_t number) {
  watch->block = watch->launches.back().first_block + static_cast<uint32_t>(number);
  watch->ordering.block_begins(watch->block, running_block->threads.size());
  hot.steps_left = options().step_budget;
  watch->blocks_begun += !hot.rehearsing;
  forget_loop();
  forget_undefined_lanes();
}

void checker::thread_ends() {
  settle_write();
  const int warp = current_thread().warp();
  if (hot.counting && running_block->warps[warp].live == 0) counter::replay(warp);
}

void checker::host_waited() {
  if (present) watch->first_unfinished = watch->next_block;
}

void checker::illegal_launch(const Launch& launch, const std::string& why) {
  if (present) report(illegal(launch, why, call_stack()));
}

void checker::bad_call(Fault fault, const std::string& what, const std::string& explanation,
                       const Region* region) {
  if (!present) return;
  const char* title = fault == Fault::bad_free   ? "bad free"
                      : fault == Fault::bad_copy ? "bad copy"
                                                 : "use after free";
  Draft draft{fault, title, {{call_stack(), "the host " + what}}, explanation};
  if (region) add_history(draft.clues, *region);
  report(std::move(draft));
}

bool enter_kernel(const char* name, int most_threads, int, int) {
  if (!running_block) {
    report({Fault::illegal_launch,
            "illegal launch",
            {{call_stack(), words("the host calls ", name, " like a function")}},
            words("It is a kernel, and needs a launch: ", name, "<<<grid, block>>>(...).")});
    give_up();
  }
  if (watch->entered || !running_block->checked) return false;
  const Unwatched unwatched;
  watch->entered = true;

  std::string& kernel = watch->launches.back().kernel;  // so far, what the launch called it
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

void checker::dynamic_shared_declared(const Variable& variable) {
  if (present) watch->dynamic_shared[running_block ? watch->launches.back().kernel : ""] = variable;
}

std::optional<Writer> last_writer(const void* address) {
  const Region* region = region_near(address);
  if (!region || !region->holds(address, 1)) return {};
  const Access* write = last_write(*region, static_cast<const char*>(address) - region->begin);
  if (!write) return {};
  return Writer{source_line({lengthen(write->pc)}), watch->launch_of(write->block).kernel,
                thread_name(write->block, write->thread)};
}

}  // namespace pop_emulator
