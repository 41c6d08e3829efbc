// The whole model: against PyTorch, in less memory, and through its cache.
#include "06_llama/fast/halfway.hpp"
#include "06_llama/fast/lean_llama.hpp"
#include "06_llama/tests/rig.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

// That of reference.py.
LlamaConfig with_every_part() {
  LlamaConfig config{11, 8, 2, 4, 2, 4, 8, 12, 1e-3f, {50, 8, 24, 1, 3}};
  config.tied = false;
  config.qk_norm = config.qkv_bias = config.projection_bias = config.mlp_bias = true;
  return config;
}

void check_against_differences(Rig& rig) {
  for (const Parameter& p : rig.model->parameters.table()) {
    INFO(p.name);
    zero(rig.model->parameters.gradients);
    rig.run();
    const std::vector<float> gradient = rig.gradient(p);
    const Tensor master = p.stored(rig.model->parameters.masters);
    std::vector<float> values = download(master);
    const auto loss = [&] {
      copy(master, view(values));
      double sum = 0;
      for (const float each : rig.run()) sum += each;
      return sum;
    };
    const std::vector<float> differences = finite_differences(values, loss, 2e-3f);
    copy(master, view(values));
    for (size_t i = 0; i < values.size(); ++i) {
      CHECK(gradient[i] == doctest::Approx(differences[i]).epsilon(4e-3));
    }
  }
}

}  // namespace

DEVICE_TEST("the Llama's losses and every gradient match PyTorch's") {
  const Golden golden("06_llama", "llama");
  for_each_context(float_types, [&](Context& context) {
    const LlamaConfig config = with_every_part();
    Rig rig(context,
            context.fast() ? std::make_unique<LeanLlama>(config) : std::make_unique<Llama>(config),
            golden.shape("ids"));
    Parameters& parameters = rig.model->parameters;
    for (const Parameter& p : parameters.table()) {
      copy(p.stored(parameters.masters), view(golden.floats(p.name)));
    }
    parameters.publish();
    rig.ids = golden.ints("ids");
    rig.targets = golden.ints("targets");
    const double limit = model_tolerance(context.type());
    CHECK_CLOSE(rig.run(), golden.floats("losses"), limit);
    for (const Parameter& p : parameters.table()) {
      INFO(p.name);
      CHECK_CLOSE(rig.gradient(p), golden.floats("d_" + p.name), limit);
    }
  });
}

TEST_CASE("with dropout, the gradient matches finite differences, on the way to Llama too") {
  Context context;
  LlamaConfig config{5, 4, 2, 2, 1, 4, 4, 6};
  config.dropout = 0.25f;
  Rig llama(context, std::make_unique<Llama>(config), {2, 4});
  check_against_differences(llama);
  config.layers = 1;
  for (const Halfway halfway : {Halfway::gpt2, Halfway::with_rms_norm, Halfway::with_rope}) {
    Rig rig(context, make_halfway(context, config, halfway), {2, 4});
    check_against_differences(rig);
  }
}

TEST_CASE("the lesson's first model has GPT-2's parameters") {
  Context context;
  CHECK(make_halfway(context, {100, 96, 2, 4, 4, 16, 64, 176}, Halfway::gpt2)->parameters.count() ==
        textbook_gpt({100, 96, 2, 4, 64, 256})->parameters.count());
}

DEVICE_TEST("sharing memory and recomputing change no bit, and each saves memory") {
  LlamaConfig config{13, 4, 3, 2, 1, 16, 16, 24};
  config.qk_norm = true;
  config.dropout = 0.2f;
  for (const Kernels kernels : {Kernels::plain, Kernels::fast}) {
    const bool in_bf16 = kernels == Kernels::fast && has_type(Type::bf16);
    Context context(settings(kernels, in_bf16 ? Precision::bf16 : Precision::fp32));
    const bool atomics = context.on_gpu() && !context.fast();
    Rig textbook(context, std::make_unique<Llama>(config), {1, 4});
    const std::vector<float> losses = textbook.run();
    const std::vector<float> gradients = download(textbook.model->parameters.gradients);
    int64_t bytes = textbook.arena.bytes();
    for (const Recompute recompute : {Recompute::none, Recompute::selective, Recompute::full}) {
      INFO(context.describe(), ", recompute ", static_cast<int>(recompute));
      Rig lean(context, std::make_unique<LeanLlama>(config, recompute), {1, 4});
      CHECK(lean.run() == losses);
      CHECK_CLOSE(download(lean.model->parameters.gradients), gradients, atomics ? 1e-5 : 0);
      CHECK(lean.arena.bytes() < bytes);
      bytes = lean.arena.bytes();
    }
  }
}

