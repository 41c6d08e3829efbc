#include "04_attention/positions.hpp"

#include <cmath>

#include "04_attention/versions.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

TEST_CASE("positions and their gradient match PyTorch") {
  const Golden golden("04_attention", "positions");
  Context host;
  const Buffer x = golden.upload(host, "x"), table = golden.upload(host, "table");
  add_positions(host, x, table, {});
  CHECK_CLOSE(download(x), golden.floats("out"), tolerance(Type::f32));

  const Buffer d_table(host, "d_table", table.shape);
  zero(d_table);
  add_positions_backward(host, d_table, golden.upload(host, "d_out"));
  CHECK_CLOSE(download(d_table), golden.floats("d_table"), tolerance(Type::f32, x.size(0)));
}

DEVICE_TEST("sinusoidal positions match PyTorch, at an odd width too") {
  const Golden golden("04_attention", "positions");
  for_each_version(sinusoidal_positions_versions(), {Type::f32}, [&](Context& context, auto& row) {
    const Buffer table = poisoned(context, golden.shape("sinusoidal"));
    row.code(context, table);
    CHECK_CLOSE(download(table), golden.floats("sinusoidal"), tolerance(Type::f32));
  });
}

DEVICE_TEST("every version of add_positions matches the reference") {
  for_each_version(add_positions_versions(), float_types, [](Context& context, auto& row) {
    for (const int width : {1, 19, 136}) {
      for (const Type table_type : {context.type(), Type::f32}) {
        const auto added = [&](Context& on, Type type, AddPositions* add) {
          const Buffer x =
              upload(on, random_values(1, 3 * 5 * width, context.type()), {3, 5, width}, on.type());
          const Buffer table =
              upload(on, random_values(2, 9 * width, table_type), {9, width}, type);
          const Buffer offset = upload(on, std::vector<int>{3}, {1});
          add(on, x, table, {1, offset.ints()});
          return download(x);
        };
        Context host;
        CHECK_CLOSE(added(context, table_type, row.code),
                    added(host, Type::f32, cpu::add_positions), tolerance(context.type()));
      }
    }
  });
}

DEVICE_TEST("every version of add_positions_backward adds to the gradient as the reference does") {
  for_each_version(add_positions_backward_versions(), float_types, [](Context& context, auto& row) {
    for (const int width : {1, 19, 72}) {
      const auto gradient = [&](Context& on, AddPositionsBackward* backward) {
        const Buffer d_x =
            upload(on, random_values(1, 11 * 5 * width, context.type()), {11, 5, width}, on.type());
        const Buffer d_table = upload(on, random_values(2, 9 * width), {9, width});
        backward(on, d_table, d_x);
        return download(d_table);
      };
      Context host;
      CHECK_CLOSE(gradient(context, row.code), gradient(host, cpu::add_positions_backward),
                  tolerance(Type::f32, 11));
    }
  });
}

DEVICE_TEST("a position beyond the table is refused, or is NaN if only the device knows it") {
  for_each_context({Type::f32}, [](Context& context) {
    const Buffer x = upload(context, random_values(1, 8), {1, 2, 4});
    const Buffer table = upload(context, random_values(2, 12), {3, 4});
    CHECK_THROWS_WITH_AS(add_positions(context, x, table, {2}),
                         doctest::Contains("only 3 positions"), InputError);
    const Buffer offset = upload(context, std::vector<int>{2}, {1});
    add_positions(context, x, table, {0, offset.ints()});
    const std::vector<float> result = download(x);
    for (int i = 0; i < 8; ++i) CHECK(std::isnan(result[i]) == (i >= 4));
  });
}

DEVICE_TEST("positions take tensors that start at any element") {
  for_each_context(float_types, [](Context& context) {
    for (const auto& shifts : {std::pair{1, 0}, {0, 1}, {2, 2}}) {
      const auto both_passes = [&](Context& on) {
        const Buffer xs = upload(on, random_values(1, 50, context.type()), {50}, on.type());
        const Buffer tables = upload(on, random_values(2, 26), {26});
        const Tensor x = xs.slice(0, shifts.first, 48).reshaped({2, 3, 8});
        const Tensor table = tables.slice(0, shifts.second, 24).reshaped({3, 8});
        add_positions_backward(on, table, x);
        add_positions(on, x, table, {});
        return download(xs);
      };
      Context host;
      CHECK_CLOSE(both_passes(context), both_passes(host), tolerance(context.type(), 4));
    }
  });
}

GPU_TEST("positions take more than 2^31 numbers") {
  need_gpu_gib(9);
  constexpr int batch = 32'770, side = 256;
  std::vector<float> values(side * side), sums(side * side);
  for (int i = 0; i < side * side; ++i) values[i] = i % 7, sums[i] = (batch + 1) * values[i];
  for_each_context(float_types, [&](Context& context) {
    const Buffer x(context, "x", {batch, side, side}, context.type());
    const Buffer table = upload(context, values, {side, side});
    zero(x);
    add_positions(context, x, table, {});
    CHECK(download(x[batch - 1]) == values);
    add_positions_backward(context, table, x);
    CHECK(download(table) == sums);
  });
}
