// The fused Llama: its operations against their composed forms, and the whole against the textbook.
#include "06_llama/fast/fused_llama.hpp"
#include "06_llama/fast/lean_llama.hpp"
#include "06_llama/tests/rig.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

// So that a block has more than one piece of work.
void emulate_two_sms(Context& context) {
  if (emulated()) const_cast<DeviceProperties&>(context.properties()).sm_count = 2;
}

// Holds each rung to the reference, and sees that it repeats bit for bit. The job is given a
// function that runs the operation. Only those for Hopper may decline.
template <class Code, class Job>
void check_rungs(const Versions<Code>& versions, int64_t terms, const Job& job) {
  for_each_version(versions, float_types, [&](Context& context, const auto& version) {
    if (!version.accepts) return;  // a composed version, which the tests of the model run
    const bool for_hopper = starts_with(version.name, "3");
    if (for_hopper && !(context.hopper() && context.type() == Type::bf16)) return;
    const auto results = [&](Context& on, const Version<Code>& row) {
      return job(Inputs{on, context.type()}, [&](const auto&... arguments) {
        REQUIRE(versions.prepare(on, arguments...));
        REQUIRE(row.takes(on, arguments...));
        row.code(on, arguments...);
      });
    };
    emulate_two_sms(context);
    Context cpu({Device::cpu, emulated() ? Kernels::plain : Kernels::fast});  // for the large ones
    const Results expected = results(cpu, versions.rows[0]), actual = results(context, version);
    for (size_t i = 0; i < expected.size(); ++i) {
      INFO("result ", i);
      CHECK_CLOSE(actual[i], expected[i], tolerance(context.type(), terms));
    }
    if (!emulated()) CHECK(results(context, version) == actual);
  });
}

Buffer unwritten(const Inputs& input, Shape shape) {
  return poisoned(input.context, shape, input.context.type());
}

LlamaConfig with_every_option() {
  LlamaConfig config{13, 1 << 20, 2, 4, 2, 16, 24, 80, 1e-3f, {50, 8, 24, 1, 3}};
  config.tied = false;
  config.qk_norm = config.qkv_bias = config.projection_bias = true;
  config.dropout = 0.2f;
  return config;
}

constexpr LlamaConfig with_no_option{13, 1 << 20, 1, 1, 1, 16, 16, 24};

}  // namespace

KERNEL_TEST("the addition and RMSNorm in one pass give what the two give") {
  std::vector<Shape> shapes = {{3, 12, 16}, {1, 4, 264}};
  if (!emulated()) shapes.insert(shapes.end(), {{9, 1024, 128}, {3, 1020, 576}, {2, 8, 3072}});
  for (const Shape& shape : shapes) {
    INFO(to_string(shape));
    const int64_t width = shape.sizes[2], rows = shape.count() / width;
    const Shape of_rows{shape.sizes[0], shape.sizes[1]};
    const Dropout dropout{width < 200 ? 0.3f : 0, 7, nullptr, 2, 5};
    check_rungs(add_rms_norm_versions(), width, [&](Inputs input, const auto& run) {
      const Buffer sum = input(1, shape), normed = unwritten(input, shape);
      const Buffer rrms = poisoned(input.context, of_rows);
      run(Normed{sum, normed, rrms}, sum, input(2, shape), floats(input.context, 3, width), 0.01f,
          dropout);
      return Results{download(sum), download(normed), download(rrms)};
    });
    check_rungs(add_rms_norm_backward_versions(), rows + width, [&](Inputs input, const auto& run) {
      const Buffer d_stream = input(1, shape), own = unwritten(input, shape), sum = input(2, shape);
      const Buffer d_weight = floats(input.context, 3, width),
                   rrms = floats(input.context, 4, rows);
      const Tensor d_branch = dropout.active() ? own : d_stream;
      run(d_stream, d_branch, d_weight, input(5, shape), Normed{sum, {}, rrms.reshaped(of_rows)},
          floats(input.context, 6, width), dropout);
      return Results{download(d_stream), download(d_branch), download(d_weight)};
    });
  }
}

