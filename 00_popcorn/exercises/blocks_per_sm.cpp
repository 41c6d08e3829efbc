// 00-blocks-per-sm: How many blocks fit?
//
// Write an occupancy calculator for the H100. It is host code. Given what one block of a kernel
// needs, it says how many such blocks an SM holds at once: 0 if not even one fits.
//
// Read: docs/00_popcorn/occupancy.md#what-an-sm-holds
#include <algorithm>

namespace pop::exercise {

constexpr int sm_blocks = 32, sm_warps = 64, sm_registers = 65536, sm_shared_bytes = 228 * 1024;
constexpr int quarters = 4;                  // a warp's registers all lie in one quarter of the SM
constexpr int register_unit = 256;           // a warp gets a multiple of this
constexpr int reserved_shared_bytes = 1024;  // the system adds these to each block's
constexpr int shared_unit = 128;             // and the block gets a multiple of this

// `threads` and `shared_bytes` are those of a block, and `registers` those of a thread.
int blocks_per_sm(int threads, int registers, int shared_bytes) {
  // TODO: this heeds only one of the four limits, and not quite rightly.
  return sm_warps * 32 / threads;
}

}  // namespace pop::exercise
