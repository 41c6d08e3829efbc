// pop-fuzz --TARGET FOLDER [libFuzzer's flags]. The folder keeps the inputs from run to run.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "common/support/strings.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/fuzz/target.hpp"

using namespace pop::fuzz;

namespace {

Target chosen;

void plant_samples(const std::string& folder) {
  if (std::filesystem::is_regular_file(folder)) return;  // one input, to be run again
  std::filesystem::create_directories(folder);
  for (size_t i = 0; i < chosen.samples.size(); ++i) {
    pop_emulator::write_scratch_file(pop::concat(folder, "/sample-", i), chosen.samples[i]);
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  std::string names;
  for (const Target& target : {merges(), rewriter(), rows(), safetensors(), shard(), text()}) {
    if (*argc > 2 && (*argv)[1] == "--" + target.name) chosen = target;
    names += (names.empty() ? "--" : "|--") + target.name;
  }
  if (!chosen.check) {
    std::fprintf(stderr, "usage: pop-fuzz %s FOLDER [-max_total_time=600]\n", names.c_str());
    std::exit(2);
  }
  plant_samples((*argv)[2]);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  takes(chosen, {bytes, bytes + size});
  return 0;
}