KERNEL_TEST("RoPE with its norms and group sums gives what they give one by one") {
  struct Case {
    int64_t batch, length, heads, kv_heads, size;
    bool normed;
  };
  std::vector<Case> cases = {{2, 7, 6, 2, 48, true}, {1, 3, 2, 2, 16, false}};
  if (!emulated()) {
    cases.insert(cases.end(),
                 {{5, 1001, 9, 3, 64, false}, {67, 256, 2, 2, 64, true}, {2, 33, 4, 1, 256, true}});
  }
  for (const Case& n : cases) {
    INFO("heads of ", n.size);
    const Shape packed{n.batch, n.length, (n.heads + 2 * n.kv_heads) * n.size};
    const auto split = [&](Tensor x) { return split_grouped_qkv(x, n.heads, n.kv_heads); };
    const auto norms = [&](Tensor two) {
      return n.normed ? HeadNorms{two.slice(0, 0, n.size), two.slice(0, n.size, n.size), 0.01f}
                      : HeadNorms{};
    };
    const auto angles = [&](Context& on) {
      return upload(on, random_values(1, n.length * n.size), {n.length, n.size});
    };
    check_rungs(norm_rope_versions(), n.size, [&](Inputs input, const auto& run) {
      const Buffer in = input(2, packed), other = input(3, packed);
      const Tensor out = n.normed ? other : in;
      run(split(out), split(in), norms(floats(input.context, 4, 2 * n.size)),
          angles(input.context));
      return Results{download(out), download(in)};
    });
    const int64_t terms = n.batch * n.length * n.heads + n.size;
    check_rungs(norm_rope_backward_versions(), terms, [&](Inputs input, const auto& run) {
      const Buffer d = input(2, packed), each = input(3, {2, n.batch, n.length, n.heads, n.size});
      const Buffer d_weights = floats(input.context, 4, 2 * n.size);
      const Qkv d_out = n.kv_heads < n.heads ? Qkv{split(d).q, each[0], each[1]} : split(d);
      run(split(d), norms(d_weights), d_out, split(input(5, packed)),
          norms(floats(input.context, 6, 2 * n.size)), angles(input.context));
      return Results{download(d), download(d_weights)};
    });
  }
}

KERNEL_TEST("SwiGLU beside or inside a matmul gives what the two give") {
  std::vector<Shape> shapes = {{5, 136, 136}};  // tokens, width, inner
  if (!emulated()) shapes.insert(shapes.end(), {{1, 136, 8}, {9001, 136, 352}, {300, 576, 1536}});
  for (const Shape& shape : shapes) {
    INFO(to_string(shape));
    const int64_t tokens = shape.sizes[0], width = shape.sizes[1], inner = shape.sizes[2];
    check_rungs(linear_swiglu_versions(), width, [&](Inputs input, const auto& run) {
      const Buffer gated = unwritten(input, {tokens, inner});
      const Buffer hidden = unwritten(input, {tokens, 2 * inner});
      run(gated, hidden, input(1, {tokens, width}), input(2, {2 * inner, width}, 0.5f));
      return Results{download(gated), download(hidden)};
    });
    check_rungs(linear_swiglu_backward_versions(), width, [&](Inputs input, const auto& run) {
      const Buffer d_hidden = unwritten(input, {tokens, 2 * inner});
      run(d_hidden, input(1, {tokens, width}), input(2, d_hidden.shape, 4),
          input(3, {width, inner}));
      return Results{download(d_hidden)};
    });
  }
}

DEVICE_TEST("the fused Llama has the textbook's losses and gradients") {
  const Shape batch = emulated() ? Shape{2, 8} : Shape{3, 68};
  for (const LlamaConfig& config : {with_every_option(), with_no_option}) {
    Context cpu;
    Rig textbook(cpu, std::make_unique<Llama>(config), batch);
    const std::vector<float> losses = textbook.run();
    for_each_context(float_types, [&](Context& context) {
      const bool usual = context.fast() && context.hopper() && context.type() == Type::f32;
      if (emulated() && !usual && !(config.qk_norm && is_16_bit(context.type()))) return;
      Rig fused(context, std::make_unique<FusedLlama>(config), batch);
      const double limit = model_tolerance(context.type());
      CHECK_CLOSE(fused.run(), losses, limit);
      for (const Parameter& p : textbook.model->parameters.table()) {
        INFO(p.name);
        CHECK_CLOSE(fused.gradient(p), textbook.gradient(p), limit);
      }
    });
  }
}

