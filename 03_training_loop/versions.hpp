// The versions of this stage's operations, by name. versions.cpp puts them in tables.
#pragma once

#include <functional>

#include "03_training_loop/loss.hpp"
#include "03_training_loop/optimizer.hpp"
#include "03_training_loop/sampler/draw_token.hpp"

namespace pop {

class Model;
struct Optimizer;

// Padding has a gradient of zero, but a matmul still multiplies by it, and zero times NaN is NaN.
// So before the loss, whatever is not finite in a row of padding is set to 0. Of dense
// [rows, width], those rows are padding whose target is masked; with no targets, all are.
using ClearPadding = void(Context&, Tensor rows, Tensor targets);
ClearPadding clear_padding;

namespace cpu {
CrossEntropy cross_entropy;
ClearPadding clear_padding;
Sum sum;
UpdateRule sgd, adamw;
DrawToken draw_token;
}  // namespace cpu

namespace gpu {
CrossEntropy cross_entropy;
ClearPadding clear_padding;
Sum sum;
UpdateRule sgd, adamw;
DrawToken draw_token;
}  // namespace gpu

namespace fast {
CrossEntropy cross_entropy_threads;
CrossEntropy cross_entropy_warp, cross_entropy_online, cross_entropy_wide, cross_entropy_on_chip;
Sum sum_threads, sum_wide;
UpdateRule adamw_threads, adamw_fused;
DrawToken draw_token_blocks;

ClassifierLoss classifier_loss_in_parts, classifier_loss_hopper;
void classifier_loss_by(int64_t rows_at_once, Context& context, Tensor losses, Tensor d_features,
                        Tensor features, const Head& head, Tensor targets, Tensor counted);
int64_t rows_of_a_part(const Context& context, int64_t tokens, const Head& head);
void head_backward_fp8(Context& context, Tensor d_features, Tensor features, const Head& head,
                       Tensor logits, Tensor losses, Tensor targets, Tensor counted);

// The memory that the versions which a context picks borrow: for the logits, and for matmuls.
int64_t logits_bytes(const Context& context, int64_t tokens, const Head& head);
int64_t workspace_bytes(const Context& context);

// These make an edit of the plain code take effect: see fast/step_aside.hpp. `small` makes a model
// like the one that is about to run, but narrow.
void hold_model_to_plain(Context& context,
                         const std::function<std::unique_ptr<Model>(Context&)>& small);
void hold_lstm_to_plain(Context& context, int64_t layers);
void hold_optimizer_to_plain(Context& context, const Optimizer& optimizer);
void hold_sampling_to_plain(Context& context);

// For a benchmark, whose times would mean something else: throws if anything has stepped aside.
void expect_all_tuned(const Context& context);
}  // namespace fast

}  // namespace pop
