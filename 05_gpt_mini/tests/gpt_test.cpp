// The whole model: against PyTorch, against the reference on every path, and through its cache.
#include "02_lstm_cell/linear.hpp"
#include "05_gpt_mini/kv_cache.hpp"
#include "05_gpt_mini/tests/rig.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

const GptConfig reference_config{11, 8, 2, 2, 8, 32};
constexpr int64_t through_the_model = 4096;  // as the length of a sum, for a tolerance

void load_reference(Gpt& model, const Golden& golden) {
  for (const Parameter& p : model.parameters.table()) {
    copy(p.stored(model.parameters.masters), view(golden.floats(p.name)));
  }
  model.parameters.publish();
}

class ReferenceBatches : public BatchSource {
 public:
  explicit ReferenceBatches(const Golden& golden) : ids_(golden.ints("batches")) {}
  int64_t length() const override { return 7; }
  int64_t sequences() const override { return 30; }
  void read(int* ids, int* targets, int64_t index) const override {
    std::copy_n(&ids_.at(8 * index), 7, ids);
    std::copy_n(&ids_.at(8 * index + 1), 7, targets);
  }

 private:
  std::vector<int> ids_;
};

// Rounding to 16 bits happens dozens of times on the way through the model and back.
double model_tolerance(Type type) {
  return tolerance(type, through_the_model) * (is_16_bit(type) ? 4 : 1);
}

// The kernels for one token fill every SM with threads, and the emulator runs them one by one.
void emulate_two_sms(Context& context) {
  if (emulated()) const_cast<DeviceProperties&>(context.properties()).sm_count = 2;
}

}  // namespace

DEVICE_TEST("the GPT's features, loss and every gradient match PyTorch's") {
  const Golden golden("05_gpt_mini", "gpt");
  for_each_context(float_types, [&](Context& context) {
    Rig rig(context, reference_config, 3, 7);
    load_reference(rig.model, golden);
    const double limit = model_tolerance(context.type());
    CHECK(rig.run(ReferenceBatches(golden)) ==
          doctest::Approx(golden.floats("losses")[0]).epsilon(limit));
    CHECK_CLOSE(download(rig.features), golden.floats("features"), limit);
    for (const Parameter& p : rig.model.parameters.table()) {
      INFO(p.name);
      CHECK_CLOSE(rig.gradient(p), golden.floats("d_" + p.name), limit);
    }
  });
}

DEVICE_TEST("ten steps of training give PyTorch's losses") {
  const Golden golden("05_gpt_mini", "gpt");
  const ReferenceBatches batches(golden);
  TrainingConfig config;
  config.batch = 3;
  config.lr = 0.01;
  config.beta2 = 0.99;
  const int steps = emulated() ? 3 : 10;
  std::vector<float> expected = golden.floats("losses");
  expected.resize(steps);
  for_each_context(float_types, [&](Context& context) {
    const std::unique_ptr<Gpt> made = gpt_for(context, reference_config);
    Gpt& model = *made;
    Trainer trainer(context, model, config, batches);
    load_reference(model, golden);
    CHECK_CLOSE(losses_of(trainer, steps), expected, tolerance(context.type(), 64));
  });
}

TEST_CASE("with dropout, the GPT's gradient matches finite differences") {
  Context context;
  Rig rig(context, {5, 4, 2, 2, 4, 6, {0.2f, 0.3f, 0.25f}}, 2, 4);
  randomise(rig.model);
  const auto text = random_text(5, 4);
  for (const Parameter& p : rig.model.parameters.table()) {
    INFO(p.name);
    zero(rig.model.parameters.gradients);
    rig.run(*text);
    const std::vector<float> gradient = rig.gradient(p);
    const Tensor master = p.stored(rig.model.parameters.masters);
    std::vector<float> values = download(master);
    const auto loss = [&] {
      copy(master, view(values));
      return rig.run(*text);
    };
    const std::vector<float> differences = finite_differences(values, loss, 2e-3f);
    copy(master, view(values));
    for (size_t i = 0; i < gradient.size(); ++i)
      CHECK(std::abs(gradient[i] - differences[i]) < 5e-4);
  }
}

