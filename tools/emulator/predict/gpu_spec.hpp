// A GPU as the model sees it: the numbers of one file in tools/emulator/gpus, under the same names.
// Rates are those that a kernel reaches. "Per cycle" is for one SM, and all others for the whole
// GPU.
#pragma once

#include <string>
#include <vector>

namespace pop_emulator {

struct GpuFigures {
  struct Bandwidths {  // scattered: each lane in another sector, which counts as 32 bytes
    double read_gb_s, write_gb_s, scattered_read_gb_s, scattered_write_gb_s;
  };
  struct Dram : Bandwidths {
    double bytes, copy_gb_s;
  };
  struct L2 : Bandwidths {
    double bytes, resident_bytes, one_sm_bytes_per_cycle;
  };
  struct Tflops {  // 0 for a type that the GPU lacks
    double fp16, bf16, tf32, fp8, int8, fp64;
  };

  double architecture, sms, clock_ghz;
  struct {
    double warps, blocks, registers, shared_bytes, reserved_shared_bytes, l1_bytes;
  } sm;
  Dram dram;
  L2 l2;
  struct {
    double bytes_per_cycle, requests_per_cycle, lines_per_cycle;
    double shared_bytes_per_cycle, shared_requests_per_cycle;
  } l1;
  struct {
    double issue, fp32, fp16x2, fp64, integer, integer_multiply, special, convert, shuffle;
  } lanes_per_cycle;
  struct {
    double fp32, fp64, special, shuffle, mma, shared, l1, l2, dram, barrier, barrier_per_warp;
  } latency_cycles;
  Tflops mma_tflops, wgmma_tflops;
  struct {
    double same_address, same_line, coalesced, scattered;
  } global_atomics_per_ns;
  struct {
    double integer, integer_same_address, floats, float_same_address;
  } shared_atomics_per_cycle;
  struct {
    double alone_us, queued_us, graph_us, round_trip_us, blocks_per_us, cycles_per_warp;
  } launch;
  struct {
    double pinned_to_gpu_gb_s, pinned_to_host_gb_s, pageable_to_gpu_gb_s, pageable_to_host_gb_s;
    double to_gpu_us, to_host_us;
  } copy;
};

struct GpuSpec : GpuFigures {
  std::string name;  // "H100"
  bool calibrated = false;
  std::string source;
};

constexpr const char* default_gpu = "h100";

// The built-in ones, "a100" to "t4", need no file at run time.
std::vector<std::string> gpu_names();

// By one of those names, or from a file. Throws pop::InputError, and needs the library `common`.
GpuSpec find_gpu(const std::string& name_or_file);

}  // namespace pop_emulator
