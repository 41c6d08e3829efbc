#include "06_llama/muon/muon.hpp"

#include <algorithm>
#include <cstddef>

#include "03_training_loop/versions.hpp"
#include "06_llama/muon/operations.hpp"

namespace pop {

// [region orthogonalise]
void orthogonalise(Context& context, Tensor x) {
  const Shape square = {x.size(0), x.size(0)};
  const Scratch next(context, x.shape), gram(context, square), factor(context, square);
  const Scratch squared_norm(context, {1});

  sum(context, squared_norm, x, Terms::squares);
  normalise(context, x, squared_norm);  // no singular value is above 1 after this
  for (int i = 0; i < newton_schulz_steps; ++i) {
    matmul(context, gram, x, x.transposed());                // A = X Xᵀ
    matmul(context, factor, gram, gram);                     // A²
    blend(context, factor, gram, {muon_c, muon_b, muon_a});  // B = c A² + b A + a I
    matmul(context, next, factor, x);                        // X = B X
    copy(x, next);
  }
}
// [endregion]

// [region update]
void muon_one_by_one(Context& context, const std::vector<MuonMatrix>& matrices,
                     const MuonStep& step) {
  for (const MuonMatrix& matrix : matrices) {
    const Scratch direction(context, matrix.masters.shape);
    nesterov(context, direction, matrix, step);
    orthogonalise(context, direction);
    descend(context, matrix, direction, step);
  }
}
// [endregion]

namespace {

// Each part of a fused parameter is a matrix of its own. A tall matrix is seen transposed.
std::vector<MuonMatrix> matrices_in(const ParameterGroup& group, RoleOf* role_of) {
  std::vector<MuonMatrix> matrices;
  for (const Parameter* parameter : group.parameters) {
    const Role role = role_of(*parameter);
    if (role.kind != Role::Kind::matrix) continue;
    const Shape& shape = parameter->shape;
    const int axis = role.outputs_axis;
    expect(shape.rank == 2 && shape.sizes[axis] % role.parts == 0, parameter->name, " is not ",
           role.parts, " equal matrices");

    const int64_t outputs = shape.sizes[axis] / role.parts, inputs = shape.sizes[1 - axis];
    const float gain = std::sqrt(std::max(1.0f, static_cast<float>(outputs) / inputs));
    for (int part = 0; part < role.parts; ++part) {
      const auto wide = [&](Tensor flat) {
        const Tensor matrix = group.of(*parameter, flat).slice(axis, part * outputs, outputs);
        return matrix.size(0) > matrix.size(1) ? matrix.transposed() : matrix;
      };
      matrices.push_back({wide(group.masters), wide(group.gradients), wide(group.state[0].values),
                          wide(group.values), gain});
    }
  }
  return matrices;
}

struct Stretch {  // of a group's flat buffers, in which all parameters are of one kind
  Role::Kind kind;
  int64_t begin, end;
};

std::vector<Stretch> stretches_of(const ParameterGroup& group, RoleOf* role_of) {
  std::vector<const Parameter*> in_order = group.parameters;
  std::sort(in_order.begin(), in_order.end(),
            [](const Parameter* a, const Parameter* b) { return a->offset < b->offset; });
  std::vector<Stretch> stretches;
  for (const Parameter* parameter : in_order) {
    const Role::Kind kind = role_of(*parameter).kind;
    if (!stretches.empty() && stretches.back().kind == kind) continue;
    const int64_t begin = parameter->offset - group.begin;
    if (!stretches.empty()) stretches.back().end = begin;
    stretches.push_back({kind, begin, group.masters.count()});
  }
  return stretches;
}

// The schedule's learning rate is on the device, so that is where it gets multiplied.
void adamw_on(Context& context, const ParameterGroup& group, Stretch stretch, float lr_factor) {
  const int64_t count = stretch.end - stretch.begin;
  Update update = group.as_update();
  for (Tensor* flat :
       {&update.masters, &update.gradients, &update.values, &update.means, &update.squares}) {
    *flat = flat->slice(0, stretch.begin, count);
  }
  update.decaying = std::clamp<int64_t>(group.decaying - stretch.begin, 0, count);
  if (lr_factor == 1) return adamw(context, update);

  const Scratch settings(context, group.settings.shape, group.settings.type);
  copy(settings, group.settings);
  const Tensor lr(&settings.as<UpdateSettings>()->lr, {1, 1}, Type::f32, context.device());
  blend(context, lr, lr, {lr_factor, 0, 0});
  update.settings = settings;
  adamw(context, update);
}

int64_t scratch_bytes(const Context& context, const std::vector<MuonMatrix>& matrices) {
  if (context.on_gpu() && context.tuned("muon")) return fast::batched_muon_bytes(context, matrices);
  int64_t largest = 0, most_rows = 0;
  for (const MuonMatrix& matrix : matrices) {
    largest = std::max(largest, matrix.masters.count());
    most_rows = std::max(most_rows, matrix.masters.size(0));
  }
  return 2 * (largest + most_rows * most_rows) * size_of(Type::f32);
}

Optimizer muon_with(RoleOf* role_of, float matrix_factor, float embedding_factor, float momentum) {
  // [region optimizer]
  const auto update = [=](Context& context, const ParameterGroup& group) {
    muon(context, matrices_in(group, role_of),
         {group.squared_norm, group.settings, matrix_factor, momentum});
    for (const Stretch& stretch : stretches_of(group, role_of)) {
      if (stretch.kind == Role::Kind::embedding)
        adamw_on(context, group, stretch, embedding_factor);
      if (stretch.kind == Role::Kind::other) adamw_on(context, group, stretch, 1);
    }
  };
  // [endregion]
  const auto borrows = [=](const Context& context, const ParameterGroup& group) {
    return scratch_bytes(context, matrices_in(group, role_of));
  };
  return {"muon", {"mean", "square"}, update, /*elementwise=*/false, borrows};
}

Role by_shape(const Parameter& parameter) {
  return {parameter.shape.rank == 2 ? Role::Kind::matrix : Role::Kind::other};
}

}  // namespace

Optimizer make_muon(Context& context, const TrainingConfig& training, const MuonConfig& config,
                    RoleOf* role_of) {
  expect(role_of != nullptr, "Muon needs to know the roles of the model's parameters");
  const auto factor = [&](double lr) {
    if (lr == training.lr) return 1.0;
    if (is_finite(lr / training.lr)) return lr / training.lr;
    throw InputError("--muon-lr and --embedding-lr follow the schedule of --lr, and ", training.lr,
                     " is too small for that");
  };
  const MuonConfig peaks = config.given(training.lr);
  fast::hold_optimizer_to_plain(context, muon_with(by_shape, 1, 1, config.momentum));
  return muon_with(role_of, factor(peaks.lr), factor(peaks.embedding_lr), config.momentum);
}

}  // namespace pop