DEVICE_TEST("every path gives the reference's gradients, with dropout and at odd sizes") {
  const DropoutRates rates{0.1f, 0.2f, 0.15f};
  std::vector<GptConfig> configs = {{13, 5, 1, 3, 9, 14, rates}};
  if (!emulated()) configs.push_back({131, 70, 2, 2, 128, 512, rates});
  if (device() == Device::gpu && !emulated()) configs.push_back({301, 130, 1, 2, 160, 640});
  for (const GptConfig& config : configs) {
    INFO("width ", config.width);
    const auto text = random_text(config.vocabulary, config.positions);
    Context cpu;
    Rig reference(cpu, config, 2, config.positions);
    randomise(reference.model);
    const double loss = reference.run(*text);
    for_each_context(float_types, [&](Context& context) {
      Rig rig(context, config, 2, config.positions);
      randomise(rig.model);
      const double limit = model_tolerance(context.type());
      CHECK(rig.run(*text) == doctest::Approx(loss).epsilon(limit));
      for (const Parameter& p : rig.model.parameters.table()) {
        INFO(p.name);
        CHECK_CLOSE(rig.gradient(p), reference.gradient(p), limit);
      }
    });
  }
}

DEVICE_TEST("training repeats bit for bit, and splitting the batch changes only the rounding") {
  const int length = emulated() ? 4 : 40, width = emulated() ? 8 : 64, steps = emulated() ? 2 : 5;
  const auto text = random_text(50, length);
  TrainingConfig config;
  config.batch = 4;
  for_each_context(float_types, [&](Context& context) {
    if (!context.fast() || (emulated() && !context.hopper())) return;
    const auto train = [&](int64_t micro_batch) {
      FusedGpt model({50, length, 2, 1, width, 4 * width, {0.1f, 0.1f, 0.1f}});
      Trainer trainer(context, model, config, *text, {micro_batch});
      const std::vector<float> losses = losses_of(trainer, steps);
      return std::pair(losses, download(model.parameters.masters));
    };
    const auto whole = train(4);
    CHECK(train(4) == whole);
    CHECK_CLOSE(train(1).first, whole.first, tolerance(context.type(), 64));
  });
}

DEVICE_TEST("every decoder gives the logits of a whole pass, at every position") {
  std::vector<GptConfig> configs = {{13, 6, 2, 2, 16, 24}, {7, 6, 1, 3, 9, 14}};
  if (!emulated()) configs.push_back({131, 300, 2, 2, device() == Device::gpu ? 160 : 32, 72});
  if (device() == Device::gpu && !emulated()) {  // longer rows, and more, than a grid takes at once
    configs.insert(configs.end(), {{7, 3, 1, 5, 1040, 8}, {3301, 4, 1, 1, 16, 4160}});
    // At the limits of the kernels for one token, and beyond.
    configs.push_back({7, 80, 1, 2, 256, 10240});  // the largest MLP, and head in f32
    configs.push_back({7, 80, 1, 1, 256, 8});      // the largest head in bf16
    configs.push_back({7, 3, 1, 384, 3072, 8});    // the widest; more heads than SMs
    configs.push_back({7, 3, 1, 1, 16, 10248});
    configs.push_back({7, 3, 3, 12, 768, 3072});  // about the largest that stays on chip
  }
  for (const GptConfig& config : configs) {
    INFO("width ", config.width);
    const int64_t length = config.positions;
    const std::vector<int> ids = Random(3).integers(length, config.vocabulary);

    Context cpu;
    Rig reference(cpu, config, 1, length);
    randomise(reference.model);
    const Tensor features =
        reference.model.forward({cpu, view(ids).reshaped({1, length}), false, {}});
    const Buffer logits(cpu, "logits", {length, config.vocabulary});
    linear(cpu, logits, features,
           reference.model.head().weight.slice(0, 0, config.vocabulary).transposed());

    const auto check = [&](const Context& context, const std::unique_ptr<Decoder>& decoder) {
      for (const int64_t prompt : {length - 2, int64_t{1}}) {
        decoder->reset();
        std::vector<float> actual = download(decoder->feed({ids.begin(), ids.begin() + prompt}));
        for (int64_t i = prompt; i < length; ++i) {
          for (const float logit : download(decoder->feed({ids[i]}))) actual.push_back(logit);
        }
        CHECK_CLOSE(actual, download(logits.slice(0, prompt - 1, length - prompt + 1)),
                    2 * tolerance(context.type(), through_the_model));
      }
      CHECK_THROWS(decoder->feed({0}));  // the window is full
      decoder->reset();
      CHECK_THROWS_WITH_AS(decoder->feed({0, static_cast<int>(config.vocabulary)}),
                           doctest::Contains("at position 1"), InputError);
    };
    Context plain(settings(Kernels::plain));
    Rig textbook(plain, config, 1, 1);
    randomise(textbook.model);
    check(plain, textbook.model.decoder(plain));

    for_each_version(decoder_versions(), float_types, [&](Context& context, auto& version) {
      emulate_two_sms(context);
      Rig rig(context, std::make_unique<FusedGpt>(config), 1, 1);
      randomise(rig.model);
      const auto& fused = static_cast<const FusedGpt&>(rig.model);
      const bool fits_all = (config.width == 16 || config.width == 3072) && config.inner <= 10240;
      const bool on_chip = starts_with(version.name, "5");
      if (on_chip ? context.hopper() && config.inner == 24 : fits_all) {
        REQUIRE(version.takes(context, fused));
      }
      if (version.takes(context, fused)) check(context, version.code(context, fused));
    });
  }
}

