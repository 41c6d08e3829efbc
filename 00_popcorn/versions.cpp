// This stage's operations: what each asks of its arguments, and its versions.
#include "00_popcorn/versions.hpp"

#include "common/flavour.hpp"

namespace pop {

// [region table]
static bool check_scale(Context&, Tensor corn, float, int block_size) {
  expect_shape("corn", corn, {corn.count()});
  expect(block_size >= 1 && block_size <= 1024, "a block has 1 to 1,024 threads, not ", block_size);
  return true;  // false would mean that there is nothing to do
}

const Versions<Scale>& scale_versions() {
  static const Versions<Scale> versions{
      "scale",
      {{"one at a time", Path::cpu_plain, cpu::scale},
       {"all cores, vectors", Path::cpu_fast, fast::scale_threaded},
       {"a thread for each", Path::gpu_plain, IF_GPU(gpu::scale)},
       {"grid-stride loop", Path::gpu_fast, IF_GPU(fast::scale_grid_stride)},
       {"wide loads", Path::gpu_fast, IF_GPU(fast::scale_wide)}},
      check_scale};
  return versions;
}
// [endregion]

static bool check_tally(Context&, Tensor total, Tensor corn, float) {
  expect_shape("total", total, {1});
  expect_shape("corn", corn, {corn.count()});
  expect(corn.count() <= INT32_MAX, "an int cannot count ", corn.count(), " kernels of corn");
  return true;
}

const Versions<Tally>& tally_versions() {
  static const Versions<Tally> versions{
      "tally",
      {{"reference CPU", Path::cpu_plain, cpu::tally},
       {"GPU, one lock", Path::gpu_plain, IF_GPU(gpu::tally_with_lock)},
       {"GPU, no lock", Path::gpu_plain, IF_GPU(gpu::tally)}},
      check_tally};
  return versions;
}

}  // namespace pop
