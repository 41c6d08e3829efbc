// ./course calibrate: measures the GPU at hand, and writes the file that --gpu takes.
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <optional>

#include "common/buffer.hpp"
#include "common/error.hpp"
#include "common/support/cli/command_line.hpp"
#include "common/support/files.hpp"
#include "tools/emulator/calibrate/benchmarks.hpp"

namespace pop::calibrate {
namespace {

using OrderedJson = nlohmann::ordered_json;

struct Options {
  std::string out = "gpu.json";
  std::string name;
  bool overwrite = false;
};

std::optional<Options> read_options(int argc, char** argv) {
  Options options;
  std::deque<Usage> usages(1);
  usages[0]
      .flags.add("--out", options.out, "The file to write")
      .add("--name", options.name, "What predictions call this GPU; by default the driver's name")
      .add("--overwrite", options.overwrite, "Replace an earlier GPU file at --out");
  const char* summary =
      "Measures the GPU at hand, and writes a file for --gpu. Run nothing else on it meanwhile.\n"
      "Of several GPUs it takes the first; CUDA_VISIBLE_DEVICES chooses another.";
  if (parse_command_line(argc, argv, "./course calibrate", summary, usages, {}).command < 0) {
    return {};
  }
  return options;
}

void expect_room(const Options& options) {
  expect_replaceable(options.out, {}, "a GPU file", [](std::string_view start) {
    return start.find("\"calibrated\"") != std::string_view::npos;
  });
  if (path_exists(options.out) && !options.overwrite) {
    throw InputError(options.out, " exists: name another file with --out, or add --overwrite");
  }
}

// Code for an older GPU would run, but without this one's newer instructions. sm_89 brought the
// last that the portable benchmarks use.
void expect_own_code(const Gpu& gpu) {
  const bool lacks_wgmma = gpu.architecture == 90 && !POP_BUILT_HOPPER;
  if (lacks_wgmma || gpu.compiled_architecture < std::min(gpu.architecture, 89)) {
    throw std::runtime_error(concat("this build lacks instructions of the ", gpu.name,
                                    ": build with CUDAARCHS=", gpu.architecture,
                                    lacks_wgmma ? " and CUDA 12.4 or newer" : ""));
  }
}

Figures wgmma_rates_if_any([[maybe_unused]] const Gpu& gpu) {
#if POP_BUILT_HOPPER
  if (gpu.architecture == 90) return wgmma_rates(gpu);
#endif
  return {{"fp16", 0}, {"bf16", 0}, {"tf32", 0}, {"fp8", 0}, {"int8", 0}};
}

// Sizes and counts stay as they are. A measurement is good to three digits at best.
OrderedJson rounded(double figure) {
  if (figure != std::floor(figure)) {
    char digits[32];
    std::snprintf(digits, sizeof digits, "%.3g", figure);
    figure = OrderedJson::parse(digits);
  }
  return figure == std::floor(figure) ? OrderedJson(std::llround(figure)) : OrderedJson(figure);
}

OrderedJson measure(const Gpu& gpu) {
  const std::pair<const char*, Figures (*)(const Gpu&)> groups[] = {
      {"sm", sm_limits},
      {"dram", dram_rates},
      {"l2", l2_rates},
      {"l1", l1_rates},
      {"lanes_per_cycle", arithmetic_rates},
      {"latency_cycles", latencies},
      {"mma_tflops", mma_rates},
      {"wgmma_tflops", wgmma_rates_if_any},
      {"global_atomics_per_ns", global_atomic_rates},
      {"shared_atomics_per_cycle", shared_atomic_rates},
      {"launch", launch_costs},
      {"copy", copy_costs}};
  OrderedJson file = {{"name", gpu.name},
                      {"calibrated", true},
                      {"source", "./course calibrate, on the " + gpu.name},
                      {"architecture", gpu.architecture},
                      {"sms", gpu.sm_count},
                      {"clock_ghz", rounded(gpu.hertz / 1e9)}};
  for (const auto& [group, benchmark] : groups) {
    std::printf("%s\n", group);
    for (const auto& [key, figure] : benchmark(gpu)) {
      file[group][key] = rounded(figure);
      std::printf("  %-26s %12s\n", key.c_str(), file[group][key].dump().c_str());
    }
  }
  return file;
}

void calibrate(const Options& options) {
  expect_room(options);
  const Context context({Device::gpu});
  Gpu gpu{context.properties()};
  expect_own_code(gpu);
  const Buffer array(context, "the benchmarks", {array_bytes / 4});
  const Buffer other_array(context, "the benchmarks", {array_bytes / 4});
  gpu.array = array.data;
  gpu.other_array = other_array.data;
  gpu.hertz = clock_hertz(gpu);
  std::printf("%s: %d SMs at %.2f GHz\n", gpu.name.c_str(), gpu.sm_count, gpu.hertz / 1e9);

  OrderedJson file = measure(gpu);
  if (!options.name.empty()) file["name"] = options.name;
  write_file(options.out, file.dump(2) + "\n");
  std::printf("Written. To predict for this GPU, add: --gpu %s\n", options.out.c_str());
}

}  // namespace
}  // namespace pop::calibrate

int main(int argc, char** argv) try {
  if (const auto options = pop::calibrate::read_options(argc, argv)) {
    pop::calibrate::calibrate(*options);
  }
  return 0;
} catch (const pop::NoGpu& error) {
  std::fprintf(stderr, "calibrate: there is no GPU to measure: %s\n", error.what());
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "calibrate: %s\n", error.what());
  return dynamic_cast<const pop::InputError*>(&error) != nullptr ? 2 : 1;
}