DEVICE_TEST("in the fused Llama, recomputing changes no bit, and saves memory") {
  const Shape batch = emulated() ? Shape{1, 4} : Shape{3, 68};
  Context context(
      settings(Kernels::fast, has_type(Type::bf16) ? Precision::bf16 : Precision::fp32));
  Rig whole(context, std::make_unique<FusedLlama>(with_every_option()), batch);
  const std::vector<float> losses = whole.run();
  int64_t bytes = whole.arena.bytes();
  for (const Recompute recompute : {Recompute::selective, Recompute::full}) {
    Rig lean(context, std::make_unique<FusedLlama>(with_every_option(), recompute), batch);
    CHECK(lean.run() == losses);
    CHECK_CLOSE(download(lean.model->parameters.gradients),
                download(whole.model->parameters.gradients), 0);
    CHECK(lean.arena.bytes() < bytes);
    bytes = lean.arena.bytes();
  }
}

DEVICE_TEST("every decoder of the fused Llama gives the logits of a whole pass") {
  std::vector<LlamaConfig> configs = {with_every_option(), with_no_option};
  if (device() == Device::gpu && !emulated()) {  // more rows, and more heads, than a grid takes
    configs.push_back({3301, 1 << 20, 1, 4, 1, 128, 32, 4160});
    configs.push_back({13, 1 << 20, 1, 144, 16, 8, 16, 24});
    configs[2].qk_norm = true;
  }
  for (const LlamaConfig& config : configs) {
    INFO(config.heads, " heads of ", config.head_size);
    const bool cache_grows = !emulated() && config.qkv_bias;
    const int64_t length = cache_grows ? 1030 : 3, prompt = cache_grows ? 1020 : 1;
    Context cpu;
    Rig textbook(cpu, std::make_unique<Llama>(config), {1, length}, false);
    const std::vector<int>& ids = textbook.ids;
    const Buffer logits(cpu, "logits", {length, config.vocabulary});
    linear(cpu, logits, textbook.model->forward({cpu, view(ids).reshaped({1, length})}),
           textbook.model->head().weight.slice(0, 0, config.vocabulary).transposed());

    for_each_version(llama_decoder_versions(), float_types, [&](Context& context, auto& version) {
      const bool last = &version == &llama_decoder_versions().rows.back();  // it wraps the other
      if (emulated() && (!last || (!config.qk_norm && is_16_bit(context.type())))) return;
      emulate_two_sms(context);
      const Rig rig(context, std::make_unique<FusedLlama>(config), {1, 1}, false);
      const auto& model = static_cast<const FusedLlama&>(*rig.model);
      REQUIRE(version.takes(context, model));
      const std::unique_ptr<Decoder> decoder = version.code(context, model);
      const double limit = model_tolerance(context.type());
      const Buffer token(context, "a token", {1}, Type::i32);
      decoder->feed({ids.begin(), ids.begin() + prompt});
      for (int64_t i = prompt; i < length - 1; ++i) {
        copy(token, view(std::vector{ids[i]}));
        CHECK(decoder->fetch(token) == ids[i]);
        CHECK_CLOSE(download(decoder->feed({ids[i]})), download(logits[i]), limit);
      }

      // A batch goes on from the same cache, and so does one text after it.
      REQUIRE(decoder->branch(2, length) == 2);
      CHECK_CLOSE(download(decoder->feed({ids.back(), ids.back()})[1]),
                  download(logits[length - 1]), limit);
      REQUIRE(decoder->branch(1, length) == 1);
      REQUIRE(decoder->rewind(length - 1) == length - 1);
      CHECK_CLOSE(download(decoder->feed({ids.back()})), download(logits[length - 1]), limit);
    });
  }
}

KERNEL_TEST("a GPU gets the fused Llama, and the lean one where that has no fused form") {
  LlamaConfig config = with_every_option();
  config.positions = 4;
  config.layers = emulated() ? 1 : 30;
  config.heads = 2, config.kv_heads = 1;
  Context context(settings(Kernels::fast));
  emulate_two_sms(context);
  CHECK(dynamic_cast<FusedLlama*>(make_llama(context, config).get()) != nullptr);
  CHECK(context.stepped_aside.empty());
  config.mlp_bias = true;
  CHECK(!gains_from_fusion(context, config));
}
