// What a stage says on machines that we do not have. pretend/ gives the CUDA runtime's answers.
#include <unistd.h>

#include <cstdlib>

#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

Finished run_on(const char* machine, const std::vector<std::string>& arguments) {
  if (access(program_path("pretend-gpu").c_str(), X_OK) != 0) skip("pretend-gpu needs nvcc");
  unsetenv("POP_NO_GPU");
  setenv("POP_PRETEND", machine, 1);
  return run_program("pretend-gpu", arguments);
}

void check_says(const std::string& text, const std::string& part) {
  CHECK_MESSAGE(text.find(part) != std::string::npos, text, " lacks: ", part);
}

}  // namespace

TEST_CASE("with no usable GPU a stage says why and takes the CPU, unless --device gpu") {
  // The numbers after count=, open= and load= are values of cudaError_t.
  const std::pair<const char*, const char*> causes[] = {
      {"count=35 driver=0", "no NVIDIA driver is installed"},
      {"count=100", "no GPU is visible (is CUDA_VISIBLE_DEVICES set?)"},
      {"count=35 driver=12040", "supports CUDA 12.4, but the toolkit is 13.0: update the driver"},
      {"count=803", "the driver does not answer: system has unsupported display driver"},
      {"count=34 driver=0", "the driver does not answer: CUDA driver is a stub library"},
      {"load=2", "the Toy cannot be used: out of memory"},
      {"open=46", "the Toy cannot be used: "},
      {"load=209 sm=61", "the Toy is sm_61, and the course needs sm_75 or newer"},
      {"load=209 sm=86", "cannot run on the Toy (sm_86): no kernel image is available"},
      {"load=209 sm=86", ". It was compiled for sm_"},
      {"load=209 sm=86", "; build it with CUDAARCHS=86"},
      {"load=222 driver=12020 toolkit=12060",
       "unsupported toolchain, since the driver supports CUDA 12.2, but the toolkit is 12.6"}};
  for (const auto& [machine, cause] : causes) {
    for (const Finished& run :
         {run_on(machine, {"--json"}), run_on(machine, {"train", "--json"})}) {
      REQUIRE_MESSAGE(run.status == 0, run.err);
      CHECK(run.text("device") == "cpu");
      check_says(run.err, cause);
    }
    const Finished refused = run_on(machine, {"train", "--device", "gpu"});
    CHECK(refused.status == 1);
    check_says(refused.err, cause);
  }
}

TEST_CASE("the default precision is the best that both the GPU and its code have") {
  const std::pair<const char*, const char*> machines[] = {
      {"sm=75", "fp16"}, {"sm=80", "bf16"}, {"sm=120", "bf16"}, {"sm=90 code=75", "fp16"}};
  for (const auto& [machine, precision] : machines) {
    CHECK(run_on(machine, {"train", "--json"}).text("hardware") ==
          concat("Toy, fast kernels, ", precision));
  }
  check_says(run_on("sm=90", {"train", "--max-sm", "75"}).err, "fast kernels, fp16");
  check_says(run_on("sm=75", {"train", "--kernels", "plain"}).err, "plain kernels, fp32");
  check_says(run_on("sm=90", {"train", "--kernels", "plain"}).err, "plain kernels, fp32");
}

TEST_CASE("an integrated GPU may take what the host can free, whatever CUDA says") {
  CHECK(run_on("free=4096", {"train", "--json"}).number("free_bytes") == 4096);
  CHECK(run_on("free=4096 integrated=1", {"train", "--json"}).number("free_bytes") > 1e7);
}

TEST_CASE("a precision that the GPU lacks is refused by name") {
  const struct {
    const char *machine, *precision, *refusal;
  } cases[] = {{"sm=75", "bf16", "bf16 needs sm_80 or newer, and the Toy runs code for sm_75"},
               {"sm=86", "fp8", "fp8 needs sm_89 or newer, and the Toy runs code for sm_86"},
               {"sm=90 code=75", "bf16", "bf16 needs sm_80"},
               {"count=100", "bf16", "bf16 needs a GPU"},
               {"count=100", "fp16", "fp16 needs a GPU"}};
  for (const auto& [machine, precision, refusal] : cases) {
    for (const Finished& run : {run_on(machine, {"--precision", precision}),
                                run_on(machine, {"train", "--precision", precision})}) {
      CHECK(run.status == 2);
      check_says(run.err, refusal);
    }
  }
  check_says(run_on("sm=89", {"train", "--precision", "fp8"}).err, "fast kernels, fp8");
}

TEST_CASE("--device emulated says so when the emulator's program is not beside this one") {
  const Finished run = run_on("", {"--device", "emulated"});
  CHECK(run.status == 1);
  check_says(run.err, "the emulator's programs were not built");
}

TEST_CASE("with no GPU in sight, a test for the GPU counts as skipped") {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  const Finished run =
      run_program(program_path("../tests/common_tests"), {"--test-suite=device", "--on-gpu"});
  unsetenv("CUDA_VISIBLE_DEVICES");
  CHECK(run.status == 77);
  check_says(run.out, "skipped: ");
}
