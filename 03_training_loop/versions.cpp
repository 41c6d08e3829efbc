// This stage's operations: what each asks of its arguments, and its versions.
#include "03_training_loop/versions.hpp"

#include "03_training_loop/fast/accepts.hpp"
#include "common/flavour.hpp"

namespace pop {
namespace {

// Refuses the first target that is neither a token nor `masked`. Targets on a GPU cannot be
// looked at without waiting for it: read_batch checks those before they are sent.
void check_targets_on_cpu(Tensor targets, int64_t vocabulary) {
  if (targets.device != Device::cpu) return;
  const int* target = targets.flat().ints();
  for (int64_t t = 0, tokens = targets.count(); t < tokens; ++t) {
    if (target[t] == masked || (target[t] >= 0 && target[t] < vocabulary)) continue;
    throw InputError("target ", target[t], " at position ", t, " is outside the vocabulary, whose ",
                     "ids run from 0 to ", vocabulary - 1);
  }
}

bool check_cross_entropy(Context&, Tensor losses, Tensor logits, Tensor targets, int64_t vocabulary,
                         Tensor counted) {
  const int64_t rows = targets.count(), columns = logits.size(-1);
  expect_shape("logits", logits, {rows, columns});
  expect_shape("losses", losses, {rows});
  expect_shape("targets", targets, {rows});
  if (counted) expect_shape("counted", counted, {1});
  expect(vocabulary >= 1 && vocabulary <= columns && columns < 1 << 30, "rows of ", columns,
         " logits do not suit a vocabulary of ", vocabulary);
  check_targets_on_cpu(targets, vocabulary);
  return rows > 0;
}

bool prepare_classifier(Context& context, Tensor losses, Tensor d_features, Tensor features,
                        const Head& head, Tensor targets, Tensor counted) {
  expect_shape("features", features, {targets.count(), head.weight.size(1)});
  expect(losses.count() == targets.count(), "there should be one loss for each target");
  check_targets_on_cpu(targets, head.vocabulary);  // before anything has added to the gradients
  if (d_features) {
    expect_shape("d_features", d_features.matrix(), features.shape);
    expect(counted.rank() > 0, "going backward needs the count of targets");
  }
  clear_padding(context, features, targets);
  return targets.count() > 0;
}

bool check_sum(Context&, Tensor total, Tensor, Terms) {
  expect_shape("total", total, {1});
  return true;
}

bool check_sgd(Context&, const Update& update) {
  const Shape shape = {update.masters.count()};
  expect_shape("masters", update.masters, shape);
  expect_shape("gradients", update.gradients, shape);
  expect_shape("values", update.values, shape);
  expect_shape("squared_norm", update.squared_norm, {1});
  expect(update.settings.bytes() == sizeof(UpdateSettings), "the settings have the wrong size");
  return true;
}

bool check_adamw(Context& context, const Update& update) {
  expect_shape("means", update.means, update.masters.shape);
  expect_shape("squares", update.squares, update.masters.shape);
  return check_sgd(context, update);
}

bool check_draw(Context&, Tensor token, Tensor logits, const Sampling& sampling, Random) {
  expect_shape("token", token, {1});
  expect_shape("logits", logits, {logits.count()});
  expect(logits.count() > 0, "there is no token to draw");
  expect(sampling.temperature >= 0 && sampling.top_k >= 0 && sampling.top_p >= 0,
         "the temperature, top-k and top-p must be numbers from 0 up");
  return true;
}

}  // namespace

const Versions<CrossEntropy>& cross_entropy_versions() {
  static const Versions<CrossEntropy> versions{
      "cross_entropy",
      {{"reference", Path::cpu_plain, cpu::cross_entropy},
       {"threads and vectors", Path::cpu_fast, fast::cross_entropy_threads},
       {"plain", Path::gpu_plain, IF_GPU_F32(gpu::cross_entropy)},
       {"1 a warp per row", Path::gpu_fast, IF_CUDA(fast::cross_entropy_warp), fast::short_rows},
       {"2 online softmax", Path::gpu_fast, IF_CUDA(fast::cross_entropy_online), fast::long_rows},
       {"3 wide loads", Path::gpu_fast, IF_CUDA(fast::cross_entropy_wide), fast::long_aligned_rows},
       {"4 row on chip", Path::gpu_fast, IF_CUDA(fast::cross_entropy_on_chip),
        fast::rows_fit_on_chip}},
      check_cross_entropy};
  return versions;
}

const Versions<ClassifierLoss>& classifier_loss_versions() {
  static const Versions<ClassifierLoss> versions{
      "classifier_loss",
      {{"reference", Path::cpu_plain, plain_classifier_loss},
       {"in parts", Path::cpu_fast, fast::classifier_loss_in_parts},
       {"plain", Path::gpu_plain, IF_GPU(plain_classifier_loss)},
       {"in parts", Path::gpu_fast, IF_GPU(fast::classifier_loss_in_parts)},
       {"1 loss in the matmul", Path::gpu_fast, IF_HOPPER(fast::classifier_loss_hopper),
        fast::head_fits_hopper}},
      prepare_classifier};
  return versions;
}

const Versions<Sum>& sum_versions() {
  static const Versions<Sum> versions{
      "sum",
      {{"reference", Path::cpu_plain, cpu::sum},
       {"threads and vectors", Path::cpu_fast, fast::sum_threads},
       {"plain", Path::gpu_plain, IF_GPU(gpu::sum)},
       {"1 shuffles, wide loads", Path::gpu_fast, IF_CUDA(fast::sum_wide), fast::aligned}},
      check_sum};
  return versions;
}

const Versions<UpdateRule>& sgd_versions() {
  static const Versions<UpdateRule> versions{
      "sgd",
      {{"reference", Path::cpu_plain, cpu::sgd}, {"plain", Path::gpu_plain, IF_GPU(gpu::sgd)}},
      check_sgd};
  return versions;
}

const Versions<UpdateRule>& adamw_versions() {
  static const Versions<UpdateRule> versions{
      "adamw",
      {{"reference", Path::cpu_plain, cpu::adamw},
       {"threads and vectors", Path::cpu_fast, fast::adamw_threads},
       {"plain", Path::gpu_plain, IF_GPU(gpu::adamw)},
       {"1 fused, wide loads", Path::gpu_fast, IF_CUDA(fast::adamw_fused), fast::in_fours}},
      check_adamw};
  return versions;
}

const Versions<DrawToken>& draw_token_versions() {
  static const Versions<DrawToken> versions{
      "draw_token",
      {{"reference", Path::cpu_plain, cpu::draw_token},
       {"pruned", Path::cpu_fast, fast::draw_token_pruned},
       {"plain", Path::gpu_plain, IF_GPU(gpu::draw_token)},
       {"1 many blocks", Path::gpu_fast, IF_CUDA(fast::draw_token_blocks),
        fast::one_long_reduction}},
      check_draw};
  return versions;
}

void clear_padding(Context& context, Tensor rows, Tensor targets) {
  static const Versions<ClearPadding> versions = {
      "clear_padding",
      {{"reference", Path::cpu_plain, &cpu::clear_padding},
       {"plain", Path::gpu_plain, IF_GPU(gpu::clear_padding)}}};
  expect_shape("rows with padding", rows, {rows.size(0), rows.size(1)});
  if (targets) expect_shape("targets", targets, {rows.size(0)});
  versions.run(context, rows, targets);
}

}  // namespace pop
