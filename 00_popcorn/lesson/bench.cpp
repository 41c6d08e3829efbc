#include <algorithm>

#include "00_popcorn/lesson/parts.hpp"
#include "00_popcorn/round_trip.hpp"
#include "00_popcorn/scale.hpp"
#include "common/buffer.hpp"
#include "common/random.hpp"
#include "common/support/cli/ladder.hpp"

namespace pop::popcorn {
namespace {

constexpr int64_t on_gpu = 1 << 28, on_host = 1 << 26;

int64_t size_on(const Context& context) {
  if (!context.on_gpu()) return on_host;
  return size_for(context, std::min(on_gpu, context.properties().memory_bytes / 16));
}

std::vector<float> sample(Tensor corn) { return both_ends(corn, 1 << 16); }

void fill(Tensor corn, const std::vector<float>& values) {
  for (int64_t first = 0; first < corn.count(); first += on_host) {
    const int64_t length = std::min(on_host, corn.count() - first);
    copy(corn.slice(0, first, length), view(values).slice(0, 0, length));
  }
}

void bench_round_trips(Lesson& lesson, const std::vector<float>& values) {
  Context& context = *lesson.on(Path::gpu_fast);
  const int64_t n = size_for(context, on_host);
  const Buffer pageable(lesson.reference(), "corn", {n});
  const std::shared_ptr<float> memory = allocate_pinned(n);
  const Tensor pinned(memory.get(), {n}, Type::f32, Device::cpu);
  fill(pageable, values);
  scale(lesson.reference(), pageable, heat);
  const std::vector<float> expected = sample(pageable);

  double worst = 0;
  const auto rung = [&](const char* name, RoundTrip* code, Tensor corn) {
    return Lesson::Contestant{name, &context, [&, code, corn](Context&, Clock& clock) {
                                fill(corn, values);
                                code(context, corn, heat);
                                worst = std::max(worst, compare(sample(corn), expected).error);
                                clock.time({8.0 * n}, [&] { code(context, corn, -1); });
                              }};
  };
  RoundTrip* in_turn = round_trip_versions().rows[0].code;
  RoundTrip* overlapped = round_trip_versions().rows[1].code;
  lesson.contest("From the host and back", {rung("ordinary memory", in_turn, pageable),
                                            rung("pinned memory", in_turn, pinned),
                                            rung("pinned, overlapped", overlapped, pinned)});
  lesson.check_error("all round trips agree with the reference", worst, 0);
}

}  // namespace

void bench(Lesson& lesson) {
  const std::vector<float> values = Random(lesson.context().seed()).uniforms(on_host);
  ladder(lesson, "Scaling in place", scale_versions(), Type::f32, 1,
         [&](Context& context, const Version<Scale>& version, Clock& clock) {
           const Buffer corn(context, "corn", {size_on(context)});
           fill(corn, values);
           version.code(context, corn, heat, 256);
           std::vector<float> result = sample(corn);
           clock.time(scaling_work(corn.count()), [&] { version.code(context, corn, -1, 256); });
           return result;
         });
  if (!lesson.gpu()) return;

  if (!lesson.emulated()) {
    const int64_t n = size_on(*lesson.gpu());
    if (n < on_gpu) lesson.say("  Shrunk to ", with_commas(n), " floats, to fit this GPU.");
    lesson.contest("The peer: as many bytes, copied by the driver",
                   {{"cudaMemcpy", lesson.gpu(), [&](Context& context, Clock& clock) {
                       const Buffer from(context, "corn", {n}), to(context, "its copy", {n});
                       fill(from, values);
                       clock.time({8.0 * n}, [&] { copy(to, from); });
                     }}});
  }
  bench_round_trips(lesson, values);
}

}  // namespace pop::popcorn
