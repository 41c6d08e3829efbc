// A launch: are its numbers legal, and which core runs which block.
#include <cuda_emulator.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <thread>

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/runtime/block.hpp"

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
              " on this GPU."));
  }
  if (!gpu().has(launch.stream)) {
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

// The workers live as long as the program, because each owns fibers and shared memory.
class Workers {
 public:
  Workers() {
    const char* wanted = std::getenv("OMP_NUM_THREADS");
    const int cores = wanted ? std::atoi(wanted) : std::thread::hardware_concurrency();
    for (int i = 1; i < std::min(cores, 16); ++i) std::thread([this] { work(); }).detach();
  }

  // Runs the job on this core, and on every other that joins in before it returns here. Then it
  // waits for those. Only one caller at a time.
  void run(const std::function<void()>& job) {
    std::unique_lock lock(mutex_);
    job_ = &job;
    ++round_;
    lock.unlock();
    changed_.notify_all();
    job();
    lock.lock();
    job_ = nullptr;  // a worker that has not got a core yet would find nothing left to do
    changed_.wait(lock, [&] { return busy_ == 0; });
  }

 private:
  void work() {
    std::unique_lock lock(mutex_);
    for (long done = 0;;) {
      changed_.wait(lock, [&] { return job_ && round_ > done; });
      const std::function<void()>& job = *job_;
      done = round_;
      ++busy_;
      lock.unlock();
      job();
      lock.lock();
      if (--busy_ == 0) changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* job_ = nullptr;
  long round_ = 0;
  int busy_ = 0;
};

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
  if (next < blocks) {
    static Workers& workers = *new Workers;
    workers.run([&] { take_blocks(Clock::time_point::max()); });
  }
  return fault;
}

}  // namespace

size_t shared_limit(const Launch& launch) {
  size_t limit = default_shared_bytes;
  for (const auto& [kernel, raised] : gpu().shared_limits) {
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
    // A GPU refuses such a launch at once. Any other fault shows only at the next call.
    if (fault == cudaErrorInvalidValue) return fault;
    gpu().fault = fault;
    return cudaSuccess;
  });
}

}  // namespace pop_emulator
