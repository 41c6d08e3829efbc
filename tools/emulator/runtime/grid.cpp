// A launch: are its numbers legal, and which core runs which block.
#include <cuda_emulator.h>

#include <atomic>
#include <chrono>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/cores.hpp"

namespace pop_emulator {
namespace {

bool fits(dim3 size, dim3 limit) {
  return size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

cudaError_t validate(const Launch& launch) {
  const auto illegal = [&](cudaError_t error, const std::string& why) {
    checker::illegal_launch(launch, why);
    return error;
  };
  const cudaError_t bad_shape = cudaErrorInvalidConfiguration;
  if (volume(launch.grid) == 0 || volume(launch.block) == 0) {
    return illegal(bad_shape,
                   "No size may be 0. If the grid came from n / threads, round up instead: "
                   "(n + threads - 1) / threads.");
  }
  if (volume(launch.block) > most_threads_per_block) {
    return illegal(
        bad_shape,
        words("A block has at most 1024 threads, and this one has ", volume(launch.block),
              ". Use more blocks. The grid comes first between the chevrons."));
  }
  if (!fits(launch.block, largest_block)) {
    return illegal(bad_shape, words("The largest block is ", largest_block, "."));
  }
  if (!fits(launch.grid, largest_grid)) {
    return illegal(bad_shape,
                   words("The largest grid is ", largest_grid, ". Put the long side in x."));
  }
  if (launch.shared_bytes > shared_limit(launch)) {
    return illegal(
        cudaErrorInvalidValue,
        words("It asks for ", launch.shared_bytes, " bytes of shared memory, and may have ",
              shared_limit(launch), ". cudaFuncSetAttribute raises that, up to ", most_shared_bytes,
              " on this card."));
  }
  if (!card().has(launch.stream)) {
    return illegal(cudaErrorInvalidResourceHandle, "Its stream was destroyed, or never created.");
  }
  return cudaSuccess;
}

cudaError_t run_on_one_core(const Launch& launch, bool checked) {
  Block& block = Block::of_this_core();
  block.prepare(launch, checked);
  const uint64_t blocks = volume(launch.grid);
  const std::vector<int> order = in_chosen_order(options().order == Order::forward ? 0 : blocks);
  for (uint64_t n = 0; n < blocks; ++n) {
    const uint64_t number = order.empty() ? n : order[n];
    if (const cudaError_t fault = block.run(number)) return fault;
    if (checked) checker::block_ends(number);
  }
  return cudaSuccess;
}

// Waking the other cores costs more than a small grid does, so this one makes a start alone.
cudaError_t run_on_all_cores(const Launch& launch) {
  using Clock = std::chrono::steady_clock;
  std::atomic<uint64_t> next = 0;
  std::atomic<cudaError_t> fault = cudaSuccess;
  const uint64_t blocks = volume(launch.grid);
  const auto take_blocks = [&](Clock::time_point until) {
    Block& block = Block::of_this_core();
    block.prepare(launch, false);
    for (uint64_t n; !fault && (n = next++) < blocks;) {
      if (const cudaError_t error = block.run(n)) fault = error;
      if (until != Clock::time_point::max() && Clock::now() > until) break;
    }
  };
  take_blocks(Clock::now() + std::chrono::microseconds(200));
  if (next < blocks) on_every_core([&] { take_blocks(Clock::time_point::max()); });
  return fault;
}

}  // namespace

size_t shared_limit(const Launch& launch) {
  size_t limit = default_shared_bytes;
  for (const auto& [kernel, raised] : card().shared_limits) {
    if (kernel == launch.function || !launch.function) limit = std::max(limit, raised);
  }
  return limit;
}

void run(const Launch& launch) {
  if (running_block) {
    fputs("the emulator does not cover launching a kernel from a kernel\n", stderr);
    exit(2);
  }
  api_call([&] {
    if (const cudaError_t error = validate(launch)) return error;
    cudaError_t fault;
    if (checker::present) {
      checker::launch_begins(launch);
      fault = run_on_one_core(launch, options().check);
      checker::launch_ends(fault == cudaSuccess);
    } else {
      fault = run_on_all_cores(launch);
    }
    // A card refuses such a launch at once. Any other fault shows only at the next call.
    if (fault == cudaErrorInvalidValue) return fault;
    card().fault = fault;
    return cudaSuccess;
  });
}

}  // namespace pop_emulator
