// Every version of attention, forward and backward, on the shapes that stage 05 trains with.
#include <algorithm>

#include "02_lstm_cell/versions.hpp"
#include "04_attention/lesson/parts.hpp"
#include "04_attention/versions.hpp"
#include "common/bf16.hpp"
#include "common/support/cli/ladder.hpp"

namespace pop::attending {
namespace {

constexpr int head_size = 64;

struct Job {
  std::string name;
  int64_t batch, length;
  int heads;
  float dropout;
};

// The CPU gets one short sequence. A GPU gets as many as leave room for four tables of scores.
Job fitted(Job job, const Context& context) {
  if (context.emulated()) return {job.name, 1, 24, 1, job.dropout};
  if (!context.on_gpu())
    return {job.name, 1, std::min<int64_t>(job.length, 512), job.heads, job.dropout};
  const int64_t scores = job.heads * job.length * job.length * size_of(Type::f32);
  job.batch = std::clamp<int64_t>(context.properties().memory_bytes / (4 * scores), 1, job.batch);
  return job;
}

// Normal numbers that bf16 can hold, so that all rungs get the same. To save time, the sequences
// are overlapping windows on one text.
Buffer random_sequences(const Context& context, uint64_t stream, const Job& job, int64_t width) {
  const int64_t rows = job.length + job.batch;
  std::vector<float> values = Random(context.seed()).stream(stream).normals(rows * width);
  for (float& value : values) value = from_bf16(to_bf16(value));
  const Buffer text = upload(context, values, {rows, width}, context.type());
  Buffer sequences(context, "sequences", {job.batch, job.length, width}, context.type());
  for (int64_t b = 0; b < job.batch; ++b) copy(sequences[b], text.slice(0, b, job.length));
  return sequences;
}

// Laid out as in a GPT, where q, k and v are the thirds of one projection.
struct Tensors {
  Buffer packed, merged, saved;
  Qkv qkv;
  Tensor out;
  AttentionOptions options;

  Tensors(const Context& context, const Job& job)
      : packed(random_sequences(context, 0, job, 3 * job.heads * head_size)),
        merged(context, "out", {job.batch, job.length, job.heads * head_size}, context.type()),
        saved(context, "saved",
              attention_saved_shape(context, job.batch, job.heads, job.length, job.length)),
        qkv(split_qkv(packed, job.heads)),
        out(split_heads(merged, job.heads)) {
    options.dropout = {job.dropout, context.seed()};
    poison(merged);
  }
};

// The later half of the last sequence. The first positions average over few keys, so they are far
// larger than the rest and would need a tolerance of their own.
std::vector<float> sample(Tensor x) {
  return download(x[x.size(0) - 1].slice(0, x.size(1) / 2, x.size(1) / 2));
}

void climb(Lesson& lesson, const Job& wanted, double flops_limit) {
  const Context* fast = lesson.on(Path::gpu_fast);
  const Type type = fast ? fast->type() : Type::f32;
  const auto limited = [&](Work work) { return Work{work.bytes, work.flops, flops_limit}; };

  ladder(lesson, wanted.name + ", forward", attention_versions(), type, wanted.length,
         [&](Context& context, const Version<Attention>& version, Clock& clock) {
           const Tensors x(context, fitted(wanted, context));
           if (!version.takes(context, x.out, x.saved, x.qkv, x.options))
             return std::vector<float>{};
           clock.time(limited(attention_work(x.qkv, x.options)),
                      [&] { version.code(context, x.out, x.saved, x.qkv, x.options); });
           return sample(x.merged);
         });

  ladder(lesson, wanted.name + ", backward", attention_backward_versions(), type, 4 * wanted.length,
         [&](Context& context, const Version<AttentionBackward>& version, Clock& clock) {
           const Job job = fitted(wanted, context);
           const Tensors x(context, job);
           const Buffer d_merged = random_sequences(context, 1, job, x.merged.size(2));
           const Buffer d_packed(context, "gradient", x.packed.shape, context.type());
           const Tensor d_out = split_heads(d_merged, job.heads);
           const Qkv d_qkv = split_qkv(d_packed, job.heads);
           if (!version.takes(context, d_qkv, d_out, x.out, x.saved, x.qkv, x.options)) {
             return std::vector<float>{};
           }
           poison(d_packed);
           attention(context, x.out, x.saved, x.qkv, x.options);
           clock.time(limited(attention_backward_work(x.qkv, x.options)), [&] {
             version.code(context, d_qkv, d_out, x.out, x.saved, x.qkv, x.options);
           });
           return sample(d_packed);
         });

  for (const Path path : {Path::cpu_plain, Path::gpu_plain}) {
    if (!lesson.on(path)) continue;
    const Job job = fitted(wanted, *lesson.on(path));
    lesson.say("  ", path == Path::cpu_plain ? "CPU" : "GPU", ": causal, batch ", job.batch,
               ", length ", job.length, ", heads ", job.heads, " of ", head_size, ", dropout ",
               job.dropout, ".");
  }
}

}  // namespace

void bench(Lesson& lesson) {
  const double limit = tensor_core_limit(lesson.on(Path::gpu_fast));
  climb(lesson, {"Attention of GPT-2", 32, 1024, 12, 0}, limit);
  climb(lesson, {"Attention with dropout", 64, 256, 6, 0.2f}, limit);
}

}  // namespace pop::attending
