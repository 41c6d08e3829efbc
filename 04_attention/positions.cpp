#include "04_attention/positions.hpp"

#include "common/flavour.hpp"

namespace pop {
namespace {

void expect_fit(const Context& context, const Tensor& x, const Tensor& table, int64_t offset) {
  expect(x.rank() == 3 && x.dense(), "x should be dense [batch, length, width], not ", x.shape);
  expect_shape("the table of positions", table, {table.size(0), x.size(2)});
  for (const Tensor& tensor : {x, table}) {
    expect(tensor.type == Type::f32 ||
               (tensor.type == Type::bf16 && context.on_gpu() && context.fast()),
           "positions take f32, or bf16 on the fast GPU path");
  }
  if (offset < 0 || offset + x.size(1) > table.size(0)) {
    throw InputError("cannot place ", x.size(1), " tokens from position ", offset,
                     " on: the model has only ", table.size(0), " positions. Use a shorter text");
  }
}

}  // namespace

void add_positions(Context& context, Tensor x, Tensor table, Offset offset) {
  expect_fit(context, x, table, offset.on_device ? 0 : offset.fixed);
  add_positions_versions().run(context, x, table, offset);
}

void add_positions_backward(Context& context, Tensor d_table, Tensor d_x) {
  expect_fit(context, d_x, d_table, 0);
  expect(d_table.type == Type::f32, "the gradient of the table of positions should be f32");
  add_positions_backward_versions().run(context, d_table, d_x);
}

void sinusoidal_positions(Context& context, Tensor table) {
  expect(table.rank() == 2 && table.dense(), "the table should be dense [positions, width]");
  sinusoidal_positions_versions().run(context, table);
}

const Versions<AddPositions>& add_positions_versions() {
  static const Versions<AddPositions> versions{
      "add_positions",
      {{"reference", Path::cpu_plain, cpu::add_positions},
       {"plain", Path::gpu_plain, IF_GPU(gpu::add_positions)},
       {"wide loads", Path::gpu_fast, IF_GPU(fast::add_positions_wide)}}};
  return versions;
}

const Versions<AddPositionsBackward>& add_positions_backward_versions() {
  static const Versions<AddPositionsBackward> versions{
      "add_positions_backward",
      {{"reference", Path::cpu_plain, cpu::add_positions_backward},
       {"plain", Path::gpu_plain, IF_GPU(gpu::add_positions_backward)},
       {"wide loads", Path::gpu_fast, IF_GPU(fast::add_positions_backward_wide)}}};
  return versions;
}

const Versions<SinusoidalPositions>& sinusoidal_positions_versions() {
  static const Versions<SinusoidalPositions> versions{
      "sinusoidal_positions",
      {{"reference", Path::cpu_plain, cpu::sinusoidal_positions},
       {"plain", Path::gpu_plain, IF_GPU(gpu::sinusoidal_positions)}}};
  return versions;
}

}  // namespace pop
