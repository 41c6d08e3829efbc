// The loss inside the head's matmul, so that no kernel has to read the logits and write them back.
//
// Softmax gives the same whatever is subtracted from a row. We subtract the target's logit, which
// one dot product tells beforehand, and the matmul's epilogue stores the powers e = exp(z - z[t]).
// With s for their sum:
//
//   loss     = log(s / e[t])
//   d_logits = (e, with s taken off e[t]) / (s * counted)
//
// The division is the same for a whole row, so it can be done on the narrow side of each matmul.
#include "02_lstm_cell/fast/fp8/hopper_matmul.cuh"
#include "02_lstm_cell/fast/linear.hpp"
#include "03_training_loop/fast/head/hopper_powers.cuh"
#include "03_training_loop/versions.hpp"

namespace pop::fast {
namespace {

using namespace head;

// Some rows of the batch.
struct Part {
  Tensor losses, d_features, features, targets, powers;
};

// The few numbers that each row of a part needs, and the launches that work on whole rows.
class RowWork {
 public:
  RowWork(Context& context, const Part& part, const Head& head)
      : context_(context),
        padded_rows_(int64_t{blocks_for(part.powers.size(0), stack_rows)} * stack_rows),
        tiles_(blocks_for(part.powers.size(1), hopper::tile_columns)),
        room_(context, {2 + tiles_, padded_rows_}),
        rows_{as_matrix<bf16>(part.features),
              as_matrix<bf16>(head.weight),
              as_matrix<bf16>(part.powers),
              as_matrix(room_.slice(0, 2, tiles_)),
              room_[0].floats(),
              room_[1].floats(),
              part.targets.ints(),
              static_cast<int>(head.vocabulary)} {}

  const Rows& rows() const { return rows_; }

  void find_shifts() const {
    const Span span(context_, "rows");
    target_logits_kernel<<<blocks(), 32 * row_warps>>>(rows_);
    CUDA_CHECK_LAUNCH();
  }

  void find_losses(Tensor losses, Tensor scaled_features, Tensor counted) const {
    const Span span(context_, "rows");
    losses_kernel<<<blocks(), 32 * row_warps>>>(losses.floats(), as_matrix<bf16>(scaled_features),
                                                rows_, counted.floats());
    CUDA_CHECK_LAUNCH();
  }

  void multiply_by_factors(Tensor matrix) const {
    const Span span(context_, "rows");
    scale_rows_kernel<<<blocks(), 32 * row_warps>>>(as_matrix<bf16>(matrix), rows_.factors);
    CUDA_CHECK_LAUNCH();
  }

 private:
  static constexpr int stack_rows = cluster * hopper::tile_rows;
  unsigned blocks() const { return padded_rows_ / row_warps; }

  Context& context_;
  const int64_t padded_rows_, tiles_;
  const Scratch room_;
  const Rows rows_;
};

// [region part]
void part_in_bf16(Context& context, const Part& part, const Head& head, Tensor counted) {
  const RowWork work(context, part, head);
  const Scratch scaled_features(context, part.features.shape, Type::bf16);
  const Tensor weight = head.weight.transposed();

  work.find_shifts();
  make_powers<Operands::b_transposed>(context, work.rows(),
                                      hopper::describe_factors(part.features, weight));
  work.find_losses(part.losses, scaled_features, counted);
  linear_backward(context, part.d_features, head.d_weight.transposed(), {}, part.powers,
                  scaled_features, weight);
  work.multiply_by_factors(part.d_features);
}
// [endregion]

// In fp8 a row's factor cannot wait, since eight bits have not the range for the powers.
struct TimesFactor {
  const float *factors, *counted;

  __device__ void operator()(Vec<float, 8>& powers, int row, int) const {
    const float factor = factors[row];
#pragma unroll
    for (float& value : powers.values) value *= factor;
  }

  template <fp8::Format>
  __device__ float guess_scale(MatrixOf<bf16>) const {
    return 0x1p-15f / *counted;  // as in head_backward_fp8.cu
  }
};

void part_in_fp8(Context& context, const Part& part, const Head& head, Tensor counted,
                 const fp8::Rounded& weight, Tensor gradient_room) {
  using namespace fp8;
  const RowWork work(context, part, head);
  const Borrowed x(context, part.features, Format::e4m3, both_ways);
  const Rounded d_logits = place(gradient_room, part.powers.shape, Format::e5m2, both_ways);

  work.find_shifts();
  make_powers<Operands::e4m3>(context, work.rows(), describe_factors(x, weight.transposed()),
                              {x.scale, weight.scale});
  work.find_losses(part.losses, {}, counted);
  round_through<Format::e5m2>(context, d_logits, part.powers,
                              TimesFactor{work.rows().factors, counted.floats()}, {});
  multiply(context, head.d_weight, d_logits.transposed(), x, head.d_weight);
  multiply(context, part.d_features, d_logits, weight);
}

}  // namespace

void classifier_loss_hopper(Context& context, Tensor losses, Tensor d_features, Tensor features,
                            const Head& head, Tensor targets, Tensor counted) {
  const int64_t tokens = targets.count(), columns = head.weight.size(0);
  const int64_t extra_rows = columns - head.vocabulary;
  if (extra_rows > 0) clear_padding(context, head.weight.slice(0, head.vocabulary, extra_rows), {});

  const int64_t rows_at_once = rows_of_a_part(context, tokens, head);
  const Scratch room(context, {rows_at_once, columns}, Type::bf16);
  std::vector<Part> parts;
  for (int64_t first = 0; first < tokens; first += rows_at_once) {
    const int64_t rows = std::min(rows_at_once, tokens - first);
    const auto own = [&](Tensor tensor) { return tensor.slice(0, first, rows); };
    parts.push_back({own(losses), own(d_features.matrix()), own(features), own(targets),
                     room.slice(0, 0, rows)});
  }

  if (!gains_from_fp8(context, features, head.weight.transposed())) {
    for (const Part& part : parts) part_in_bf16(context, part, head, counted);
    return;
  }
  const Scratch gradient_room(context, {fp8::bytes_for(room.shape, fp8::both_ways)}, Type::byte);
  const fp8::Borrowed weight(context, head.weight, fp8::Format::e4m3, fp8::both_ways);
  for (const Part& part : parts) part_in_fp8(context, part, head, counted, weight, gradient_room);
}

}  // namespace pop::fast
