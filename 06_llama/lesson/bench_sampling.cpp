// The decoders write one text, a token at a time: on a GPU with a model of Llama 3.2 1B's shape.
#include "05_gpt_mini/lesson/timed_sampling.hpp"
#include "06_llama/fast/fused_llama.hpp"
#include "06_llama/lesson/parts.hpp"

namespace pop::llama_lesson {
namespace {

constexpr LlamaConfig llama_1b{128256, 131072, 16, 32, 8, 64, 2048, 8192, 1e-5f, {500'000, 32}};

// To draw a billion numbers would take longer than all the timing. So each matrix repeats a stretch
// of them, whose length is a prime.
void fill_quickly(Context& context, Parameters& parameters) {
  constexpr int64_t period = 1'000'003;
  for (const Parameter& parameter : parameters.table()) {
    const Tensor weights = parameter.stored(parameters.masters).flat();
    const int64_t length = std::min(period, weights.count());
    const Random random = Random(context.seed()).stream(parameter.offset);
    const bool matrix = parameter.shape.rank == 2;
    const Buffer stretch =
        upload(context, matrix ? random.uniforms(length, -0.02f, 0.02f) : std::vector(length, 1.0f),
               {length});
    for (int64_t first = 0; first < weights.count(); first += length) {
      const int64_t count = std::min(length, weights.count() - first);
      copy(weights.slice(0, first, count), stretch.slice(0, 0, count));
    }
  }
  parameters.publish();
}

std::vector<float> logits_in_fp32(Context& plain, const Llama& model) {
  Llama exact(model.config);
  Arena arena(plain);
  exact.parameters.allocate(plain, arena, false);
  copy(exact.parameters.masters, model.parameters.masters);
  return logits_after_a_prompt(*exact.decoder(plain));
}

}  // namespace

void bench_sampling(Lesson& lesson) {
  const bool on_gpu = real_gpu(lesson);
  Context& context = on_gpu ? *real_gpu(lesson) : *lesson.on(Path::cpu_fast);
  const bool roomy = on_gpu && context.free_bytes() > int64_t{14} << 30;
  const int tokens = on_gpu ? 256 : 2;

  FusedLlama model(roomy ? llama_1b : smollm2_135m);
  Arena arena(context);
  model.parameters.allocate(context, arena, false);
  fill_quickly(context, model.parameters);

  // As in stage 05: in 16 bits, the roundings of all the branches add up like random steps.
  const double of_one = tolerance(context.type(), model.layers() * model.config.inner);
  const double growth = is_16_bit(context.type()) ? std::sqrt((2.0 * model.layers() + 12) / 9) : 1;
  const std::string shape = roomy ? "Llama 3.2 1B" : "SmolLM2-135M";
  const SamplingJob job{concat("Sampling ", tokens, " tokens in the shape of ", shape), tokens,
                        logits_in_fp32(on_gpu ? *lesson.gpu() : lesson.reference(), model),
                        of_one * growth};
  const Path path = on_gpu ? Path::gpu_fast : Path::cpu_plain;
  time_decoders(lesson, context, llama_decoder_versions(), path, model, job);
}

}  // namespace pop::llama_lesson
