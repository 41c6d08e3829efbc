// A block of GPT-2's own sizes, where the tuned kernels take paths that small problems never do.
#include "05_gpt_mini/gelu.hpp"
#include "05_gpt_mini/tests/rig.hpp"
#include "common/support/testing/relative_error.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

constexpr int length = 1024;
const GptConfig one_block{5003, length, 1, 12, 768, 3072};

// Besides for_each_context's, the one in fp8 if the GPU has it.
void for_each_fast_context(const std::function<void(Context&)>& test) {
  for_each_context(float_types, [&](Context& context) {
    if (context.fast()) test(context);
  });
  if (Context(settings(Kernels::fast)).architecture() < 89) return;
  Context context(settings(Kernels::fast, Precision::fp8));
  INFO(context.describe());
  test(context);
}

double allowed_error(const Context& context) {
  const Precision precision = context.settings().precision;
  if (precision == Precision::fp16) return 0.0025;
  return precision == Precision::fp32 ? 1e-4 : precision == Precision::bf16 ? 0.02 : 0.2;
}

}  // namespace

GPU_TEST("at GPT-2's sizes, every fast path gives the plain kernels' gradients") {
  need_gpu_gib(2);
  const auto text = random_text(one_block.vocabulary, length);
  Context plain(settings(Kernels::plain));
  Rig reference(plain, one_block, 4, length);
  reference.model.parameters.initialise(plain.seed());
  const double loss = reference.run(*text);
  for_each_fast_context([&](Context& context) {
    Rig rig(context, one_block, 4, length);
    copy(rig.model.parameters.masters, reference.model.parameters.masters);
    rig.model.parameters.publish();
    CHECK(rig.run(*text) == doctest::Approx(loss).epsilon(allowed_error(context) / 10));
    for (const Parameter& p : rig.model.parameters.table()) {
      INFO(p.name);
      CHECK(relative_error(rig.gradient(p), reference.gradient(p)) < allowed_error(context));
    }
  });
}

GPU_TEST("at GPT-2's sizes, recomputing gives the same gradients in every precision") {
  need_gpu_gib(2);
  const auto text = random_text(one_block.vocabulary, length);
  for_each_fast_context([&](Context& context) {
    GptConfig config = one_block;
    config.layers = 2;  // the last block is never recomputed
    Rig reference(context, config, 4, length);
    reference.model.parameters.initialise(context.seed());
    reference.run(*text);
    for (const Recompute recompute : {Recompute::selective, Recompute::full}) {
      Rig rig(context, std::make_unique<FusedGpt>(config, recompute), 4, length);
      rig.model.parameters.initialise(context.seed());
      rig.run(*text);
      for (const Parameter& p : rig.model.parameters.table()) {
        INFO(concat(p.name, recompute == Recompute::full ? ", full" : ", selective"));
        CHECK(relative_error(rig.gradient(p), reference.gradient(p)) < allowed_error(context));
      }
    }
  });
}

GPU_TEST("at GPT-2's sizes, training repeats bit for bit") {
  need_gpu_gib(2);
  const auto text = random_text(one_block.vocabulary, length);
  TrainingConfig config;
  config.batch = 4;
  for_each_fast_context([&](Context& like) {
    const auto train = [&] {
      Context context(like.settings());  // which times cuBLASLt's kernels anew
      FusedGpt model(one_block);
      Trainer trainer(context, model, config, *text);
      losses_of(trainer, 4);
      return download(model.parameters.masters);
    };
    const bool same = train() == train();
    CHECK(same);
  });
}

GPU_TEST("a batch may have more than 2^31 logits, in parts or all at once") {
  need_gpu_gib(12);
  constexpr int64_t batch = 42, vocabulary = 50257;
  static_assert(batch * length * vocabulary > INT32_MAX);
  const auto text = random_text(vocabulary, length);
  for_each_context(float_types, [&](Context& context) {
    if (context.architecture() < context.properties().architecture) return;
    Rig rig(context, {vocabulary, length, 1, 1, 16, 16}, batch, length);
    randomise(rig.model);
    const auto run = [&](int64_t logit_rows) {
      zero(rig.model.parameters.gradients);
      const double loss = rig.run(*text, logit_rows);
      return std::pair(loss, download(rig.model.parameters.gradients));
    };
    const auto in_parts = run(4 * length), at_once = run(batch * length);
    CHECK(at_once.first == doctest::Approx(in_parts.first).epsilon(1e-4));
    CHECK(relative_error(at_once.second, in_parts.second) < allowed_error(context) / 2);
  });
}

GPU_TEST("the norm and GELU take more than 2^31 elements") {
  need_gpu_gib(26);
  constexpr int64_t batch = 2049, width = 1024;
  static_assert((batch - 1) * length * width > INT32_MAX);

  // All sequences but the last are zeros, and only the last one's results are returned.
  const auto results = [&](Context& context, int64_t sequences, DropoutAddLayerNorm* forward,
                           DropoutAddLayerNormBackward* backward) {
    const Shape shape{sequences, length, width};
    const Type type = context.type();
    const Buffer branch(context, "the branch", shape, type);
    zero(branch);
    const Shape one{length, width};
    copy(branch[sequences - 1],
         upload(context, random_values(1, one.count(), Type::bf16), one, type));
    const Buffer sum = poisoned(context, shape, type), normed = poisoned(context, shape, type);
    const Buffer statistics = poisoned(context, {sequences, length, 2});
    const Buffer w = upload(context, random_values(2, 2 * width), {2, width});
    const Buffer d_w = upload(context, std::vector<float>(2 * width), {2, width});

    std::vector<std::vector<float>> all;
    const auto keep = [&](Tensor result) { all.push_back(download(result[sequences - 1])); };
    forward(context, {sum, normed, statistics}, {}, branch, {{}, w[0], w[1]}, {});
    keep(normed);
    const Tensor d_stream = normed, d_normed = branch;  // any numbers will do
    backward(context, d_stream, d_stream, {{}, d_w[0], d_w[1]}, d_normed, {sum, normed, statistics},
             {{}, w[0], w[1]}, {});
    keep(d_stream);
    gelu(context, normed, sum);
    keep(normed);
    gelu_backward(context, branch, branch, sum);
    keep(branch);
    return all;
  };
  Context cpu;
  const auto expected = results(cpu, 1, dropout_add_layer_norm, dropout_add_layer_norm_backward);
  const auto& forwards = dropout_add_layer_norm_versions();
  for_each_version(forwards, float_types, [&](Context& context, auto& version) {
    if (contains(version.name, "fp8")) return;  // whose result is of another type
    const auto& backwards = dropout_add_layer_norm_backward_versions().rows;  // a shorter ladder
    const auto& back =
        backwards[std::min<size_t>(&version - &forwards.rows[0], backwards.size() - 1)];
    const auto actual = results(context, batch, version.code, back.code);
    for (size_t i = 0; i < expected.size(); ++i) {
      INFO("result ", i);
      CHECK_CLOSE(actual[i], expected[i], tolerance(context.type(), width));
    }
  });
}
