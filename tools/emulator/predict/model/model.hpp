// A launch asks something of each part of the GPU. Each part has a rate, and so needs a time, which
// the launch cannot beat: a bound. There is one file for each bound, and model.cpp combines them.
#pragma once

#include "tools/emulator/predict/profile.hpp"
#include "tools/emulator/predict/trace/sample.hpp"

namespace pop_emulator::profiler {

constexpr int schedulers = 4;  // of an SM; each issues one instruction of one warp in a cycle
constexpr double sector = 32;  // bytes

// What a whole grid asks for, in all of its code or at one place.
struct Demand {
  double instructions[pipe_count];  // of warps
  double active_lanes, flops;
  double mma_flops[6], wgmma_flops[6];  // by the type of the factors

  double requests, lanes, sectors, fewest_sectors;  // to global memory
  double l1_passes;  // a pass takes one line, or one word of each bank
  double shared_requests, shared_passes, bank_conflicts;

  struct Flow {
    double sectors, lines;
    double lone_sectors;  // that share their 64 bytes with no other
  } l2_reads, l2_writes, dram_reads, dram_writes;

  double l2_common_sectors;  // of the reads, those that other blocks make at about the same time

  double atomic_lanes;
  double atomic_sectors, atomic_lines;  // in global memory
  double shared_atomic_cycles;

  double waiting_cycles;  // of one warp

  void add(const Demand& more, double times = 1);
  double all_instructions() const;
};

struct Resources {  // that a kernel's code takes
  int registers = 0;
  bool estimated = true;
  int spilled_bytes = 0, static_shared_bytes = 0;
};

// A grid on a GPU.
struct Placement {
  const GpuFigures& gpu;
  double blocks, warps_per_block;
  Occupancy occupancy;
  bool moves_on;  // from the launch before it, to other parts of arrays that together exceed L2

  double blocks_on_busiest_sm() const { return std::ceil(blocks / gpu.sms); }
  double blocks_at_once() const;  // on that SM
  double l1_bytes() const;        // what shared memory leaves

  // The time for work that takes so many cycles of single SMs, spread as the blocks are.
  double ms_of_sm_cycles(double cycles) const {
    return ms_of_cycles(cycles / blocks * blocks_on_busiest_sm());
  }
  double ms_of_cycles(double cycles) const { return cycles / gpu.clock_ghz * 1e-6; }
};

inline double ms_to_move(double bytes, double gb_s) { return bytes / gb_s * 1e-6; }

// One place in the code: an instruction of the host, by one chain of calls.
struct Place {
  const void* pc;
  SiteId site;
  Demand demand;
};

struct Route {                        // of one site's requests
  double from_l2 = 0, from_dram = 0;  // the shares whose slowest line comes from there
  double sm_cycles = 0;               // that one takes of L1 or shared memory
  double memory_cycles = 0;           // and of its SM's share of L2 and DRAM
  double kept = 0;                    // the share that the compiler leaves
};

// demand.cpp
std::vector<Place> places_of(const Sample& sample, std::vector<Route>& routes);

// occupancy.cpp
int estimate_registers(const Sample& sample, int threads);
Occupancy occupancy_of(const GpuFigures& gpu, int threads, size_t dynamic_bytes,
                       const Resources& resources);

// caches.cpp: which requests reach L2 and DRAM? By site.
std::vector<Demand> memory_demand(const Sample& sample, const Placement& grid,
                                  std::vector<Route>& routes);

// The bounds.
double dram_ms(const Demand& demand, const Placement& grid);
double l2_ms(const Demand& demand, const Placement& grid);
double l1_cycles(const Demand& demand, const GpuFigures& gpu);
double shared_cycles(const Demand& demand, const GpuFigures& gpu);
double pipe_cycles(Pipe pipe, double instructions, const GpuFigures& gpu);
double arithmetic_cycles(const Demand& demand, const GpuFigures& gpu);
const char* busiest_pipe(const Demand& demand, const GpuFigures& gpu);
double tensor_tflops(Factors type, bool by_wgmma, const GpuFigures& gpu);
double tensor_cycles(const Demand& demand, const GpuFigures& gpu);
double shared_atomic_cycles(const Site& site, const SiteTraffic& traffic, const GpuFigures& gpu);
double atomics_ms(const Demand& demand, const HottestLine& hottest, const Placement& grid);
double launch_ms(const Placement& grid);

// latency.cpp
struct Latency {
  double alone_ms;     // if no warp ever had to wait for another's turn
  double in_block_ms;  // if each block had its SM to itself
  double locked_ms;    // that threads spend, one after the other, holding a lock
};
Latency latency_of(const Sample& sample, const Placement& grid, const std::vector<Route>& routes,
                   std::vector<Place>& places);

// advice.cpp
std::string advice_for(const KernelProfile& kernel, const Demand& demand, const GpuFigures& gpu);

// model.cpp
struct Prediction {
  KernelProfile profile;
  double running_ms;  // without what every launch costs
  double busy_ms;     // for which it leaves other kernels no room
};
Prediction predict_launch(const Sample& sample, const Launch& launch, const Resources& resources,
                          const GpuFigures& gpu, bool moves_on, bool by_line);

}  // namespace pop_emulator::profiler
