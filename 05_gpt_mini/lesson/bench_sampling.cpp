// The ladder of decoders: GPT-2 124M writes one text, a token at a time.
#include "05_gpt_mini/lesson/problems.hpp"
#include "05_gpt_mini/lesson/timed_sampling.hpp"
#include "05_gpt_mini/lesson/timed_steps.hpp"

namespace pop::gpt_lesson {
namespace {

constexpr int tokens_on_gpu = 256;

std::vector<float> logits_in_fp32(Context& plain, const Gpt& model) {
  const std::unique_ptr<Gpt> exact = textbook_gpt(model.config);
  Arena arena(plain);
  exact->parameters.allocate(plain, arena, false);
  copy(exact->parameters.masters, model.parameters.masters);
  return logits_after_a_prompt(*exact->decoder(plain));
}

// In the emulator, each decoder reads one token of a tiny model.
void count_decoders(Lesson& lesson) {
  Context& context = *lesson.on(Path::gpu_fast);
  FusedGpt model({/*vocabulary=*/65, /*positions=*/4, /*layers=*/1, /*heads=*/2, 32, 128});
  Arena arena(context);
  model.parameters.allocate(context, arena, false);
  model.parameters.initialise(context.seed());

  std::vector<float> first;
  double worst = 0;
  std::vector<Lesson::Contestant> rungs;
  for (const Version<MakeDecoder>& version : decoder_versions().rows) {
    if (version.path != Path::gpu_fast || !version.takes(context, model)) continue;
    rungs.push_back({version.name, &context, [&](Context&, Clock& clock) {
                       const auto decoder = version.code(context, model);
                       Tensor logits;
                       clock.time({}, [&] { logits = decoder->feed({1}); });
                       if (first.empty()) first = download(logits);
                       worst = std::max(worst, compare(download(logits), first).error);
                     }});
  }
  if (rungs.empty()) return;
  lesson.contest("One token of a tiny GPT", rungs);
  lesson.check_error("all decoders agree", worst,
                     tolerance_of_a_pass(context.type(), model.config));
}

std::string title_for(int tokens) { return concat("Sampling ", tokens, " tokens from GPT-2 124M"); }

// The token in the middle of the text stands for all.
void predict_decoders(Lesson& lesson) {
  Context& context = *lesson.on(Path::gpu_fast);
  FusedGpt model(gpt2_124m);
  Arena arena(context);
  model.parameters.allocate(context, arena, false);
  const Tensor token = arena.allocate("a token", {1}, Type::i32);
  const Buffer stand_in = upload(context, std::vector{0}, {1});  // a prediction draws no real token
  const Work work = reading_the_weights(context, model, tokens_on_gpu);

  std::vector<Lesson::Contestant> rungs;
  for (const Version<MakeDecoder>& version : decoder_versions().rows) {
    if (version.path != Path::gpu_fast || !version.takes(context, model)) continue;
    rungs.push_back({version.name, &context, [&](Context&, Clock& clock) {
                       const auto decoder = version.code(context, model);
                       for (int i = 0; i < tokens_on_gpu / 2; ++i) decoder->feed({0});
                       const auto next_token = [&] {
                         draw_token(context, token, decoder->feed({0}), {}, Random(0));
                         decoder->fetch(stand_in);
                       };
                       next_token();  // after which a decoder may be ahead
                       clock.time(work, next_token);
                       clock.alone.milliseconds *= tokens_on_gpu;
                     }});
  }
  lesson.contest(title_for(tokens_on_gpu), rungs);
}

}  // namespace

void bench_sampling(Lesson& lesson) {
  if (lesson.emulated()) count_decoders(lesson);
  if (lesson.predicting()) predict_decoders(lesson);
  if (lesson.kernels_only()) return;

  const bool on_gpu = real_gpu(lesson);
  const Path path = on_gpu ? Path::gpu_fast : Path::cpu_fast;
  Context& context = *lesson.on(path);
  const int tokens = on_gpu ? tokens_on_gpu : 16;

  FusedGpt model(gpt2_124m);
  Arena arena(context);
  model.parameters.allocate(context, arena, false);
  model.parameters.initialise(context.seed());
  const SamplingJob job{title_for(tokens), tokens,
                        logits_in_fp32(on_gpu ? *lesson.gpu() : lesson.reference(), model),
                        tolerance_of_a_pass(context.type(), model.config)};
  time_decoders(lesson, context, decoder_versions(), path, model, job);
}

}  // namespace pop::gpt_lesson
