#include "03_training_loop/operations/update.hpp"

#include "common/flavour.hpp"

namespace pop {
namespace {

// A parameter table's buffers always are.
bool in_fours(const Context&, const Update& update) {
  for (const Tensor& tensor :
       {update.masters, update.gradients, update.values, update.means, update.squares}) {
    if (reinterpret_cast<uintptr_t>(tensor.data) % 16 != 0) return false;
  }
  return update.masters.count() % 4 == 0 && update.decaying % 4 == 0;
}

void expect_update(const Update& update) {
  const Shape shape = {update.masters.count()};
  expect_shape("masters", update.masters, shape);
  expect_shape("gradients", update.gradients, shape);
  expect_shape("values", update.values, shape);
  expect_shape("squared_norm", update.squared_norm, {1});
  expect(update.settings.bytes() == sizeof(UpdateSettings), "the settings have the wrong size");
}

}  // namespace

const Versions<Optimizer>& sgd_versions() {
  static const Versions<Optimizer> versions = {
      "sgd",
      {{"reference", Path::cpu_plain, &cpu::sgd}, {"plain", Path::gpu_plain, IF_GPU(gpu::sgd)}}};
  return versions;
}

const Versions<Optimizer>& adamw_versions() {
  static const Versions<Optimizer> versions = {
      "adamw",
      {{"reference", Path::cpu_plain, &cpu::adamw},
       {"threads and vectors", Path::cpu_fast, &fast::adamw_threads},
       {"plain", Path::gpu_plain, IF_GPU(gpu::adamw)},
       {"1 fused, wide loads", Path::gpu_fast, IF_CUDA(fast::adamw_fused), in_fours}}};
  return versions;
}

void sgd(Context& context, const Update& update) {
  expect_update(update);
  sgd_versions().run(context, update);
}

void adamw(Context& context, const Update& update) {
  expect_update(update);
  expect_shape("means", update.means, update.masters.shape);
  expect_shape("squares", update.squares, update.masters.shape);
  adamw_versions().run(context, update);
}

void refresh_copy(Context& context, Tensor values, Tensor masters) {
  if (values.data == masters.data) return;
  expect_on_device(context, "refresh_copy", values, masters);
  const auto round = IF_CUDA(fast::round_to_bf16);
  expect(context.on_gpu() && values.type == Type::bf16, "a working copy is bf16, on a GPU");
  round(values, masters);
}

}  // namespace pop
