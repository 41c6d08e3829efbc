// The main() of every test program: doctest's, with --on-gpu and an exit status for "skipped".
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "common/support/emulation.hpp"
#include "common/support/testing/testing.hpp"

namespace pop::testing {
namespace {

constexpr int skipped_status = 77;
Device tested_device = Device::cpu;

// For .ci/kernels.py, which finds the tuned kernels that no test launches.
void log_checked_kernels(const char* program) {
  const char* log = std::getenv("POP_KERNEL_LOG");
  if (!log) return;
  std::string lines;
  for (const void* kernel : emulation::checked_kernels()) {
    const intptr_t offset = reinterpret_cast<intptr_t>(kernel) - reinterpret_cast<intptr_t>(device);
    lines += concat(offset, " ", program, "\n");
  }
  std::ofstream(log, std::ios::app) << lines;
}

}  // namespace

Device device() { return tested_device; }

// CTest starts one process for each case, so skipping a case can end the process.
void skip(const std::string& reason) {
  std::printf("skipped: %s\n", reason.c_str());
  std::exit(skipped_status);
}

}  // namespace pop::testing

int main(int argc, char** argv) {
  using namespace pop;
  // CTest learns of every case, so that those needing a GPU count as skipped.
  bool listing = false;
  for (int i = 1; i < argc; ++i) {
    listing = listing || std::strcmp(argv[i], "--list-test-cases") == 0;
    if (std::strcmp(argv[i], "--on-gpu") == 0) testing::tested_device = Device::gpu;
  }
  emulation::imitate(Settings().max_architecture);
  try {
    const Context probe(testing::settings(Kernels::plain));
  } catch (const NoGpu& error) {
    testing::skip(error.what());
  }

  doctest::Context tests;
  if (!listing && (testing::device() == Device::cpu || testing::emulated())) {
    tests.addFilter("test-suite-exclude", "gpu");
  }
  if (!listing && testing::device() == Device::cpu) tests.addFilter("test-suite-exclude", "kernel");
  tests.applyCommandLine(argc, argv);
  const int status = tests.run();
  testing::log_checked_kernels(argv[0]);
  if (emulation::findings() == 0) return status;
  std::printf("the emulator's checker reported %d findings\n", emulation::findings());
  return 1;
}
