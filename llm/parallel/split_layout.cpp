// Which part of a split block's weights and activations each rank holds.
#include "04_attention/attention.hpp"
#include "llm/parallel/split_block.hpp"

namespace pop::parallel {
namespace {

Tensor cut(Tensor whole, int dimension, const Communicator& communicator) {
  const int64_t size = whole.size(dimension) / communicator.ranks();
  return whole.slice(dimension, communicator.rank() * size, size);
}

void expect_divisible(const char* flag, int64_t size, int ranks) {
  if (size % ranks == 0) return;
  throw InputError(flag, " ", size, " cannot be shared equally by ", ranks,
                   " ranks: choose a multiple of ", ranks);
}

}  // namespace

// [region cut]
// A branch's first matrix is cut into columns, and its second into the matching rows. Queries, keys
// and values lie side by side in one matrix, and a rank needs the same heads of all three.
SplitWeights part_of(const GptWeights& whole, const Communicator& communicator) {
  BlockWeights w = whole.blocks.at(0);
  const int64_t width = w.qkv.size(0);
  w.qkv = cut(w.qkv.reshaped({width, 3, width}), 2, communicator);
  w.qkv_bias = cut(w.qkv_bias.reshaped({3, width}), 1, communicator);
  w.projection = cut(w.projection, 0, communicator);
  w.mlp = {cut(w.mlp.up, 1, communicator), cut(w.mlp.up_bias, 0, communicator),
           cut(w.mlp.down, 0, communicator)};
  return {w, whole.ln_f};
}
// [endregion]

std::vector<Tensor*> SplitWeights::shared_out() {
  BlockWeights& w = block;
  return {&w.qkv, &w.qkv_bias, &w.projection, &w.mlp.up, &w.mlp.up_bias, &w.mlp.down};
}

std::vector<Tensor*> SplitWeights::copied() {
  return {&block.ln_1.weight, &block.ln_1.bias, &block.ln_2.branch_bias,
          &block.ln_2.weight, &block.ln_2.bias, &ln_f.branch_bias,
          &ln_f.weight,       &ln_f.bias};
}

std::vector<Tensor*> SplitWeights::all() {
  std::vector<Tensor*> tensors = shared_out();
  for (Tensor* tensor : copied()) tensors.push_back(tensor);
  return tensors;
}

Tensor SplitBlock::own(Tensor whole) const {
  return by_sequence_ ? cut(whole, 1, communicator_) : whole;
}

SplitBlock::SplitBlock(Context& context, Communicator& communicator, Split split,
                       const GptWeights& whole, int64_t batch, int64_t length)
    : context_(context),
      communicator_(communicator),
      by_sequence_(split == Split::tensor_and_sequence),
      heads_(whole.heads / communicator.ranks()),
      weight_room_(context),
      kept_room_(context),
      other_room_(context) {
  const int ranks = communicator.ranks();
  expect_divisible("--heads", whole.heads, ranks);
  if (by_sequence_) expect_divisible("--context", length, ranks);

  weights_ = part_of(whole, communicator);
  for (Tensor* weight : weights_.all()) {
    const Buffer dense = upload(context, download(*weight), weight->shape, weight->type);
    *weight = weight_room_.allocate("a rank's weights", dense.shape, dense.type);
    copy(*weight, dense);
  }
  weights_.block.qkv_bias = weights_.block.qkv_bias.flat();
  const int64_t width = whole.tokens.size(1), inner = weights_.block.mlp.up_bias.count();
  weights_.block.qkv = weights_.block.qkv.reshaped({width, 3 * width / ranks});
  d_weights_ = weights_;
  for (Tensor* d : d_weights_.all()) *d = other_room_.allocate("a rank's gradients", d->shape);

  const int64_t positions = by_sequence_ ? length / ranks : length;
  const auto take = [&](Arena& room, const Shape& shape) {
    return room.allocate("a rank's activations", shape, context.type());
  };
  const auto normed = [&](Arena& room) {
    return Normed{take(room, {batch, positions, width}), take(room, {batch, positions, width}),
                  room.allocate("a norm's statistics", {batch, positions, 2})};
  };
  const Shape saved = attention_saved_shape(context, batch, heads_, length, length);
  kept_ = {normed(kept_room_),
           take(kept_room_, {batch, length, 3 * width / ranks}),
           take(kept_room_, {batch, length, width / ranks}),
           kept_room_.allocate("attention's state", saved),
           normed(kept_room_),
           {take(kept_room_, {batch, length, inner}), take(kept_room_, {batch, length, inner})}};

  // In a whole model, all blocks would share these.
  ln_f_ = normed(other_room_);
  d_stream_ = take(other_room_, {batch, positions, width});
  partial_ = take(other_room_, {batch, length, width});
  d_attended_ = take(other_room_, kept_.attended.shape);
  d_qkv_ = take(other_room_, kept_.qkv.shape);
  if (!by_sequence_) return;
  own_sum_ = take(other_room_, d_stream_.shape);
  input_ = take(other_room_, partial_.shape);
  d_branch_ = take(other_room_, partial_.shape);
  by_rank_ = take(other_room_, {ranks, batch, positions * width});
}

}  // namespace pop::parallel
