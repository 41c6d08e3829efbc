// The operations in 8 bits: what each asks of its arguments, and its versions.
#include "common/flavour.hpp"
#include "llm/int8/operations.hpp"

namespace pop {
namespace {

void expect_tiles(const char* name, const Tensor& tiles, int64_t rows, int64_t columns) {
  expect(tiles.type == Type::byte, name, " should be in 8 bits, not ", tiles.type);
  expect_shape(name, tiles, int8_shape(rows, columns));
}

void expect_rows(const Context& context, const char* name, const Tensor& x) {
  expect(x.rank() == 2 && (x.stride(1) == 1 || x.size(1) == 1), name, " should have dense rows");
  expect(x.type == Type::f32 || (is_16_bit(x.type) && context.on_gpu()), name,
         " should be f32, or 16 bits on a GPU");
}

bool check_quantize(Context& context, Tensor tiles, Tensor matrix) {
  expect_rows(context, "the matrix", matrix);
  expect_tiles("tiles", tiles, matrix.size(0), matrix.size(1));
  return matrix.count() > 0;
}

bool check_linear(Context& context, Tensor out, Tensor in, Tensor weight, Tensor bias) {
  expect_rows(context, "in", in);
  expect_rows(context, "out", out);
  expect(out.size(0) == in.size(0), "in and out should have as many rows");
  expect_tiles("weight", weight, out.size(1), in.size(1));
  if (bias) expect_shape("bias", bias, {out.size(1)});
  return out.count() > 0;
}

bool check_lookup(Context& context, Tensor out, Tensor table, Tensor ids) {
  expect_rows(context, "out", out);
  expect_shape("out", out, {ids.count(), out.size(1)});
  expect_tiles("table", table, table.size(0) * band_rows, out.size(1));
  return out.count() > 0;
}

}  // namespace

const Versions<Quantize>& quantize_versions() {
  static const Versions<Quantize> versions{
      "quantize",
      {{"reference", Path::cpu_plain, cpu::quantize},
       {"threads, vectors", Path::cpu_fast, fast::quantize_vectors}},
      check_quantize};
  return versions;
}

const Versions<Int8Linear>& int8_linear_versions() {
  static const Versions<Int8Linear> versions{
      "int8 linear",
      {{"reference", Path::cpu_plain, cpu::int8_linear},
       {"1 vectors", Path::cpu_fast, fast::int8_linear_vectors},
       {"2 register tiles", Path::cpu_fast, fast::int8_linear_register_tiles},
       {"3 streams", Path::cpu_fast, fast::int8_linear_streams, fast::has_one_token},
       {"plain", Path::gpu_plain, IF_GPU(gpu::int8_linear)}},
      check_linear};
  return versions;
}

const Versions<Int8Lookup>& int8_lookup_versions() {
  static const Versions<Int8Lookup> versions{"int8 lookup",
                                             {{"reference", Path::cpu_plain, cpu::int8_lookup},
                                              {"plain", Path::gpu_plain, IF_GPU(gpu::int8_lookup)}},
                                             check_lookup};
  return versions;
}

}  // namespace pop
