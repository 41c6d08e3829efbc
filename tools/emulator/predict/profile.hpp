// How long would a job take on a real GPU? The answer, and the way to ask for it from within a
// program whose kernels were compiled for the checker. docs/reference/profiler.md explains it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tools/emulator/predict/gpu_spec.hpp"

namespace pop_emulator {

// Each is a time that a launch cannot beat. The largest is what bounds it.
enum class Bound { dram, l2, l1, shared, atomics, arithmetic, tensor, latency, launch };
constexpr int bound_count = 9;
constexpr const char* bound_names[] = {"dram",       "l2",     "l1",      "shared", "atomics",
                                       "arithmetic", "tensor", "latency", "launch"};
constexpr const char* bound_titles[] = {"DRAM",          "L2",      "L1",
                                        "shared memory", "atomics", "arithmetic",
                                        "tensor cores",  "latency", "the launch"};

struct Occupancy {
  double theoretical = 0;  // the share of an SM's places for warps that this kernel can fill
  double achieved = 0;     // less, if the grid is too small to fill them
  std::string limiter;     // "warps", "blocks", "registers" or "shared memory"
  int blocks_per_sm = 0;
  double waves = 0;  // of blocks, over all SMs

  int registers = 0;  // of a thread
  bool registers_estimated = true;
  int spilled_bytes = 0;  // of a thread
  int shared_bytes = 0;   // of a block, static and dynamic
};

// Of a whole launch or of one line, scaled from the sample to the grid.
struct Traffic {
  double instructions = 0;  // issued by warps
  double flops = 0;         // outside the tensor cores; an FMA is two
  double tensor_flops = 0;
  double requests = 0;        // of warps, to global memory
  double sectors = 0;         // that those touch
  double fewest_sectors = 0;  // that would hold the same bytes
  double l2_bytes = 0, dram_bytes = 0;
  double shared_requests = 0;
  double bank_conflicts = 0;  // extra passes over shared memory
  double atomics = 0;         // by single threads
};

constexpr std::pair<const char*, double Traffic::*> traffic_keys[] = {
    {"instructions", &Traffic::instructions},
    {"flops", &Traffic::flops},
    {"tensor_flops", &Traffic::tensor_flops},
    {"requests", &Traffic::requests},
    {"sectors", &Traffic::sectors},
    {"fewest_sectors", &Traffic::fewest_sectors},
    {"l2_bytes", &Traffic::l2_bytes},
    {"dram_bytes", &Traffic::dram_bytes},
    {"shared_requests", &Traffic::shared_requests},
    {"bank_conflicts", &Traffic::bank_conflicts},
    {"atomics", &Traffic::atomics},
};

struct LineCost : Traffic {
  std::string file;
  int line = 0;
  double share = 0;  // of the kernel's time: all lines add up to 1
  Bound bound{};     // what this line's time mostly goes to
};

// One kernel in one shape. Launches that are alike share one of these.
struct KernelProfile : Traffic {
  std::string kernel;
  std::array<unsigned, 3> grid{}, block{};
  int64_t launches = 0;

  double ms = 0;  // of one launch, as two events around it would measure
  Bound bound{};
  std::array<double, bound_count> bound_ms{};
  std::string busiest_pipe;  // of the arithmetic: "fp32", "fp64", "integer", "special", ...
  double active_lanes = 0;   // of 32, in the mean instruction: fewer where warps diverge
  double peak_tflops = 0;    // the roof for the kind of flops that it mostly does
  Occupancy occupancy;
  std::vector<LineCost> lines;  // the costliest first
  std::string advice;           // one sentence

  int64_t blocks_traced = 0;
  bool depends_on_skipped_data = false;  // its addresses or branches do, so the time may be wrong
  int unread_code = 0;     // how often the sample met machine code that the model cannot read
  bool cut_short = false;  // a loop was too long to follow: it takes at least `ms`
};

// One bar of the timeline.
struct Activity {
  enum Kind { kernel, copy_to_gpu, copy_to_host, copy_on_gpu, fill, library };

  Kind kind{};
  std::string name;  // the kernel's, or such as "cudaMemcpyAsync"
  int stream = 0;    // numbered in order of first use
  double start_ms = 0, end_ms = 0;
  double bytes = 0;       // unless it is a kernel
  bool pageable = false;  // a copy whose side on the host is not pinned
  int profile = -1;       // of a kernel: its place in Profile::kernels
};
constexpr const char* activity_names[] = {"kernel",      "copy_to_gpu", "copy_to_host",
                                          "copy_on_gpu", "fill",        "library"};

struct Profile {
  GpuSpec gpu;
  std::vector<KernelProfile> kernels;  // in order of first launch
  std::vector<Activity> timeline;      // in the order of the host's calls
  double ms = 0;                       // from the first start to the last end
  std::vector<std::string> notes;      // a sentence for each thing that the times leave out
  std::string failure;                 // why a kernel could not run, if one could not
};

// From now on the emulator answers the runtime's questions as that GPU would, and checks nothing.
// Outside a job, launches do nothing.
void begin_predicting(const GpuSpec& gpu);
void end_predicting();

struct CompiledKernel {  // as ptxas tells of it
  std::string symbol;
  int registers = 0, spilled_bytes = 0, shared_bytes = 0;
};

struct PredictOptions {
  bool lines = false;  // fill KernelProfile::lines, which takes a run of addr2line

  // For each kernel and shape: about so many steps and accesses of single threads are traced.
  int64_t effort = 1'000'000;

  // These are for ./course profile.
  bool whole_program = false;
  const CompiledKernel* (*compiled)(const std::string& symbol) = nullptr;
};

// Runs the job, but only a sample of each launch: what it leaves in memory is not valid.
Profile predict(const std::function<void()>& job, const PredictOptions& options = {});

}  // namespace pop_emulator
