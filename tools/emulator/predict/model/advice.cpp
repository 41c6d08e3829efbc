// One sentence on what to try, which follows from the bound and from what feeds it.
#include "tools/emulator/predict/model/model.hpp"

namespace pop_emulator::profiler {
namespace {

long long whole(double number) { return std::llround(number); }

std::string on_latency(const KernelProfile& kernel, const GpuFigures& gpu) {
  const Occupancy& occupancy = kernel.occupancy;
  const double blocks = occupancy.waves * gpu.sms * occupancy.blocks_per_sm;
  if (blocks < gpu.sms / 2) {
    return words("The grid has ", whole(blocks), whole(blocks) == 1 ? " block" : " blocks", " for ",
                 whole(gpu.sms), " SMs: split the work among more threads, in more blocks.");
  }
  if (occupancy.achieved < 0.5 * occupancy.theoretical) {
    return words("The grid fills ", whole(100 * occupancy.achieved),
                 "% of the places for warps, too few to hide their waits: use more threads.");
  }
  if (occupancy.theoretical > 0.5) {
    return "Warps mostly wait: let each thread load more before it uses any, as with float4, and "
           "use fewer barriers.";
  }
  const std::string remedy = occupancy.limiter == "registers"
                                 ? "keep fewer values in each thread, or set __launch_bounds__"
                             : occupancy.limiter == "blocks"
                                 ? "use larger blocks"
                                 : "use less shared memory for each thread";
  return words("An SM holds only ", whole(occupancy.theoretical * gpu.sm.warps), " of ",
               whole(gpu.sm.warps), " warps, too few to hide their waits: ", remedy,
               ", or load the next data while working on this.");
}

std::string on_arithmetic(const KernelProfile& kernel, const Demand& demand) {
  const std::string& pipe = kernel.busiest_pipe;
  if (kernel.active_lanes < 20) {
    return words("Warps diverge, and the mean instruction serves ", whole(kernel.active_lanes),
                 " of 32 lanes: give neighbouring threads work that takes the same path.");
  }
  if (pipe == "fp64")
    return "Doubles set the pace: use float where it will do, and write constants as 1.0f.";
  if (pipe == "special")
    return "Functions and conversions set the pace: compute each once, and multiply by a "
           "reciprocal instead of dividing.";
  if (pipe == "fp32" || pipe == "16-bit")
    return "The arithmetic units are kept busy: only fewer operations, or the tensor cores, would "
           "be faster.";
  if (demand.flops == 0 && demand.requests < 0.02 * kernel.instructions) {
    return "Integer instructions set the pace: do fewer, and avoid / and % by anything but a "
           "constant.";
  }
  return "Indices, tests and loads crowd out the arithmetic: let each thread do more with what it "
         "has, and avoid / and % by anything but a constant.";
}

}  // namespace

std::string advice_for(const KernelProfile& kernel, const Demand& demand, const GpuFigures& gpu) {
  const bool is_global =
      kernel.bound == Bound::dram || kernel.bound == Bound::l2 || kernel.bound == Bound::l1;
  if (is_global && kernel.sectors > 1.8 * kernel.fewest_sectors) {
    return words(
        "Warps touch ", whole(kernel.sectors / kernel.fewest_sectors),
        " times the sectors that they need: let neighbouring threads use neighbouring addresses.");
  }
  switch (kernel.bound) {
    case Bound::dram:
      return "It goes at the speed of DRAM, so move fewer bytes: fuse it with the kernel before or "
             "after it, or use a smaller type.";
    case Bound::l2:
      return "It goes at the speed of L2: let a block use what it loads more often, from shared "
             "memory or registers.";
    case Bound::l1:
      return "It makes too many requests: keep what is used again in registers or shared memory, "
             "and load 16 bytes at a time.";
    case Bound::shared:
      if (kernel.bank_conflicts > 0.3 * demand.shared_passes) {
        return words("Bank conflicts take ",
                     whole(100 * kernel.bank_conflicts / demand.shared_passes),
                     "% of the passes over shared memory: pad the rows, or swizzle them.");
      }
      return "Shared memory sets the pace: let each thread compute several results, so that a "
             "value "
             "is loaded once into a register and used often.";
    case Bound::atomics:
      return demand.atomic_sectors > 0.1 * demand.shared_atomic_cycles
                 ? "Atomics queue up: combine the values within a block first, and let one thread "
                   "add the result."
                 : "Atomics on shared memory queue up: combine a warp's values with shuffles "
                   "first.";
    case Bound::arithmetic: return on_arithmetic(kernel, demand);
    case Bound::tensor:
      return gpu.wgmma_tflops.fp16 > 0 &&
                     demand.wgmma_flops[0] + demand.wgmma_flops[1] + demand.wgmma_flops[3] == 0
                 ? "The tensor cores are kept busy: on this GPU, wgmma or a smaller type would be "
                   "faster."
                 : "The tensor cores are kept busy: only a smaller type, or less work, would be "
                   "faster.";
    case Bound::latency: return on_latency(kernel, gpu);
    default:
      return kernel.bound_ms[static_cast<int>(Bound::launch)] > 2e-3 * gpu.launch.alone_us
                 ? "Starting the blocks takes longer than running them: use larger blocks, or give "
                   "each thread more work."
                 : "The launch costs more than the work: fuse it with other kernels, or put many "
                   "launches in a CUDA graph.";
  }
}

}  // namespace pop_emulator::profiler
