#include "tools/course/harness/check.hpp"

namespace pop::exercise {
int blocks_per_sm(int threads, int registers, int shared_bytes);
}

void pop::course::specify(Check& check) {
  // Adds blocks until one no longer fits.
  const auto reference = [](int threads, int registers, int shared_bytes) {
    const int warps = (threads + 31) / 32, warp_registers = (registers + 7) / 8 * 256;
    const int bytes = (shared_bytes + 1024 + 127) / 128 * 128;
    const auto fit = [&](int blocks) {
      const int in_fullest_quarter = (blocks * warps + 3) / 4;
      return blocks <= 32 && blocks * warps <= 64 && in_fullest_quarter * warp_registers <= 16384 &&
             blocks * bytes <= 228 * 1024;
    };
    int blocks = 0;
    while (fit(blocks + 1)) ++blocks;
    return blocks;
  };
  const auto kernel = [&](int threads, int registers, int shared_bytes, const char* advice) {
    const std::string name = concat(threads, " threads, ", registers, " registers and ",
                                    with_commas(shared_bytes), " bytes of shared memory");
    check.trial(name, [=](Trial& trial) {
      trial.advise(advice);
      int blocks = 0;
      trial.run(
          [&](Context&) { blocks = reference(threads, registers, shared_bytes); },
          [&](Context&) { blocks = exercise::blocks_per_sm(threads, registers, shared_bytes); });
      trial.result("the number of blocks", concat(blocks));
    });
  };
  kernel(256, 32, 0, "Here the SM's places for warps run out.");
  kernel(32, 16, 0, "An SM holds only so many blocks, however small they are.");
  kernel(check.odd(97, 111), 16, 0, "A warp that is not full takes a whole warp's place.");
  kernel(256, 128, 0, "Here the registers run out. Each thread has that many.");
  kernel(128, check.odd(33, 35), 0, "A warp's registers are rounded up to a multiple of 256.");
  kernel(64, 40, 0, "Count the warps that fit into one quarter of the registers, in whole warps.");
  kernel(128, 32, check.odd(50'000, 55'000), "Here the shared memory runs out.");
  kernel(128, 32, 57 * 1024, "The system reserves some shared memory for each block.");
  kernel(128, 32, check.odd(45'571, 45'669), "A block's shared memory is rounded up.");
  kernel(1024, check.odd(65, 99), 0, "Not even one such block fits.");
  for (int i = 0; i < 8; ++i) {
    const int threads = check.odd(1, 512), registers = check.odd(16, 128);
    kernel(threads, registers, check.odd(1, 40'000), "The tightest of the four limits decides.");
  }
}
