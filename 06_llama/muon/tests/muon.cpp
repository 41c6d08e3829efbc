#include "06_llama/muon/muon.hpp"

#include "03_training_loop/lstm_model.hpp"
#include "03_training_loop/trainer/trainer.hpp"
#include "03_training_loop/versions.hpp"
#include "06_llama/muon/fast/batches.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

namespace {

using Floats = std::vector<float>;

// Fifteen matmuls follow each other, and a step may stretch an earlier rounding error.
double limit_for(const Context& context, int64_t terms) {
  return tolerance(is_16_bit(context.type()) ? Type::f16 : Type::f32, terms) * 5;
}

Floats minus(Floats a, const Floats& b) {
  for (size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
  return a;
}

Buffer settings_for(const Context& context, const TrainingConfig& config, int64_t step) {
  UpdateSettings settings = update_settings(config, step);
  Buffer on_device(context, "settings", {sizeof settings}, Type::byte);
  copy(on_device, {&settings, on_device.shape, Type::byte, Device::cpu});
  return on_device;
}

Role role_in_reference(const Parameter& parameter) {
  if (parameter.name == "embedding") return {Role::Kind::embedding};
  if (parameter.name == "qkv") return {Role::Kind::matrix, 1, 3};
  return {parameter.name == "up" || parameter.name == "down" ? Role::Kind::matrix
                                                             : Role::Kind::other};
}

Role role_in_lstm(const Parameter& parameter) {
  if (parameter.name == "embedding") return {Role::Kind::embedding};
  return parameter.name == "lstm.0.hidden" ? Role{Role::Kind::matrix, 1, 2} : Role{};
}

struct Outcome {
  Floats masters, means, gradients, values, change;
};

// One update of matrices that lie one after the other. A tall one is seen transposed.
Outcome run(Context& context, const Version<Muon>& version, const std::vector<Shape>& shapes,
            float squared_norm, float size = 1) {
  int64_t count = 0;
  for (const Shape& shape : shapes) count += shape.count();
  const Floats before = random_values(1, count);
  Floats slopes = random_values(2, count, Type::f32, size);
  if (!is_finite(squared_norm)) slopes[5] = squared_norm;
  const Buffer masters = upload(context, before, {count});
  const Buffer gradients = upload(context, slopes, {count});
  const Buffer means = upload(context, random_values(3, count, Type::f32, size / 4), {count});
  const Buffer rounded =
      is_16_bit(context.type()) ? poisoned(context, {count}, context.type()) : Buffer();
  const Tensor values = rounded ? rounded : masters;

  std::vector<MuonMatrix> matrices;
  int64_t offset = 0;
  for (const Shape& shape : shapes) {
    const auto wide = [&](Tensor flat) {
      const Tensor matrix = flat.slice(0, offset, shape.count()).reshaped(shape);
      return matrix.size(0) > matrix.size(1) ? matrix.transposed() : matrix;
    };
    const float gain = 1 + 0.01f * matrices.size();
    matrices.push_back({wide(masters), wide(gradients), wide(means), wide(values), gain});
    offset += shape.count();
  }
  TrainingConfig config;
  config.lr = 0.5;
  config.clip = 2;
  config.weight_decay = size / 100;
  const Buffer norm = upload(context, Floats{squared_norm}, {1});
  const Buffer settings = settings_for(context, config, 0);
  const MuonStep step = {norm, settings, 4, 0.9f};
  if (!version.takes(context, matrices, step)) return {};
  version.code(context, matrices, step);
  return {download(masters), download(means), download(gradients), download(values),
          minus(download(masters), before)};
}

}  // namespace

DEVICE_TEST("orthogonalise gives the chapter's example") {
  Context context(settings(Kernels::plain));
  const Buffer x = upload(context, Floats{2.4f, -0.8f, 3.2f, 0.6f}, {2, 2});
  orthogonalise(context, x);
  CHECK_CLOSE(download(x), (Floats{0.4424f, -0.5943f, 0.5899f, 0.4457f}), 2e-4);
}

DEVICE_TEST("three steps of Muon and AdamW change the weights as PyTorch does") {
  const Golden golden("06_llama/muon", "three_steps");
  TrainingConfig config;
  config.lr = 0.01;
  config.clip = 4;
  for_each_context(float_types, [&](Context& context) {
    if (emulated() && context.type() == Type::f16) return;  // the same kernels as in bf16
    const Optimizer optimizer = make_muon(context, config, {0.2, 0.05, 0.9}, role_in_reference);
    CHECK_NOTHROW(fast::expect_all_tuned(context));

    Arena arena(context);
    Parameters parameters;
    for (const char* name : {"embedding", "qkv", "gain", "up", "down", "head"}) {
      const Shape shape = golden.shape(name);
      parameters.add(name, shape, Initialiser::constant(0),
                     shape.rank == 2 ? Decay::yes : Decay::no);
    }
    parameters.allocate(context, arena, true);
    for (const Parameter& p : parameters.table()) copy(p.master, view(golden.floats(p.name)));

    // Two groups, as two ranks would have them.
    const int64_t middle = parameters["up"].offset;
    ParameterGroup groups[] = {make_group(arena, parameters, optimizer, 0, middle),
                               make_group(arena, parameters, optimizer, middle)};
    const Tensor squared_norm = arena.allocate("a norm", {1});
    for (int step = 0; step < 3; ++step) {
      for (const Parameter& p : parameters.table()) {
        copy(p.gradient, view(golden.floats(concat("d_", p.name, ".", step))));
      }
      sum(context, squared_norm, parameters.gradients, Terms::squares);
      const Buffer settings = settings_for(context, config, step);
      for (ParameterGroup& group : groups) {
        group.squared_norm = squared_norm;
        group.settings = settings;
        optimizer.update(context, group);
      }
    }
    for (const Parameter& p : parameters.table()) {
      INFO(p.name);
      CHECK_CLOSE(minus(download(p.master), golden.floats(p.name)),
                  golden.floats("change." + p.name), limit_for(context, 20));
    }
    CHECK(download(parameters.gradients) == Floats(parameters.gradients.count(), 0));
    CHECK(download(parameters.values) == rounded_to(context.type(), download(parameters.masters)));
  });
}

DEVICE_TEST("every version of Muon agrees with the reference, and rounds the copy") {
  for_each_version(muon_versions(), float_types, [&](Context& context, const auto& version) {
    std::vector<Shape> shapes = {{3, 7}, {19, 5}, {1, 9}};
    // Several tiles each way. In the emulator, once for each rung is enough.
    const Type own_type = &version == &muon_versions().rows.back() ? Type::bf16 : Type::f32;
    if (!emulated() || (context.fast() && context.type() == own_type)) shapes.push_back({131, 65});
    if (!emulated()) shapes.insert(shapes.end(), fast::most_in_a_batch, {9, 70});
    if (!emulated() && context.on_gpu()) shapes.insert(shapes.end(), 2, {200, 1500});
    const Outcome outcome = run(context, version, shapes, 25);  // which is clipped
    if (outcome.masters.empty()) {
      CHECK(context.type() == Type::f32);  // which the tensor cores do not take
      return;
    }

    Context cpu;
    const Outcome expected = run(cpu, muon_versions().rows[0], shapes, 25);
    CHECK_CLOSE(outcome.change, expected.change, limit_for(context, emulated() ? 131 : 1500));
    CHECK_CLOSE(outcome.means, expected.means, tolerance(Type::f32, 2));
    CHECK(outcome.gradients == Floats(outcome.gradients.size(), 0));
    CHECK(outcome.values == rounded_to(context.type(), outcome.masters));
  });
}

DEVICE_TEST("a gradient that is zero, or not finite, moves no weight") {
  for_each_version(muon_versions(), {Type::f32, Type::f16},
                   [&](Context& context, const auto& version) {
                     const Floats nothing(21, 0);
                     const Outcome idle = run(context, version, {{3, 7}}, 0, 0);
                     if (idle.masters.empty()) {
                       CHECK(context.type() == Type::f32);  // which the tensor cores do not take
                       return;
                     }
                     CHECK(idle.change == nothing);
                     for (const float bad : {NAN, INFINITY}) {
                       const Outcome outcome = run(context, version, {{3, 7}}, bad);
                       CHECK(outcome.change == nothing);
                       CHECK(outcome.means == random_values(3, 21, Type::f32, 0.25f));
                       CHECK(outcome.gradients == nothing);
                     }
                   });
}

DEVICE_TEST("a trainer's queued and recorded steps with Muon are those that it waits for") {
  const auto source = random_windows(Random(1).integers(100, 11), 3, 1);
  TrainingConfig config = {4, 2};
  config.lr = 0.02;
  config.final_lr_share = 0;
  config.cooldown_share = 0.6;
  Floats expected;
  for (const auto& runner : step_runner_versions().rows) {
    if (!runner.code || device_of(runner.path) != device()) continue;
    INFO(std::string(runner.name));
    Context context(settings(Kernels::fast));
    const Optimizer optimizer = make_muon(context, config, {0.1, 0.05}, role_in_lstm);
    LstmModel model({11, 8, 8, 1});
    TrainerOptions options;
    options.optimizer = &optimizer;
    options.runner = runner.code;
    Trainer trainer(context, model, config, *source, options);
    const Floats before = download(model.parameters["lstm.0.hidden"].master);
    while (trainer.steps() < config.steps) trainer.step();
    trainer.collect();
    const Floats change = minus(download(model.parameters["lstm.0.hidden"].master), before);
    CHECK(change != Floats(change.size(), 0));
    if (expected.empty()) expected = change;
    CHECK(change == expected);
  }
}

TEST_CASE("small matrices share one batch, and large ones go by shape") {
  const auto batches = [](const std::vector<std::pair<int, Shape>>& kinds) {
    std::vector<MuonMatrix> matrices;
    for (const auto& [count, shape] : kinds) {
      matrices.insert(matrices.end(), count,
                      {{nullptr, shape, Type::f32, Device::cpu}, {}, {}, {}, 1});
    }
    std::string text;
    for (const fast::MuonBatch& batch : fast::batches_of(matrices)) {
      text += concat(batch.count(), "x", batch.rows, "x", batch.columns, " ");
    }
    return text;
  };
  CHECK(batches({{16, {128, 128}}, {12, {128, 340}}}) == "28x128x384 ");
  CHECK(batches({{41, {3, 5}}}) == "40x64x64 1x64x64 ");
  CHECK(batches({{16, {768, 768}}, {8, {768, 3072}}}) == "7x768x3072 1x768x3072 16x768x768 ");
}

TEST_CASE("a learning rate for Muon needs a schedule to follow") {
  Context context;
  TrainingConfig config;
  config.lr = 0;
  CHECK_THROWS_AS(make_muon(context, config, {0.02}, role_in_lstm), InputError);
  CHECK_NOTHROW(make_muon(context, config, {}, role_in_lstm));
}
