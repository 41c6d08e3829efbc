// Reads the files of tools/emulator/gpus, which docs/reference/gpus.md describes.
#include <strings.h>
#include <unistd.h>

#include "common/error.hpp"
#include "common/support/json.hpp"
#include "tools/emulator/predict/gpu_spec.hpp"

namespace pop_emulator {
namespace {

constexpr struct {
  const char *name, *text;
} built_in[] = {
#include "pop_gpu_files.inc"
};

// Reads the numbers of one object. Each must be above 0, unless `least` allows that.
void read_numbers(const pop::JsonField& object,
                  std::initializer_list<std::pair<const char*, double*>> numbers,
                  double least = 1e-9) {
  for (const auto& [key, number] : numbers) *number = object[key].number(least, 1e15);
}

void read_bandwidths(const pop::JsonField& object, GpuFigures::Bandwidths& to) {
  read_numbers(object, {{"read_gb_s", &to.read_gb_s},
                        {"write_gb_s", &to.write_gb_s},
                        {"scattered_read_gb_s", &to.scattered_read_gb_s},
                        {"scattered_write_gb_s", &to.scattered_write_gb_s}});
}

void read_tflops(const pop::JsonField& object, GpuFigures::Tflops& to) {
  read_numbers(object,
               {{"fp16", &to.fp16},
                {"bf16", &to.bf16},
                {"tf32", &to.tf32},
                {"fp8", &to.fp8},
                {"int8", &to.int8}},
               0);
}

void read_sm(const pop::JsonField& file, GpuFigures& gpu) {
  const pop::JsonField sm = file["sm"];
  const auto whole = [&](const char* key, int64_t least, int64_t most) {
    return static_cast<double>(sm[key].integer(least, most));
  };
  gpu.sm = {whole("warps", 32, 1024),
            whole("blocks", 1, 1024),
            whole("registers", 65536, 1 << 24),
            whole("shared_bytes", 48 << 10, 228 << 10),
            whole("reserved_shared_bytes", 0, 16 << 10),
            whole("l1_bytes", 48 << 10, 1 << 30)};
  if (gpu.sm.l1_bytes <= gpu.sm.shared_bytes) sm["l1_bytes"].refuse("more than shared_bytes");

  auto& l1 = gpu.l1;
  read_numbers(file["l1"], {{"bytes_per_cycle", &l1.bytes_per_cycle},
                            {"requests_per_cycle", &l1.requests_per_cycle},
                            {"lines_per_cycle", &l1.lines_per_cycle},
                            {"shared_bytes_per_cycle", &l1.shared_bytes_per_cycle},
                            {"shared_requests_per_cycle", &l1.shared_requests_per_cycle}});
  auto& lanes = gpu.lanes_per_cycle;
  read_numbers(file["lanes_per_cycle"], {{"issue", &lanes.issue},
                                         {"fp32", &lanes.fp32},
                                         {"fp16x2", &lanes.fp16x2},
                                         {"fp64", &lanes.fp64},
                                         {"integer", &lanes.integer},
                                         {"integer_multiply", &lanes.integer_multiply},
                                         {"special", &lanes.special},
                                         {"convert", &lanes.convert},
                                         {"shuffle", &lanes.shuffle}});
  auto& latency = gpu.latency_cycles;
  read_numbers(file["latency_cycles"],
               {{"fp32", &latency.fp32},
                {"fp64", &latency.fp64},
                {"special", &latency.special},
                {"shuffle", &latency.shuffle},
                {"mma", &latency.mma},
                {"shared", &latency.shared},
                {"l1", &latency.l1},
                {"l2", &latency.l2},
                {"dram", &latency.dram},
                {"barrier", &latency.barrier},
                {"barrier_per_warp", &latency.barrier_per_warp}},
               0);
  read_tflops(file["mma_tflops"], gpu.mma_tflops);
  read_tflops(file["wgmma_tflops"], gpu.wgmma_tflops);
  read_numbers(file["mma_tflops"], {{"fp64", &gpu.mma_tflops.fp64}}, 0);
  auto& atomics = gpu.shared_atomics_per_cycle;
  read_numbers(file["shared_atomics_per_cycle"],
               {{"integer", &atomics.integer},
                {"integer_same_address", &atomics.integer_same_address},
                {"float", &atomics.floats},
                {"float_same_address", &atomics.float_same_address}});
}

void read_memory(const pop::JsonField& file, GpuFigures& gpu) {
  read_bandwidths(file["dram"], gpu.dram);
  read_numbers(file["dram"], {{"bytes", &gpu.dram.bytes}, {"copy_gb_s", &gpu.dram.copy_gb_s}});
  read_bandwidths(file["l2"], gpu.l2);
  read_numbers(file["l2"], {{"bytes", &gpu.l2.bytes},
                            {"one_sm_bytes_per_cycle", &gpu.l2.one_sm_bytes_per_cycle}});
  gpu.l2.resident_bytes = file["l2"]["resident_bytes"].number(1, gpu.l2.bytes);
  auto& atomics = gpu.global_atomics_per_ns;
  read_numbers(file["global_atomics_per_ns"], {{"same_address", &atomics.same_address},
                                               {"same_line", &atomics.same_line},
                                               {"coalesced", &atomics.coalesced},
                                               {"scattered", &atomics.scattered}});
  auto& copy = gpu.copy;
  read_numbers(file["copy"], {{"pinned_to_gpu_gb_s", &copy.pinned_to_gpu_gb_s},
                              {"pinned_to_host_gb_s", &copy.pinned_to_host_gb_s},
                              {"pageable_to_gpu_gb_s", &copy.pageable_to_gpu_gb_s},
                              {"pageable_to_host_gb_s", &copy.pageable_to_host_gb_s},
                              {"to_gpu_us", &copy.to_gpu_us},
                              {"to_host_us", &copy.to_host_us}});
}

GpuSpec read_gpu(const pop::JsonField& file) {
  GpuSpec gpu{};
  gpu.name = file["name"].text();
  gpu.calibrated = file["calibrated"].flag();
  gpu.source = file["source"] ? file["source"].text() : "";
  gpu.architecture = static_cast<double>(file["architecture"].integer(50, 999));
  gpu.sms = static_cast<double>(file["sms"].integer(1, 4096));
  gpu.clock_ghz = file["clock_ghz"].number(0.01, 100);
  read_sm(file, gpu);
  read_memory(file, gpu);
  auto& launch = gpu.launch;
  read_numbers(file["launch"], {{"alone_us", &launch.alone_us},
                                {"queued_us", &launch.queued_us},
                                {"graph_us", &launch.graph_us},
                                {"round_trip_us", &launch.round_trip_us},
                                {"blocks_per_us", &launch.blocks_per_us},
                                {"cycles_per_warp", &launch.cycles_per_warp}});
  return gpu;
}

}  // namespace

std::vector<std::string> gpu_names() {
  std::vector<std::string> names;
  for (const auto& gpu : built_in) names.emplace_back(gpu.name);
  return names;
}

GpuSpec find_gpu(const std::string& name_or_file) {
  std::string names;
  for (const auto& gpu : built_in) {
    if (strcasecmp(gpu.name, name_or_file.c_str()) == 0)
      return read_gpu(pop::parse_json(gpu.text, gpu.name));
    names += gpu.name + std::string(", ");
  }
  if (access(name_or_file.c_str(), F_OK) == 0) return read_gpu(pop::read_json(name_or_file));
  throw pop::InputError("there is no GPU '", name_or_file, "': name one of ", names,
                        "or a file from ./course calibrate");
}

}  // namespace pop_emulator
