// No operation takes a tensor of another device, wherever among its arguments that stands.
#include "02_lstm_cell/linear.hpp"
#include "02_lstm_cell/lstm.hpp"
#include "03_training_loop/loss.hpp"
#include "03_training_loop/optimizer.hpp"
#include "04_attention/attention.hpp"
#include "05_gpt_mini/gelu.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

// Runs the operation once for each of its tensors, with just that one marked as the other device's.
void check_each_refused(
    const std::vector<Shape>& shapes,
    const std::function<void(Context&, const std::vector<Tensor>&)>& operation) {
  Context context(settings(Kernels::plain));
  Arena arena(context);
  std::vector<Tensor> tensors;
  for (const Shape& shape : shapes) zero(tensors.emplace_back(arena.allocate("a tensor", shape)));
  CHECK_NOTHROW(operation(context, tensors));
  for (Tensor& tensor : tensors) {
    INFO("tensor ", &tensor - tensors.data());
    tensor.device = context.on_gpu() ? Device::cpu : Device::gpu;
    CHECK_THROWS_WITH(operation(context, tensors), doctest::Contains("copy it over first"));
    tensor.device = context.device();
  }
}

}  // namespace

DEVICE_TEST("an operation refuses a tensor of another device") {
  check_each_refused({{4}, {4}}, [](Context& on, const auto& x) { gelu(on, x[0], x[1]); });
  check_each_refused({{2, 2}, {2, 2}, {2, 2}, {2}},
                     [](Context& on, const auto& x) { linear(on, x[0], x[1], x[2], x[3]); });
  check_each_refused(std::vector<Shape>(4, {1, 2, 1, 2}), [](Context& on, const auto& x) {
    attention(on, x[0], {}, {x[1], x[2], x[3]}, {});
  });
  check_each_refused({{1, 1, 1}, {1, 1, 1}, {1, 4}, {1, 4}, {4}, {1, 1}, {1, 1}},
                     [](Context& on, const auto& x) {
                       lstm(on, x[0], {}, x[1], {x[2], x[3], x[4]}, {x[5], x[6]});
                     });
  check_each_refused({{4}, {4}, {4}, {4}, {1}, {sizeof(UpdateSettings) / sizeof(float)}},
                     [](Context& on, const auto& x) {
                       adamw(on, {x[0], x[1], x[0], x[2], x[3], 0, x[4], x[5]});
                     });
  check_each_refused({{1}, {1, 2}, {1, 2}, {3, 2}, {3, 2}, {1}}, [](Context& on, const auto& x) {
    const Buffer targets = upload(on, std::vector<int>{1}, {1});
    classifier_loss(on, x[0], x[1], x[2], {3, x[3], {}, x[4], {}}, targets, x[5]);
  });
}
