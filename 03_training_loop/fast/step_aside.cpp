#include "03_training_loop/fast/step_aside.hpp"

#include <algorithm>
#include <cstdio>
#include <map>

#include "03_training_loop/lstm_model.hpp"
#include "03_training_loop/sampler/decoder.hpp"
#include "common/compare.hpp"
#include "common/support/emulation.hpp"

namespace pop::fast {
namespace {

using Names = std::vector<std::string>;

// The operations that have run, in order, each with its backward pass: the two share what is saved.
class Suspects {
 public:
  void note(Profile& profile) {
    for (const Profile::Entry& entry : profile.entries()) {
      const std::string name = entry.name.substr(entry.name.rfind('/') + 1);
      const std::string forward =
          name.substr(0, name.find("backward") - ends_with(name, "backward"));
      if (passes_.count(forward) == 0) order.push_back(forward);
      passes_[forward].push_back(name);
    }
  }

  Names with_backward(const Names& operations, Names all) const {
    for (const std::string& name : operations) {
      all.insert(all.end(), passes_.at(name).begin(), passes_.at(name).end());
    }
    return all;
  }

  Names order;

 private:
  std::map<std::string, Names> passes_;
};

bool agree(const Results& actual, const Results& expected) {
  const auto close = [](const Result& a, const Result& b) {
    return compare(a.values, b.values).error <= b.most_error;
  };
  return std::equal(actual.begin(), actual.end(), expected.begin(), expected.end(), close);
}

// A tuned version may not even fit an edited model.
Results attempt(Context& context, const Trial& trial) {
  try {
    return trial(context);
  } catch (const std::logic_error&) {
    return {};
  }
}

void find_and_blame(Context& context, const Trial& trial) {
  Settings settings = context.settings();
  settings.precision = Precision::fp32;
  settings.seed = 1;
  Context tuned(settings);
  settings.kernels = Kernels::plain;
  Context plain(settings);
  const Results expected = trial(plain);
  tuned.stepped_aside = context.stepped_aside;
  if (agree(attempt(tuned, trial), expected)) return;

  Suspects suspects;
  for (Context* each : {&tuned, &plain}) {
    Profile profile(*each);
    attempt(*each, trial);
    suspects.note(profile);
  }

  // [region blame]
  // With every tuned version off, the results are the plain ones. We turn them on one at a time,
  // and keep each that leaves the results unchanged.
  Names aside = suspects.order;
  for (const std::string& suspect : suspects.order) {
    Names others = aside;
    others.erase(std::find(others.begin(), others.end(), suspect));
    tuned.stepped_aside = suspects.with_backward(others, context.stepped_aside);
    if (agree(attempt(tuned, trial), expected)) aside = others;
  }
  // [endregion]

  context.stepped_aside = suspects.with_backward(aside, context.stepped_aside);
  std::string list;
  for (const std::string& name : aside) list += concat(list.empty() ? "" : "; ", name);
  std::fprintf(stderr, "Tuned code that disagrees with the plain version steps aside: %s\n",
               list.c_str());
}

Buffer random_floats(const Context& context, int stream, int64_t count, float limit) {
  return upload(context, Random(stream).uniforms(count, -limit, limit), {count});
}

// The losses of random text, all gradients, and the logits of a decoder. The weights are random,
// and large enough that every part of the model matters. It gives the model memory of its own.
Results exercise_model(Context& context, Model& model, int64_t length) {
  Arena arena(context);
  Parameters& parameters = model.parameters;
  parameters.allocate(context, arena, true);
  parameters.initialise(1);

  // Larger weights would make a wide or deep model chaotic, so that rounding grew into
  // disagreement.
  const float depth = std::max(parameters.table().size() / 32.0f, 1.0f);
  const float of_matrices = 1.6f / std::sqrt(model.width() * std::sqrt(depth));
  for (const Parameter& parameter : parameters.table()) {
    const float limit = parameter.shape.rank == 2 ? of_matrices : 0.4f;
    const Tensor master = parameter.stored(parameters.masters);
    std::vector<float> values = download(master);
    const Random random = Random(2).stream(parameter.offset);
    for (size_t i = 0; i < values.size(); ++i) values[i] += limit * (2 * random.uniform(i) - 1);
    copy(master, view(values));
  }
  model.allocate(context, arena, {1, length, true});

  const Head head = model.head();
  const std::vector<int> text = Random(3).integers(length, head.vocabulary);
  const Buffer ids = upload(context, text, {1, length}),
               step = upload(context, std::vector{4}, {1});
  const Buffer targets = upload(context, Random(5).integers(length, head.vocabulary), {length});
  const Buffer counted = upload(context, std::vector{1.0f}, {1}),
               losses(context, "losses", {length});
  const Buffer d_features(context, "d_features", {1, length, model.width()});
  const Pass pass{context, ids, true, step};
  classifier_loss(context, losses, d_features, model.forward(pass), head, targets, counted);
  model.backward(pass, d_features);

  // A decoder may read a prompt in one way, and a single token in another.
  const std::unique_ptr<Decoder> decoder = model.decoder(context);
  if (length > 1) decoder->feed({text.begin(), text.end() - 1});
  const Tensor logits = decoder->feed({text.back()}).slice(0, 0, head.vocabulary);
  return {
      {download(losses), 2e-5}, {download(parameters.gradients), 1e-3}, {download(logits), 2e-5}};
}

}  // namespace

void hold_to_plain(Context& context, const Trial& trial) {
  if (!context.fast() || context.predicted()) return;
  emulation::unchecked([&] { find_and_blame(context, trial); });
}

void hold_model_to_plain(Context& context,
                         const std::function<std::unique_ptr<Model>(Context&)>& small) {
  hold_to_plain(context, [&](Context& each) {
    const std::unique_ptr<Model> model = small(each);
    const int64_t longest = each.emulated() ? 5 : 272;  // a little more than a window of 256
    const int64_t window = model->window() > 0 ? model->window() : 20;
    return exercise_model(each, *model, std::min(window, longest));
  });
}

void hold_lstm_to_plain(Context& context, int64_t layers) {
  const LstmConfig small{61, 16, 16, std::min<int64_t>(layers, 4)};
  hold_model_to_plain(context, [&](Context&) { return std::make_unique<LstmModel>(small); });
}

void hold_optimizer_to_plain(Context& context, const Optimizer& optimizer) {
  hold_to_plain(context, [&](Context& each) {
    Arena arena(each);
    Parameters parameters;
    parameters.add("matrix", {8, 16}, Initialiser::normal(1), Decay::yes);
    parameters.add("vector", {128}, Initialiser::normal(1), Decay::no);
    parameters.allocate(each, arena, true);
    parameters.initialise(1);
    ParameterGroup group = make_group(arena, parameters, optimizer);
    group.squared_norm = arena.allocate("a norm", {1});
    group.settings = arena.allocate("settings", {sizeof(UpdateSettings)}, Type::byte);
    TrainingConfig config;
    config.lr = 1;
    config.epsilon = 1e-2;
    for (int step = 0; step < 2; ++step) {  // the first is clipped
      UpdateSettings settings = update_settings(config, step);
      copy(group.settings, {&settings, group.settings.shape, Type::byte, Device::cpu});
      copy(group.gradients, random_floats(each, step, 256, step == 0 ? 1 : 0.05f));
      sum(each, group.squared_norm, group.gradients, Terms::squares);
      optimizer.update(each, group);
    }
    return Results{{download(group.masters)}, {download(group.squared_norm)}};
  });
}

void hold_sampling_to_plain(Context& context) {
  hold_to_plain(context, [](Context& each) {
    const Buffer logits = random_floats(each, 1, 2100, 4), token(each, "a token", {1}, Type::i32);
    Results tokens;
    std::vector<Sampling> trials = {{0}, {0.5f}, {1}, {2}};
    if (!each.on_gpu()) {  // only the CPU's tuned version has top-k and top-p
      trials.insert(trials.end(), {{1, 5}, {2, 50}, {1, 0, 0.1f}, {2, 0, 0.5f}});
    }
    for (const Sampling& sampling : trials) {
      draw_token(each, token, logits, sampling, Random(tokens.size()));
      tokens.push_back({{static_cast<float>(download_ints(token)[0])}});
    }
    return tokens;
  });
}

void expect_all_tuned(const Context& context) {
  if (context.stepped_aside.empty()) return;
  throw std::runtime_error(concat("the tuned ", context.stepped_aside[0],
                                  " disagrees with the plain one, so there is nothing to time"));
}

}  // namespace pop::fast
