// One step's gates, and the copy that puts a batch into step-by-step order.
#include "02_lstm_cell/gates.hpp"

#include <cmath>

#include "02_lstm_cell/recurrence.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Floats = std::vector<float>;

struct Step {
  Step(Context& context, int64_t batch, int64_t width, const Floats& all_sums)
      : sums(upload(context, all_sums, {batch, 4 * width})),
        cell_before(upload(context, random_values(2, batch * width, Type::f32, 3), {batch, width})),
        d_output(upload(context, random_values(3, batch * width, Type::bf16), {batch, width},
                        context.type())),
        d_hidden(upload(context, random_values(4, batch * width), {batch, width})),
        d_cell(upload(context, random_values(5, batch * width), {batch, width})),
        hidden(poisoned(context, {batch, width}, context.type())),
        cell(poisoned(context, {batch, width})),
        d_sums(poisoned(context, {batch, 4 * width}, context.type())) {}

  void run(Context& context) {
    gates(context, {hidden, cell}, sums, cell_before);
    gates_backward(context, d_sums, {d_hidden, d_cell}, d_output, sums, cell_before);
  }

  Buffer sums, cell_before, d_output, d_hidden, d_cell, hidden, cell, d_sums;
};

void check_step(Context& context, int64_t batch, int64_t width, const Floats& sums) {
  Context reference;
  Step expected(reference, batch, width, sums), actual(context, batch, width, sums);
  expected.run(reference);
  actual.run(context);
  CHECK_CLOSE(download(actual.hidden), download(expected.hidden), tolerance(context.type(), 4));
  CHECK_CLOSE(download(actual.cell), download(expected.cell), tolerance(Type::f32, 4));
  CHECK_CLOSE(download(actual.d_sums), download(expected.d_sums), tolerance(context.type(), 16));
  CHECK_CLOSE(download(actual.d_cell), download(expected.d_cell), tolerance(Type::f32, 16));
}

}  // namespace

DEVICE_TEST("the gates match the reference, forward and backward") {
  for_each_context(float_types, [](Context& context) {
    for (const auto& [batch, width] : {std::pair{1, 1}, {7, 19}, {35, 129}}) {
      check_step(context, batch, width, random_values(1, batch * 4 * width, Type::f32, 4));
    }
  });
}

DEVICE_TEST("sums of ±10,000 shut or open a gate, and give no NaN") {
  Floats sums = random_values(1, 5 * 4 * 33, Type::f32, 4);
  for (size_t i = 0; i < sums.size(); i += 5) sums[i] = std::copysign(1e4f, sums[i]);
  for_each_context(float_types, [&](Context& context) { check_step(context, 5, 33, sums); });
}

DEVICE_TEST("the gates give the worked example of the book") {
  for_each_context({Type::f32}, [](Context& context) {
    const Buffer sums = upload(context, Floats{2, -2, 1, 0}, {1, 4});
    const Buffer before = upload(context, Floats{-0.5f}, {1, 1});
    const Buffer hidden = poisoned(context, {1, 1}), cell = poisoned(context, {1, 1});
    gates(context, {hidden, cell}, sums, before);
    CHECK_CLOSE(download(cell), Floats{0.6112f}, 1e-4);
    CHECK_CLOSE(download(hidden), Floats{0.2725f}, 1e-4);
  });
}

DEVICE_TEST("swap_axes moves every element to its place") {
  for_each_context(float_types, [](Context& context) {
    for (const Shape& shape :
         {Shape{1, 1, 1}, Shape{5, 7, 3}, Shape{13, 6, 24}, Shape{35, 7, 19}}) {
      const Type type = context.type();
      const Buffer in = upload(context, random_values(1, shape.count(), type), shape, type);
      const Buffer out = poisoned(context, {in.size(1), in.size(0), in.size(2)}, type);
      swap_axes(context, out, in);
      CHECK_CLOSE(download(out), download(in.transposed(0, 1)), 0);
    }
  });
}

TEST_CASE("swap_axes refuses to overwrite its source") {
  Context context;
  const Buffer cube = poisoned(context, {2, 2, 2});
  CHECK_THROWS_WITH(swap_axes(context, cube, cube), "swap_axes cannot overwrite its source");
}
