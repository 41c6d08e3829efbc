// This stage's operations: what each asks of its arguments, its versions, and what each one takes.
#include "04_attention/versions.hpp"

#include <algorithm>
#include <cstdlib>

#include "04_attention/fast/cpu_grouped_decode.hpp"
#include "04_attention/fast/padding.hpp"
#include "04_attention/gpu/flash.hpp"
#include "common/flavour.hpp"

namespace pop {
namespace {

void expect_heads(const char* name, const Tensor& x, const Shape& shape, Type type) {
  expect(x.shape == shape, name, " should have the shape ", shape, ", not ", x.shape);
  expect(x.stride(3) == 1, "the numbers within a head of ", name, " should lie side by side");
  expect(x.type == type, name, " should be ", type, " like q, not ", x.type);
}

bool check_attention(Context& context, Tensor out, Tensor saved, const Qkv& qkv,
                     const AttentionOptions& options) {
  expect(qkv.q.rank() == 4 && qkv.k.rank() == 4 && qkv.q.size(3) > 0,
         "q and k should be [batch, length, heads, head size], not ", qkv.q.shape, " and ",
         qkv.k.shape);
  const Type type = qkv.q.type;
  expect(type == Type::f32 || (is_16_bit(type) && context.on_gpu() && context.fast()),
         "attention takes f32, or 16 bits on the fast GPU path");
  for (const int64_t size :
       {qkv.q.size(0), qkv.q.size(1), qkv.q.size(2), qkv.q.size(3), qkv.k.size(1)}) {
    expect(size <= 1 << 30, "attention cannot take a size of ", size);
  }
  const int64_t heads = qkv.q.size(2), kv_heads = qkv.k.size(2);
  expect(kv_heads > 0 && kv_heads <= heads && heads % kv_heads == 0, heads,
         " query heads cannot form equal groups over ", kv_heads, " key-value heads");
  const AttentionSizes n = sizes_of(qkv);
  expect_heads("q", qkv.q, qkv.q.shape, type);
  expect_heads("k", qkv.k, {n.batch, n.keys, kv_heads, n.head_size}, type);
  expect_heads("v", qkv.v, qkv.k.shape, type);
  expect_heads("out", out, qkv.q.shape, type);
  if (saved) {
    expect_shape("saved", saved,
                 attention_saved_shape(context, n.batch, n.heads, n.queries, n.keys));
    expect(saved.type == Type::f32, "saved should be f32");
  }
  // Kernels add positions to the offset in 32 bits.
  expect(std::abs(int64_t{options.offset.fixed}) + n.queries + n.keys < INT32_MAX - 1024,
         "attention cannot take an offset of ", options.offset.fixed);
  if (!(options.dropout.rate >= 0 && options.dropout.rate < 1)) {
    throw InputError("the dropout rate is ", options.dropout.rate,
                     ", but must be at least 0 and below 1");
  }
  if (options.dropout.active() && std::max(n.queries, n.keys) > longest_with_dropout) {
    throw InputError("dropout in attention takes up to ", with_commas(longest_with_dropout),
                     " tokens, not ", with_commas(std::max(n.queries, n.keys)),
                     ": use a shorter context, or no dropout");
  }
  return out.count() > 0;
}

Shape for_each_query_head(const Qkv& qkv) {
  return {qkv.k.size(0), qkv.k.size(1), qkv.q.size(2), qkv.k.size(3)};
}

bool check_attention_backward(Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out,
                              Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  expect(bool{saved}, "attention's backward pass needs what its forward pass saved");
  check_attention(context, out, saved, qkv, options);
  expect_heads("d_out", d_out, out.shape, out.type);
  expect_heads("d_q", d_qkv.q, qkv.q.shape, out.type);
  const bool summed = d_qkv.k.shape == qkv.k.shape &&
                      backward_sums_groups(context, d_qkv, d_out, out, saved, qkv, options);
  expect_heads("d_k", d_qkv.k, summed ? qkv.k.shape : for_each_query_head(qkv), out.type);
  expect_heads("d_v", d_qkv.v, d_qkv.k.shape, out.type);
  return qkv.q.count() + qkv.k.count() > 0;
}

bool check_positions(Context& context, Tensor x, Tensor table, Offset start) {
  const int64_t offset = start.on_device ? 0 : start.fixed;
  expect(x.rank() == 3 && x.dense(), "x should be dense [batch, length, width], not ", x.shape);
  expect_shape("the table of positions", table, {table.size(0), x.size(2)});
  for (const Tensor& tensor : {x, table}) {
    expect(
        tensor.type == Type::f32 || (is_16_bit(tensor.type) && context.on_gpu() && context.fast()),
        "positions take f32, or 16 bits on the fast GPU path");
  }
  if (offset < 0 || offset + x.size(1) > table.size(0)) {
    throw InputError("cannot place ", x.size(1), " tokens from position ", offset,
                     " on: the model has only ", table.size(0), " positions. Use a shorter text");
  }
  return true;
}

bool check_positions_backward(Context& context, Tensor d_table, Tensor d_x) {
  expect(d_table.type == Type::f32, "the gradient of the table of positions should be f32");
  return check_positions(context, d_x, d_table, {});
}

bool check_sinusoidal(Context&, Tensor table) {
  expect(table.rank() == 2 && table.dense(), "the table should be dense [positions, width]");
  return true;
}

}  // namespace

const Versions<Attention>& attention_versions() {
  static const Versions<Attention> versions{
      "attention",
      {{"reference", Path::cpu_plain, cpu::attention},
       {"flash, in vectors", Path::cpu_fast, fast::cpu_flash_attention},
       {"query by query", Path::cpu_fast, fast::cpu_few_queries, fast::has_few_queries},
       {"keys in parts", Path::cpu_fast, fast::cpu_grouped_decode, fast::is_grouped_decode},
       {"stored scores", Path::gpu_plain, IF_GPU_F32(gpu::attention)},
       {"plain flash", Path::gpu_fast, IF_GPU(gpu::flash_attention)},
       {"tensor cores", Path::gpu_fast, IF_CUDA(fast::attention_mma), fast::mma_accepts},
#ifdef POP_HAS_CUDNN
       {"cuDNN", Path::gpu_fast, IF_NVCC(fast::attention_cudnn), IF_NVCC(fast::cudnn_accepts)},
#endif
       {"Hopper", Path::gpu_fast, IF_HOPPER(fast::attention_hopper), fast::hopper_accepts}},
      check_attention,
      mend_outputs};
  return versions;
}

const Versions<AttentionBackward>& attention_backward_versions() {
  static const Versions<AttentionBackward> versions{
      "attention_backward",
      {{"reference", Path::cpu_plain, cpu::attention_backward},
       {"flash, in vectors", Path::cpu_fast, fast::cpu_flash_attention_backward},
       {"stored scores", Path::gpu_plain, IF_GPU_F32(gpu::attention_backward)},
       {"plain flash", Path::gpu_fast, IF_GPU(gpu::flash_attention_backward)},
       {"tensor cores", Path::gpu_fast, IF_CUDA(fast::attention_backward_mma),
        fast::mma_accepts_backward},
#ifdef POP_HAS_CUDNN
       {"cuDNN", Path::gpu_fast, IF_NVCC(fast::attention_backward_cudnn),
        IF_NVCC(fast::cudnn_accepts_backward)},
#endif
       {"Hopper", Path::gpu_fast, IF_HOPPER(fast::attention_backward_hopper),
        fast::hopper_accepts_backward}},
      check_attention_backward,
      mend_gradients};
  return versions;
}

const Versions<SumGroups>& sum_groups_versions() {
  static const Versions<SumGroups> versions{"sum_groups",
                                            {{"reference", Path::cpu_plain, cpu::sum_groups},
                                             {"plain", Path::gpu_plain, IF_GPU(gpu::sum_groups)}}};
  return versions;
}

bool backward_sums_groups(const Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out,
                          Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  AttentionBackward* hopper = IF_HOPPER(fast::attention_backward_hopper);
  return !options.dropout.active() && qkv.k.size(2) < qkv.q.size(2) &&
         attention_backward_versions().pick(context, d_qkv, d_out, out, saved, qkv, options).code ==
             hopper;
}

void grouped_attention_backward(Context& context, const Qkv& d_qkv, Tensor d_out, Tensor out,
                                Tensor saved, const Qkv& qkv, const AttentionOptions& options) {
  expect_heads("d_k", d_qkv.k, qkv.k.shape, qkv.k.type);
  expect_heads("d_v", d_qkv.v, qkv.v.shape, qkv.v.type);
  if (backward_sums_groups(context, d_qkv, d_out, out, saved, qkv, options)) {
    return attention_backward_versions().run(context, d_qkv, d_out, out, saved, qkv, options);
  }
  const Scratch d_k(context, for_each_query_head(qkv), qkv.k.type);
  const Scratch d_v(context, for_each_query_head(qkv), qkv.v.type);
  attention_backward_versions().run(context, Qkv{d_qkv.q, d_k, d_v}, d_out, out, saved, qkv,
                                    options);
  sum_groups_versions().run(context, d_qkv.k, Tensor(d_k));
  sum_groups_versions().run(context, d_qkv.v, Tensor(d_v));
}

const Versions<AddPositions>& add_positions_versions() {
  static const Versions<AddPositions> versions{
      "add_positions",
      {{"reference", Path::cpu_plain, cpu::add_positions},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::add_positions)},
       {"wide loads", Path::gpu_fast, IF_CUDA(fast::add_positions_wide)}},
      check_positions};
  return versions;
}

const Versions<AddPositionsBackward>& add_positions_backward_versions() {
  static const Versions<AddPositionsBackward> versions{
      "add_positions_backward",
      {{"reference", Path::cpu_plain, cpu::add_positions_backward},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::add_positions_backward)},
       {"wide loads", Path::gpu_fast, IF_CUDA(fast::add_positions_backward_wide)}},
      check_positions_backward};
  return versions;
}

const Versions<SinusoidalPositions>& sinusoidal_positions_versions() {
  static const Versions<SinusoidalPositions> versions{
      "sinusoidal_positions",
      {{"reference", Path::cpu_plain, cpu::sinusoidal_positions},
       {"plain", Path::gpu_plain, IF_GPU(gpu::sinusoidal_positions)}},
      check_sinusoidal};
  return versions;
}

}  // namespace pop