DEVICE_TEST("a fetched token changes no logit, whether or not the text goes on with it") {
  const GptConfig config{13, 4, 2, 2, 16, 24};
  for_each_version(decoder_versions(), {Type::f32}, [&](Context& context, auto& version) {
    if (emulated() && !starts_with(version.name, "4")) return;
    emulate_two_sms(context);
    Rig rig(context, std::make_unique<FusedGpt>(config), 1, 1);
    randomise(rig.model);
    const auto& fused = static_cast<const FusedGpt&>(rig.model);
    if (!version.takes(context, fused)) return;
    const auto decoder = version.code(context, fused);
    const Buffer token(context, "a token", {1}, Type::i32);

    // Before each token of the text, the decoder is shown the same one, another, or a failed draw.
    const auto logits_of = [&](const std::vector<int>& shown) {
      const std::vector<int> text = {3, 5, 7, 2};
      std::vector<std::vector<float>> all;
      decoder->reset();
      for (size_t i = 0; i < text.size(); ++i) {
        const Tensor logits = decoder->feed({text[i]});
        if (!shown.empty()) {
          copy(token, view(std::vector{shown[i]}));
          CHECK(decoder->fetch(token) == shown[i]);
        }
        all.push_back(download(logits));
      }
      return all;
    };
    const auto expected = logits_of({});
    CHECK(logits_of({5, 7, 2, 1}) == expected);  // the last is past the window
    CHECK(logits_of({4, -1, 2, 3}) == expected);

    CHECK(decoder->rewind(2) == 2);
    copy(token, view(std::vector{5}));
    decoder->fetch(token);
    CHECK(decoder->rewind(1) == 1);
    CHECK(download(decoder->feed({5})) == expected[1]);
  });
}

DEVICE_TEST("NaN in the vocabulary's padding or in unused rows of the cache reaches no logit") {
  const GptConfig even{13, 14, 1, 1, emulated() ? 16 : 64, 24}, odd{7, 14, 1, 3, 9, 14};
  for (const GptConfig& config : {even, odd}) {
    for_each_context(float_types, [&](Context& context) {
      if (emulated() && !context.hopper()) return;
      emulate_two_sms(context);
      Rig rig(context, config, 1, 1);
      randomise(rig.model);
      const auto decoder = rig.model.decoder(context);
      const auto logits = [&] {
        decoder->reset();
        decoder->feed({1, 2, 3, 4, 5, 6, 0, 1, 2});
        return download(decoder->feed({3}));
      };
      const std::vector<float> expected = logits();

      // A text of a token that is NaN fills the whole cache with it. No decoder may wait for ever.
      const Tensor table = rig.model.parameters["wte.weight"].value;
      poison(table[0]);
      decoder->reset();
      for (int i = 1; i < config.positions; ++i) decoder->feed({0});
      for (const float logit : download(decoder->feed({1}))) CHECK(std::isnan(logit));

      randomise(rig.model);
      REQUIRE(table.size(0) > config.vocabulary);
      poison(table.slice(0, config.vocabulary, table.size(0) - config.vocabulary));
      CHECK_CLOSE(logits(), expected, 0);
    });
  }
}

DEVICE_TEST("none of the tuned code steps aside") {
  for_each_context(float_types, [](Context& context) {
    if (emulated() && context.type() != Type::f32) return;  // the trial is in fp32 anyway
    for (const int64_t layers : {1, 12, 48}) {
      const auto model =
          make_gpt(context, {50257, 1024, layers, 32, 768, 3072, {0.1f, 0.1f, 0.1f}});
      CHECK((dynamic_cast<FusedGpt*>(model.get()) != nullptr) == context.fast());
      if (emulated()) break;
    }
    CHECK(context.stepped_aside.empty());
  });
}

TEST_CASE("the fused model gives the textbook's gradients on plain kernels too") {
  Context context;
  const GptConfig config{13, 5, 3, 3, 9, 14, {0.1f, 0.2f, 0.15f}};
  const auto text = random_text(config.vocabulary, config.positions);
  Rig textbook(context, config, 2, config.positions);
  Rig fused(context, std::make_unique<FusedGpt>(config), 2, config.positions);
  randomise(textbook.model);
  randomise(fused.model);
  CHECK(fused.run(*text) == doctest::Approx(textbook.run(*text)));
  CHECK_CLOSE(download(fused.model.parameters.gradients),
              download(textbook.model.parameters.gradients), model_tolerance(Type::f32));
}
