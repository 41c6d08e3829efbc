// A launch: are its numbers legal, and which core runs which block.
#include <cuda_emulator.h>

#include <algorithm>
#include <atomic>
#include <chrono>

#include "tools/emulator/checker/budget.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/checker/listener.hpp"
#include "tools/emulator/checker/repeats.hpp"
#include "tools/emulator/runtime/gang.hpp"
#include "tools/emulator/runtime/passes.hpp"
#include "tools/emulator/runtime/predictor.hpp"
#include "tools/emulator/runtime/tasks.hpp"
#include "tools/emulator/runtime/workers.hpp"

namespace pop_emulator {
namespace {

bool fits(dim3 size, dim3 limit) {
  return size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

KernelSettings& settings_of(const Launch& launch) {
  return gpu().kernels[launch.function ? launch.function
                                       : reinterpret_cast<const void*>(launch.run_thread)];
}

// The gangs of a launch, in the order that options() asks for.
class Sequence {
 public:
  explicit Sequence(const Launch& launch)
      : count(gangs_in(launch)),
        order_(in_chosen_order(options().order == Order::forward ? 0 : count)) {}
  uint64_t operator[](uint64_t n) const { return order_.empty() ? n : order_[n]; }

  const uint64_t count;

 private:
  std::vector<int> order_;
};

// Waking the other cores costs more than a small grid does, so mostly this one makes a start alone.
enum class Cores { one, all_soon, all_at_once };

cudaError_t run_unchecked(const Launch& launch, const Sequence& gangs, uint64_t first, uint64_t end,
                          Cores cores) {
  using Clock = std::chrono::steady_clock;
  const uint64_t batch = std::clamp<uint64_t>((end - first) / 256, 1, 64);  // that a core takes
  std::atomic<uint64_t> next = first;
  std::atomic<cudaError_t> fault = cudaSuccess;
  const auto take_gangs = [&](Clock::time_point until) {
    Gang& gang = Gang::of_this_core();
    gang.prepare(launch, false);
    for (uint64_t n; !fault && (n = next.fetch_add(batch)) < end;) {
      gangs_begun.store(n + 1, std::memory_order_relaxed);
      for (const uint64_t last = std::min(n + batch, end); n < last && !fault; ++n) {
        if (const cudaError_t error = gang.run(gangs[n])) fault = error;
      }
      if (until != Clock::time_point::max() && Clock::now() > until) break;
    }
  };
  if (cores == Cores::one) take_gangs(Clock::time_point::max());
  if (cores == Cores::all_soon) take_gangs(Clock::now() + std::chrono::microseconds(200));
  if (next < end && !fault) {
    static Workers& workers = *new Workers;
    workers.run([&] { take_gangs(Clock::time_point::max()); });
  }
  return fault;
}

// Gangs run in their order even if only some are checked, since one may wait for an earlier one.
// What a kernel launches is in that kernel's pass already.
cudaError_t run_checked(const Launch& launch, Mark mark, KernelTask::Parent parent) {
  const bool from_host = parent == KernelTask::Parent::host;
  const Launch checked = from_host ? in_pass(Pass::checked, launch).value_or(launch) : launch;
  const Sequence gangs(launch);
  if (parent == KernelTask::Parent::unchecked_kernel) {
    checker::gangs_go_unchecked();
    return run_unchecked(launch, gangs, 0, gangs.count, Cores::one);
  }
  if (!options().check) return run_unchecked(checked, gangs, 0, gangs.count, Cores::one);

  Budget budget(launch);
  const auto pass_over = [&](uint64_t first, uint64_t end) {
    checker::gangs_go_unchecked();
    if (listener && listener->skims()) return cudaSuccess;
    const std::optional<Launch> quick = from_host ? in_pass(Pass::optimised, launch) : std::nullopt;
    if (!quick) return run_unchecked(checked, gangs, first, end, Cores::one);
    return run_unchecked(*quick, gangs, first, end,
                         budget.gangs_are_long() ? Cores::all_at_once : Cores::all_soon);
  };

  Repeat repeat(launch, mark);
  if (repeat.replay(!budget.is_spent())) return cudaSuccess;

  Gang& gang = Gang::of_this_core();
  for (uint64_t n = 0, prepared_for = ~uint64_t{0}; n < gangs.count;) {
    const uint64_t proposed = budget.next_to_check(n);
    if (const uint64_t next = listener ? listener->next_to_check(n, proposed) : proposed;
        next > n) {
      if (const cudaError_t fault = pass_over(n, next)) return fault;
      if ((n = next) == gangs.count) break;
    }
    if (prepared_for != n) gang.prepare(checked, true);
    gangs_begun.store(n + 1, std::memory_order_relaxed);
    budget.gang_begins(n);
    const cudaError_t fault = gang.run(gangs[n]);
    if (fault == gang_given_up) {
      budget.gang_was_given_up();
      continue;
    }
    if (fault) return fault;
    checker::gang_ends(gangs[n]);
    budget.gang_was_checked();
    prepared_for = ++n;
  }
  repeat.ran();
  return cudaSuccess;
}

cudaError_t run_grid(Launch launch, Stream& stream, KernelTask::Parent parent) {
  KernelSettings& settings = settings_of(launch);
  if (settings.cluster.x) launch.cluster = settings.cluster;
  if (const cudaError_t error = validate(launch)) return error;

  const Mark mark = enqueue(stream);
  if (checker::present) checker::launch_begins(launch, mark, stream.after);
  const cudaError_t fault = predictor          ? predictor->launch(launch, stream)
                            : checker::present ? run_checked(launch, mark, parent)
                                               : run_whole(launch, true);
  if (fault == cudaErrorInvalidClusterSize) {
    if (checker::present) checker::launch_is_withdrawn();
    settings.cluster = Gang::of_this_core().declared_cluster;
    return run_grid(launch, stream, parent);
  }
  if (checker::present) checker::launch_ends(fault == cudaSuccess);

  // A GPU refuses such a launch at once. Any other fault shows only at the next call.
  if (fault == cudaErrorInvalidValue) return fault;
  gpu().fault = fault;
  return cudaSuccess;
}

}  // namespace

cudaError_t run_whole(const Launch& launch, bool on_all_cores) {
  return run_unchecked(launch, Sequence(launch), 0, gangs_in(launch),
                       on_all_cores ? Cores::all_soon : Cores::one);
}

unsigned largest_cluster(const KernelSettings& settings) {
  return model().architecture < 90 ? 1 : settings.large_clusters ? 16 : 8;
}

cudaError_t validate(Launch launch) {
  const auto illegal = [&](cudaError_t error, const std::string& why) {
    checker::illegal_launch(launch, why);
    return error;
  };
  const cudaError_t bad_shape = cudaErrorInvalidValue;  // before CUDA 13, InvalidConfiguration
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
    return illegal(cudaErrorInvalidValue,
                   words("It asks for ", launch.shared_bytes,
                         " bytes of shared memory, and may have ", shared_limit(launch),
                         ". cudaFuncSetAttribute raises that, up to ", model().shared_per_block,
                         " on this GPU.", architecture_with_shared(launch.shared_bytes)));
  }
  const KernelSettings& settings = settings_of(launch);
  if (settings.cluster.x) launch.cluster = settings.cluster;
  const dim3 cluster = launch.cluster;
  if (volume(cluster) == 0 || volume(cluster) > largest_cluster(settings)) {
    return illegal(
        cudaErrorInvalidClusterSize,
        words("Its clusters are ", cluster, " blocks, and on this GPU a cluster has at most ",
              largest_cluster(settings), ". Clusters came with sm_90."));
  }
  if (launch.grid.x % cluster.x || launch.grid.y % cluster.y || launch.grid.z % cluster.z) {
    return illegal(cudaErrorInvalidClusterSize,
                   words("Its clusters are ", cluster,
                         " blocks, and each side of the grid must be a multiple of that."));
  }
  if (!predictor && blocks_per_gang(launch) * numbers_per_block(launch) > most_threads_at_once) {
    return illegal(
        cudaErrorCooperativeLaunchTooLarge,
        words("All blocks of a cooperative launch must fit on the GPU at once, and this "
              "one holds ",
              most_threads_at_once,
              " threads. Size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor "
              "and the number of SMs."));
  }
  return cudaSuccess;
}

size_t shared_limit(const Launch& launch) {
  size_t limit = default_shared_bytes;
  for (const auto& [kernel, settings] : gpu().kernels) {
    if (kernel == launch.function || !launch.function)
      limit = std::max(limit, settings.shared_limit);
  }
  return limit;
}

KernelTask::KernelTask(const Launch& original)
    : launch(original),
      parent(!running_block           ? Parent::host
             : running_block->checked ? Parent::checked_kernel
                                      : Parent::unchecked_kernel) {
  if (running_block) ++effects_outside_memory;
  constexpr size_t alignment = 128;  // that of a tensor map
  arguments.reset(aligned_alloc(alignment, (launch.argument_bytes / alignment + 1) * alignment),
                  free);
  launch.arguments = memcpy(arguments.get(), original.arguments, launch.argument_bytes);
}

cudaError_t KernelTask::operator()(Stream& stream) const {
  const cudaError_t error = run_grid(launch, stream, parent);
  if (parent == Parent::host) run_tasks_of_kernels(stream);
  return error;
}

cudaError_t start(const Launch& launch) {
  return api_call([&] {
    if (!running_block && !find_stream(launch.stream)) {
      checker::illegal_launch(launch, "Its stream was destroyed, or never created.");
      return cudaErrorInvalidResourceHandle;
    }
    const cudaError_t error = capturer && !running_block ? validate(launch) : cudaSuccess;
    return error ? error : submit(launch.stream, KernelTask(launch));
  });
}

void run(const Launch& launch) { start(launch); }

void note_signature(const Launch& launch) {
  const ApiCall call;
  gpu().kernels[launch.function].signature = launch;
}

}  // namespace pop_emulator
