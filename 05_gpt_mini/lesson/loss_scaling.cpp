// What fp16 does to the gradient of GPT-2's logits, and how a loss scale saves it. It all runs on
// the CPU, which rounds to f16 just as a GPU does.
#include <algorithm>

#include "03_training_loop/trainer/trainer.hpp"
#include "05_gpt_mini/lesson/parts.hpp"
#include "common/random.hpp"

namespace pop::gpt_lesson {
namespace {

using Table = std::vector<std::vector<std::string>>;

// A few rows of a young model's logits. They stand for a step of many more tokens.
class Logits {
 public:
  explicit Logits(Context& cpu)
      : cpu_(cpu),
        values_(Random(cpu.seed()).normals(rows * vocabulary)),
        targets_(upload(cpu, Random(cpu.seed()).stream(1).integers(rows, vocabulary), {rows})) {}

  // Of a loss that is divided by `counted`, after a stay in `type`.
  Buffer gradient(Tensor counted, Type type) const {
    const Buffer losses(cpu_, "losses", {rows});
    Buffer logits = upload(cpu_, values_, {rows, vocabulary});
    cross_entropy(cpu_, losses, logits, targets_, vocabulary, counted);
    copy(logits, upload(cpu_, download(logits), logits.shape, type));
    return logits;
  }

 private:
  static constexpr int64_t rows = 4, vocabulary = 50257;
  Context& cpu_;
  const std::vector<float> values_;
  const Buffer targets_;
};

std::string power_of_two(float scale) { return concat("2^", std::ilogb(scale)); }

void try_fixed_scales(Run& run, const Logits& logits, float tokens) {
  const std::vector<float> exact = download(logits.gradient(view(std::vector{tokens}), Type::f32));
  Table table = {{"scale", "became zero", "became infinite", "median error"}};
  for (int bits = 0; bits <= 36; bits += 4) {
    const float scale = std::ldexp(1.0f, bits);
    const std::vector<float> rounded =
        download(logits.gradient(view(std::vector{tokens / scale}), Type::f16));
    std::vector<float> errors(exact.size());
    for (size_t i = 0; i < exact.size(); ++i)
      errors[i] = std::abs(rounded[i] / scale / exact[i] - 1);
    std::sort(errors.begin(), errors.end());

    const double zeros = 1.0 * std::count(rounded.begin(), rounded.end(), 0) / exact.size();
    const int64_t infinite =
        exact.size() - std::count_if(rounded.begin(), rounded.end(), is_finite);
    const double error = errors[errors.size() / 2];
    table.push_back({power_of_two(scale), fixed(100 * zeros, 2) + "%", concat(infinite),
                     fixed(100 * error, 2) + "%"});
    const std::string key = concat("fixed/", bits / 4, "/");
    run.record(key + "scale", scale);
    run.record(key + "zero_share", zeros);
    run.record(key + "infinite", infinite);
    run.record(key + "median_error", error);
  }
  run.heading(concat(with_commas(exact.size()), " gradients in fp16, from a step of ",
                     with_commas(tokens), " tokens"));
  run.table(table);
}

// It starts far too high, and goes on until three steps have been taken.
void find_the_scale(Run& run, Context& cpu, const Logits& logits, float tokens) {
  Arena arena(cpu);
  const LossScaler scaler(arena, {first_loss_scale(tokens).scale * 0x1p15f, 0});
  const Buffer used(cpu, "the scale", {1}), squared_norm(cpu, "the norm", {1});
  Table table = {{"step", "scale", "gradient's norm", "update"}};
  for (int step = 1; scaler.get().good_steps < 3; ++step) {
    // [region step]
    const Buffer counted = upload(cpu, std::vector{tokens}, {1});
    scaler.scale(cpu, counted, used);
    const Buffer gradient = logits.gradient(counted, Type::f16);
    scaler.unscale(cpu, gradient);
    sum(cpu, squared_norm, gradient, Terms::squares);
    scaler.update(cpu, squared_norm);
    // [endregion]

    const float norm = std::sqrt(download(squared_norm)[0]);
    table.push_back({concat(step), power_of_two(download(used)[0]), concat(norm),
                     is_finite(norm) ? "taken" : "skipped"});
  }
  run.heading("Finding the scale by trial");
  run.table(table);
  run.record("loss_scale", scaler.get().scale);
}

}  // namespace

void add_loss_scaling(Program& program) {
  const auto tokens = std::make_shared<int64_t>(32 * 1024);
  const auto lesson = [tokens](Run& run) {
    Context cpu({Device::cpu, Kernels::plain, Precision::fp32, run.context().seed()});
    const Logits logits(cpu);
    try_fixed_scales(run, logits, *tokens);
    find_the_scale(run, cpu, logits, *tokens);
  };
  program
      .command("loss-scaling", "Watch gradients vanish in fp16, and a loss scale save them", lesson,
               Program::Uses::host_alone)
      .add("--tokens", *tokens, "Tokens in a step", 4, 1 << 20);
}

}  // namespace pop::gpt_lesson