// W + B A is the weight of a plain model. If its gradient is G, then d_A = Bᵀ G and d_B = G Aᵀ.
DEVICE_TEST("with LoRA, the losses and gradients follow from those of the merged weights") {
  Context host;
  for_each_context(float_types, [&](Context& context) {
    LlamaConfig config = with_every_part();
    Rig merged(host, std::make_unique<Llama>(config), {1, 3});
    config.lora_rank = context.fast() ? 3 : 1;
    std::unique_ptr<Llama> made = context.fast()
                                      ? std::make_unique<LeanLlama>(config, Recompute::full)
                                      : std::make_unique<Llama>(config);
    Parameters& frozen = made->frozen;
    Rig tuned(context, std::move(made), {1, 3});
    frozen.allocate(context, tuned.arena, false);
    copy(frozen.masters, merged.model->parameters.masters);
    frozen.publish();

    const std::deque<Parameter>& table = tuned.model->parameters.table();
    REQUIRE(table.size() == 2 * 7 * 2);
    const auto on_host = [&](const Parameter& p) {
      return upload(host, download(p.master), p.shape);
    };
    const auto weight_of = [&](const Parameter& a) -> const Parameter& {
      const size_t first = a.name.find("model.layers"), end = a.name.find("lora_A");
      return merged.model->parameters[a.name.substr(first, end - first) + "weight"];
    };
    for (size_t i = 0; i < table.size(); i += 2) {
      const Tensor weight = weight_of(table[i]).master;
      matmul(host, weight, on_host(table[i + 1]), on_host(table[i]), weight);
    }

    const double limit = model_tolerance(context.type());
    CHECK_CLOSE(tuned.run(), merged.run(), limit);
    for (size_t i = 0; i < table.size(); i += 2) {
      const Parameter &a = table[i], &b = table[i + 1];
      INFO(a.name);
      const Buffer d_a(host, "d_A", a.shape), d_b(host, "d_B", b.shape);
      matmul(host, d_a, on_host(b).transposed(), weight_of(a).gradient);
      matmul(host, d_b, weight_of(a).gradient, on_host(a).transposed());
      CHECK_CLOSE(tuned.gradient(a), download(d_a), limit);
      CHECK_CLOSE(tuned.gradient(b), download(d_b), limit);
    }
    CHECK_CLOSE(download(tuned.model->decoder(context)->feed(tuned.ids)),
                download(merged.model->decoder(host)->feed(merged.ids)), limit);
  });
}

DEVICE_TEST("reading through the KV cache gives the logits of reading at once") {
  const int length = emulated() ? 5 : 1030;  // for which the cache has to grow
  LlamaConfig config = with_every_part();
  config.positions = 1 << 20;
  for_each_context(float_types, [&](Context& context) {
    Rig rig(context, std::make_unique<LeanLlama>(config), {1, length}, false);
    const Tensor features = rig.model->forward({context, upload(context, rig.ids, rig.shape)});
    const Head head = rig.model->head();
    const Buffer logits(context, "logits", {1, head.weight.size(0)});
    linear(context, logits, features[0].slice(0, length - 1, 1), head.weight.transposed());

    const std::unique_ptr<Decoder> decoder = rig.model->decoder(context);
    const auto middle = rig.ids.begin() + length / 2, last = rig.ids.end() - 1;
    decoder->feed({rig.ids.begin(), middle});
    decoder->feed({middle, last});
    CHECK_CLOSE(download(decoder->feed({*last})), download(logits[0].slice(0, 0, head.vocabulary)),
                model_tolerance(context.type()));
  });
}

DEVICE_TEST("no tuned code steps aside in an unedited Llama") {
  LlamaConfig config = with_every_part();
  config.layers = 30;
  config.positions = 40;
  Context context(settings(Kernels::fast));
  make_llama(context, config, Recompute::selective);
  CHECK(context.stepped_aside.empty());
}

TEST_CASE("with a zero start, every token is at first as likely as any other") {
  Context context;
  LlamaConfig config = with_every_part();
  config.zero_start = true;
  Rig rig(context, std::make_unique<Llama>(config), {1, 4});
  rig.model->parameters.initialise(1);
  CHECK_CLOSE(rig.run(), std::vector<float>(4, std::log(11.0f)), 1e-6);
  CHECK(download(rig.model->activations["model.layers.1.out"]) ==
        download(rig.model->activations["embedded"]));
}

TEST_CASE("sizes that cannot work are refused") {
  const LlamaConfig uneven{11, 8, 1, 4, 3, 4, 16, 8}, odd{11, 8, 1, 4, 2, 3, 12, 8};
  CHECK_THROWS_WITH_AS(std::make_unique<Llama>(uneven), doctest::Contains("equal groups"),
                       InputError);
  CHECK_THROWS_WITH_AS(std::make_unique<Llama>(odd), doctest::Contains("pairs"), InputError);
}
