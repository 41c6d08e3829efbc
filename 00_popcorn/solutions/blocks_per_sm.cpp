// Four limits, of which the tightest decides. Needs are rounded up, and what fits is rounded down.
#include <algorithm>

namespace pop::exercise {

constexpr int sm_blocks = 32, sm_warps = 64, sm_registers = 65536, sm_shared_bytes = 228 * 1024;
constexpr int quarters = 4;                  // a warp's registers all lie in one quarter of the SM
constexpr int register_unit = 256;           // a warp gets a multiple of this
constexpr int reserved_shared_bytes = 1024;  // the system adds these to each block's
constexpr int shared_unit = 128;             // and the block gets a multiple of this

static int round_up(int amount, int unit) { return (amount + unit - 1) / unit * unit; }

// `threads` and `shared_bytes` are those of a block, and `registers` those of a thread.
int blocks_per_sm(int threads, int registers, int shared_bytes) {
  const int warps = round_up(threads, 32) / 32;
  const int warp_registers = round_up(32 * registers, register_unit);
  const int warps_with_registers = quarters * (sm_registers / quarters / warp_registers);
  const int block_bytes = round_up(shared_bytes + reserved_shared_bytes, shared_unit);
  return std::min(
      {sm_blocks, sm_warps / warps, warps_with_registers / warps, sm_shared_bytes / block_bytes});
}

}  // namespace pop::exercise
