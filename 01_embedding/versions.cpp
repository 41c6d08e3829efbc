// This stage's operations: what each asks of its arguments, its versions, and what each one takes.
#include "01_embedding/versions.hpp"

#include "common/flavour.hpp"

namespace pop {
namespace {

bool check_rows(Tensor rows, Tensor table, Tensor ids) {
  expect(table.rank() == 2 && table.dense(), "a table should be a dense matrix, not ", table.shape);
  expect(ids.type == Type::i32, "ids should be of i32, not ", ids.type);
  expect(is_float(rows.type), "rows should be of f32, bf16 or f16, not ", rows.type);
  expect(rows.dense() && rows.shape == Shape{ids.count(), table.size(1)}, "ids ", ids.shape,
         " and a table ", table.shape, " do not go with rows ", rows.shape);
  if (ids.device == Device::cpu) check_ids(ids, table.size(0));
  return true;
}

bool check_lookup(Context&, Tensor out, Tensor table, Tensor ids) {
  expect(out.type == table.type, "cannot look up rows of ", out.type, " in a table of ",
         table.type);
  return check_rows(out, table, ids);
}

bool check_scatter_add(Context&, Tensor table, Tensor rows, Tensor ids, float) {
  expect(table.type == Type::f32, "sums need a table of f32, not of ", table.type);
  return check_rows(rows, table, ids);
}

bool check_negative_sampling(Context&, Tensor losses, WordRows gradients, WordRows vectors) {
  const int64_t examples = losses.count(), width = vectors.centres.size(-1);
  const int64_t count = vectors.candidates.size(1);
  expect_shape("losses", losses, {examples});
  for (const WordRows& rows : {vectors, gradients}) {
    expect_shape("centres", rows.centres, {examples, width});
    expect_shape("candidates", rows.candidates, {examples, count, width});
  }
  return true;
}

bool out_is_f32(const Context&, Tensor out, Tensor, Tensor) { return out.type == Type::f32; }

// An output that fits in the cache is better left there, for the next kernel to read.
bool outgrows_cache(const Context& context, Tensor out, Tensor table, Tensor) {
  return out.bytes() > context.properties().l2_bytes && fast::rows_aligned(out, 16) &&
         fast::rows_aligned(table, 16);
}

// The sort numbers the tokens with ints.
bool sortable(const Context&, Tensor, Tensor, Tensor ids, float) {
  return ids.count() <= INT32_MAX;
}

bool sortable_f32(const Context& context, Tensor table, Tensor rows, Tensor ids, float scale) {
  return rows.type == Type::f32 && sortable(context, table, rows, ids, scale);
}

}  // namespace

const Versions<Lookup>& lookup_versions() {
  static const Versions<Lookup> versions{
      "lookup",
      {{"reference", Path::cpu_plain, cpu::lookup},
       {"all cores", Path::cpu_fast, fast::lookup_cpu},
       {"a thread per token", Path::gpu_fast, IF_GPU(fast::lookup_thread_per_token), out_is_f32},
       {"a warp per token", Path::gpu_plain, IF_GPU_F32(gpu::lookup)},
       {"wide accesses", Path::gpu_fast, IF_GPU(fast::lookup_wide)},
       {"streaming stores", Path::gpu_fast, IF_CUDA(fast::lookup_streaming), outgrows_cache}},
      check_lookup};
  return versions;
}

const Versions<ScatterAdd>& scatter_add_versions() {
  static const Versions<ScatterAdd> versions{
      "scatter_add",
      {{"reference", Path::cpu_plain, cpu::scatter_add},
       {"all cores", Path::cpu_fast, fast::scatter_add_cpu},
       {"atomic", Path::gpu_plain, IF_GPU_F32(gpu::scatter_add)},
       {"sorted", Path::gpu_fast, IF_CUDA(fast::scatter_add_sorted), sortable_f32},
       {"sorted, in chunks", Path::gpu_fast, IF_CUDA(fast::scatter_add_chunked), sortable}},
      check_scatter_add};
  return versions;
}

const Versions<NegativeSampling>& negative_sampling_versions() {
  static const Versions<NegativeSampling> versions{
      "negative_sampling",
      {{"reference", Path::cpu_plain, cpu::negative_sampling},
       {"vectorised", Path::cpu_fast, fast::negative_sampling_cpu},
       {"a warp per example", Path::gpu_plain, IF_GPU(gpu::negative_sampling)}},
      check_negative_sampling};
  return versions;
}

}  // namespace pop
