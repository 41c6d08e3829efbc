// The ladders, at the sizes of GPT-2 124M and of the character models.
#include "01_embedding/story.hpp"
#include "03_training_loop/lesson/parts.hpp"
#include "03_training_loop/lesson/problems.hpp"
#include "03_training_loop/versions.hpp"
#include "common/random.hpp"
#include "common/support/cli/ladder.hpp"

namespace pop::training {
namespace {

using Result = std::vector<float>;
constexpr int64_t gpt2_parameters = 124'475'904;  // with its padding

// On a GPU, as many items as wanted, unless they would take over a third of its memory.
int64_t items_for(Lesson& lesson, const Context& context, int64_t wanted, int64_t bytes_each,
                  int64_t on_cpu, int64_t in_emulator) {
  if (context.emulated()) return in_emulator;
  if (!context.on_gpu()) return on_cpu;
  const int64_t most = context.properties().memory_bytes / 3 / bytes_each / 128 * 128;
  if (most < wanted)
    lesson.say("  Shrunk from ", with_commas(wanted), " to ", with_commas(most), ", to fit.");
  return std::min(wanted, most);
}

bool has_bf16(const Context& context) { return context.architecture() >= 80; }

void softmax_ladder(Lesson& lesson, const std::string& name, int64_t rows, int64_t vocabulary,
                    Type type) {
  const int64_t columns = padded_vocabulary(vocabulary);
  const auto job = [&](Context& context, const Version<CrossEntropy>& version,
                       Clock& clock) -> Result {
    if (type == Type::bf16 && (version.path != Path::gpu_fast || !has_bf16(context))) return {};
    const int64_t count =
        items_for(lesson, context, rows, 4 * columns, std::min(rows, (1 << 23) / columns), 2);
    const SoftmaxProblem p(context, count, vocabulary, columns, type);
    if (!version.takes(context, p.losses, p.logits, p.targets, vocabulary, p.counted)) return {};
    const auto run = [&] {
      version.code(context, p.losses, p.logits, p.targets, vocabulary, p.counted);
    };
    run();
    const Result result = p.result();
    clock.time(p.work(), run);
    return result;
  };
  ladder(lesson, name, cross_entropy_versions(), type, vocabulary, job);
}

// The fewer logits are held at once, the less memory they take, and the smaller the matmuls are.
void time_the_parts(Lesson& lesson) {
  if (!lesson.gpu() || lesson.emulated() || !has_bf16(*lesson.gpu())) return;
  constexpr int64_t tokens = 32768, vocabulary = 50257, rows = 50304, width = 768;
  Context context({Device::gpu, Kernels::fast, Precision::bf16});
  const Buffer weight = random_buffer(context, 1, {rows, width}, 0.05f, Type::bf16);
  const Buffer features = random_buffer(context, 2, {tokens, width}, 1, Type::bf16);
  const Buffer d_weight = random_buffer(context, 3, weight.shape, 1);
  const Buffer d_features(context, "d_features", features.shape, Type::bf16);
  const Buffer losses(context, "losses", {tokens}), counted = upload(context, Result{tokens}, {1});
  const Buffer targets = upload(context, Random(4).integers(tokens, vocabulary), {tokens});
  const Head head = {vocabulary, weight, {}, d_weight, {}};

  std::vector<Lesson::Contestant> contestants;
  for (const int64_t at_once : {2048, 8192, 16384, 32768}) {
    const int64_t bytes = 2 * at_once * rows;
    if (bytes > context.free_bytes() / 2) continue;
    contestants.push_back({concat(with_commas(at_once), " rows at once, ", in_bytes(bytes)),
                           &context, [&, at_once](Context&, Clock& clock) {
                             clock.time({}, [&] {
                               fast::classifier_loss_by(at_once, context, losses, d_features,
                                                        features, head, targets, counted);
                             });
                           }});
  }
  lesson.contest("GPT-2's head and loss, forward and backward", contestants);
}

void norm_ladder(Lesson& lesson) {
  ladder(lesson, "Gradient norm", sum_versions(), Type::f32, 4096,
         [&](Context& context, const Version<Sum>& version, Clock& clock) {
           const int64_t count = items_for(lesson, context, gpt2_parameters, 4, 1 << 24, 1 << 14);
           const Buffer values = random_buffer(context, 1, {count}, 1),
                        total(context, "a sum", {1});
           clock.time({4.0 * count, 2.0 * count},
                      [&] { version.code(context, total, values, Terms::squares); });
           return download(total);
         });
}

void adamw_ladder(Lesson& lesson) {
  ladder(lesson, "AdamW", adamw_versions(), Type::f32, 16,
         [&](Context& context, const Version<UpdateRule>& version, Clock& clock) {
           const int64_t count = items_for(lesson, context, gpt2_parameters, 18, 1 << 23, 1 << 12);
           const UpdateProblem p(context, count, has_bf16(context) ? Type::bf16 : Type::f32);
           version.code(context, p.update);
           const Result result = p.result();
           clock.time(p.work(), [&] { version.code(context, p.update); });
           return result;
         });
}

void draw_ladder(Lesson& lesson) {
  ladder(lesson, "Drawing a token", draw_token_versions(), Type::f32, 1,
         [&](Context& context, const Version<DrawToken>& version, Clock& clock) {
           const Buffer logits = random_buffer(context, 1, {context.emulated() ? 2500 : 50257}, 4);
           const Buffer token(context, "a token", {1}, Type::i32);
           clock.time({},
                      [&] { version.code(context, token, logits, {}, Random(context.seed())); });
           return Result{static_cast<float>(download_ints(token)[0])};
         });
}

// A small model's step is over so soon that starting its kernels is much of the cost.
void step_ladder(Lesson& lesson) {
  const bool small = lesson.emulated();
  const int steps = small ? 2 : lesson.predicting() ? 10 : 100, width = small ? 8 : 64;
  const auto source = random_windows(story_ids(1, 10'000), small ? 2 : 16, lesson.context().seed());
  TrainingConfig config;
  config.batch = small ? 1 : 8;
  const auto job = [&](Context& context, const Version<MakeStepRunner>& version,
                       Clock& clock) -> Result {
    if (!context.on_gpu()) return {};
    LstmModel model({story_vocabulary_size, width, width});
    TrainerOptions options;
    options.runner = version.code;
    Trainer trainer(*lesson.on(Path::gpu_fast), model, config, *source, options);
    Result losses;
    const auto run = [&] {
      for (int step = 0; step < steps; ++step) trainer.step();
      for (const StepRecord& record : trainer.collect()) losses.push_back(record.loss);
    };
    run();
    const Result first = losses;
    clock.time({}, run);
    if (lesson.predicting()) clock.alone.milliseconds *= 100 / steps;
    return first;
  };
  ladder(lesson, small ? "Two small steps" : "A hundred small steps", step_runner_versions(),
         Type::f32, 1, job);
}

}  // namespace

void bench(Lesson& lesson) {
  softmax_ladder(lesson, "Short rows, 65 logits", 16384, 65, Type::f32);
  softmax_ladder(lesson, "Long rows, 50,257 logits", 8192, 50257, Type::f32);
  softmax_ladder(lesson, "Long rows in bf16", 32768, 50257, Type::bf16);
  time_the_parts(lesson);
  norm_ladder(lesson);
  adamw_ladder(lesson);
  step_ladder(lesson);
  draw_ladder(lesson);
}

}  // namespace pop::training
