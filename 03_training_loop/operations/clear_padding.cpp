#include "03_training_loop/operations/clear_padding.hpp"

#include "common/flavour.hpp"

namespace pop {

void clear_padding(Context& context, Tensor rows, Tensor targets) {
  static const Versions<ClearPadding> versions = {
      "clear_padding",
      {{"reference", Path::cpu_plain, &cpu::clear_padding},
       {"plain", Path::gpu_plain, IF_GPU(gpu::clear_padding)}}};
  expect_shape("rows with padding", rows, {rows.size(0), rows.size(1)});
  if (targets) expect_shape("targets", targets, {rows.size(0)});
  versions.run(context, rows, targets);
}

}  // namespace pop
