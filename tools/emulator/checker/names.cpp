// How a report speaks of threads and addresses.
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {

std::string thread_name(const Access& access) {
  const Launch& launch = access.launch->shape;
  const std::string thread = words("thread ", position(access.thread, launch.block));
  if (!access.gang_start) return thread + " of an early block";
  return words(thread, " of block ", block_in_gang(launch, access.gang, access.slot));
}

std::string thread_name(const Block& block, const Thread& thread) {
  return words("thread ", thread.index, " of block ", block.index);
}

std::string current_thread_name() {
  return running_block ? thread_name(*running_block, current_thread()) : "the host";
}

std::string verb(Touch touch) {
  return is_read(touch)                                    ? "reads"
         : is_write(touch) || touch == Touch::atomic_store ? "writes"
                                                           : "atomically updates";
}

std::string memory_name(const Region& region) {
  switch (region.space) {
    case Space::shared: return region.home ? "another block's shared memory" : "shared memory";
    case Space::constant: return "constant memory";
    default: return "global memory";
  }
}

ArrayView array_at(const Region& region, const void* address, size_t size) {
  if (region.dynamic) {
    auto found = watch->dynamic_shared.find(watch->launch().kernel);
    if (found == watch->dynamic_shared.end()) found = watch->dynamic_shared.find("");
    if (found == watch->dynamic_shared.end()) return {region.variable.name, region.begin, size, 0};
    return {found->second.name, region.begin, found->second.element_bytes, 0};
  }
  if (const Variable& variable = region.variable; variable.name) {
    return {variable.name, region.begin, variable.element_bytes, variable.row_length};
  }
  // Several arguments may point into one allocation. Take the nearest below the address.
  const PointerArgument* best = nullptr;
  for (const PointerArgument& argument : watch->arguments) {
    if (!running_block || region_near(argument.address) != &region) continue;
    const auto distance = [&](const PointerArgument& from) {
      return static_cast<size_t>(static_cast<const char*>(address) - from.address);
    };
    if (!best || distance(argument) < distance(*best)) best = &argument;
  }
  if (!best) return {"", region.begin, size, 0};
  return {best->name, best->address, best->element_bytes ? best->element_bytes : size, 0};
}

std::string element_name(const Region& region, const void* address, size_t size) {
  const ArrayView array = array_at(region, address, size);
  const ptrdiff_t offset = static_cast<const char*>(address) - array.begin;
  if (array.name.empty()) return words("byte ", offset, " of a buffer");
  if (array.element_bytes == 0) {  // a single number, or a struct
    return offset == 0 && size == region.bytes ? array.name
                                               : words("byte ", offset, " of ", array.name);
  }

  const auto element = static_cast<ptrdiff_t>(array.element_bytes);
  const ptrdiff_t index = (offset - (offset < 0 ? element - 1 : 0)) / element;
  const auto row = static_cast<ptrdiff_t>(array.row_length);
  if (row && index >= 0) return words(array.name, "[", index / row, "][", index % row, "]");
  return words(array.name, "[", index, "]");
}

void add_history(std::vector<Clue>& clues, const Region& region) {
  const auto add = [&](const void* call, const CallStack& through, const std::string& what) {
    if (call) clues.push_back({through.empty() ? CallStack{call} : through, what});
  };
  add(region.allocated_at, region.allocated_through,
      words("its ", region.bytes, " bytes were allocated here"));
  add(region.freed_at, region.freed_through, "and freed here");
}

}  // namespace pop_emulator
