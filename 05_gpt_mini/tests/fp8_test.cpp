#include "02_lstm_cell/tests/in_fp8.hpp"
#include "03_training_loop/loss.hpp"
#include "05_gpt_mini/tests/rig.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

// As small as fp8 takes, and not in whole tiles.
struct Sizes {
  int64_t tokens, width, outputs;
};
Sizes sizes() { return emulated() ? Sizes{144, 48, 80} : Sizes{2064, 784, 1552}; }

Buffer random_bf16(const Context& context, uint64_t seed, Shape shape, float scale) {
  return upload(context, random_values(seed, shape.count(), Type::bf16, scale), shape, Type::bf16);
}

Buffer zeros(const Context& context, Shape shape) {
  return upload(context, std::vector<float>(shape.count()), shape);
}

}  // namespace

KERNEL_TEST("an MLP in fp8 is as near to one in bf16 as eight bits allow") {
  const int64_t tokens = sizes().tokens, width = sizes().width, inner = sizes().outputs;
  float bias_size = 0.5f;
  SUBCASE("with ordinary weights") {}
  SUBCASE("with a bias that spoils the guess of a scale") { bias_size = 500; }

  check_in_fp8({0.05, 0.09, 0.09, 0.06, 0.07}, [&](Context& context) {
    const Buffer in = random_bf16(context, 1, {tokens, width}, 2);
    const Buffer d_out = random_bf16(context, 2, in.shape, 1e-6f);
    const Buffer up = random_bf16(context, 3, {width, inner}, 0.05f);
    const Buffer bias = random_bf16(context, 4, {inner}, bias_size);
    const Buffer down = random_bf16(context, 5, {inner, width}, 0.05f);
    const Buffer hidden = poisoned(context, {tokens, inner}, Type::bf16);
    const Buffer activated = poisoned(context, hidden.shape, Type::bf16);
    const Buffer out = poisoned(context, in.shape, Type::bf16);
    const Buffer d_in = poisoned(context, in.shape, Type::bf16);
    const Buffer d_up = zeros(context, up.shape), d_bias = zeros(context, bias.shape);
    const Buffer d_down = zeros(context, down.shape);

    mlp(context, out, {hidden, activated}, in, {up, bias, down});
    mlp_backward(context, d_in, {d_up, d_bias, d_down}, d_out, {hidden, activated}, in,
                 {up, bias, down});
    return Results{download(out), download(d_in), download(d_up), download(d_bias),
                   download(d_down)};
  });
}

KERNEL_TEST("a norm that rounds its result to fp8 serves the MLP, forward and backward") {
  if (!Context(settings(Kernels::fast)).hopper()) skip("needs Hopper");
  const int64_t length = emulated() ? 32 : 1040, width = sizes().width, inner = sizes().outputs;
  const Shape shape{2, length, width};
  float rate = 0;
  SUBCASE("without dropout") {}
  SUBCASE("with dropout") { rate = 0.2f; }

  check_in_fp8({0, 0.05, 0.09}, [&](Context& context) {
    Arena arena(context);
    const bool in_fp8 = context.settings().precision == Precision::fp8;
    const Normed out{arena.allocate("sum", shape, Type::bf16),
                     in_fp8 ? fast::fp8::allocate_kept(arena, "normed", shape)
                            : arena.allocate("normed", shape, Type::bf16),
                     arena.allocate("statistics", {2, length, 2})};
    std::vector<float> stream = random_values(1, shape.count(), Type::bf16);
    stream[5] = 1024;  // which takes its result to the bound that the scale allows for
    std::vector<float> parameters = random_values(2, 3 * width);
    parameters[width + 5] = 2;
    const Buffer p = upload(context, parameters, {3, width});
    dropout_add_layer_norm(context, out, upload(context, stream, shape, Type::bf16),
                           random_bf16(context, 3, shape, 1), {p[0], p[1], p[2]}, {rate, 7});

    const Buffer up = random_bf16(context, 4, {width, inner}, 0.05f);
    const Buffer bias = random_bf16(context, 5, {inner}, 0.5f);
    const Buffer down = random_bf16(context, 6, {inner, width}, 0.05f);
    const Buffer saved = poisoned(context, {2, 2 * length, inner}, Type::bf16);
    const Buffer y = poisoned(context, shape, Type::bf16), d_up = zeros(context, up.shape);
    mlp(context, y, {saved[0], saved[1]}, out.normed, {up, bias, down});
    mlp_backward(context, poisoned(context, shape, Type::bf16),
                 {d_up, zeros(context, bias.shape), zeros(context, down.shape)},
                 random_bf16(context, 7, shape, 1), {saved[0], saved[1]}, out.normed,
                 {up, bias, down});
    return Results{download(out.sum), download(y), download(d_up)};
  });
}

KERNEL_TEST("in fp8 the model keeps its norms' results rounded, whatever it recomputes") {
  if (!Context(settings(Kernels::fast)).hopper()) skip("needs Hopper");
  Context context(settings(Kernels::fast, Precision::fp8));
  const int length = emulated() ? 32 : 2048, width = emulated() ? 16 : 768;
  const GptConfig config{13, length, 2, width / 16, width, emulated() ? 16 : 4 * width};
  const auto text = random_text(config.vocabulary, length);
  const auto gradients = [&](Recompute recompute) {
    Rig rig(context, std::make_unique<FusedGpt>(config, recompute), 1, length);
    CHECK(static_cast<FusedGpt&>(rig.model).block(1).ln_2.normed.type == Type::byte);
    randomise(rig.model);
    rig.run(*text);
    return download(rig.model.parameters.gradients);
  };
  const bool same = gradients(Recompute::selective) == gradients(Recompute::none);
  CHECK(same);
}

KERNEL_TEST("a head in fp8 is as near to one in bf16 as eight bits allow") {
  const int64_t tokens = sizes().tokens, width = sizes().width, padded = sizes().outputs;
  const int64_t vocabulary = padded - 3;
  std::vector<int> targets = Random(1).integers(tokens, vocabulary);
  targets[3] = masked;
  targets[4] = vocabulary - 1;

  check_in_fp8({0.005, 0.04, 0.04, 0.002}, [&](Context& context) {
    const Buffer features = random_bf16(context, 1, {tokens, width}, 2);
    const Buffer weight = random_bf16(context, 2, {padded, width}, 0.05f);
    const Buffer bias = random_bf16(context, 3, {padded}, 1);
    const Buffer d_weight = zeros(context, weight.shape), d_bias = zeros(context, bias.shape);
    const Buffer losses = poisoned(context, {tokens});
    const Buffer d_features = poisoned(context, features.shape, Type::bf16);

    classifier_loss(context, losses, d_features, features,
                    {vocabulary, weight, bias, d_weight, d_bias},
                    upload(context, targets, {tokens}),
                    upload(context, std::vector<float>{tokens - 1.0f}, {1}));
    CHECK((download(d_features[3]) == std::vector<float>(width)));
    CHECK((download(d_weight[vocabulary]) == std::vector<float>(width)));
    return Results{download(losses), download(d_features), download(d_weight), download(d_bias)};
  });
}
