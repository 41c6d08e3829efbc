// What the lesson shows besides its check and its times: the GPU, the pan, and the cost of a lock.
#include "00_popcorn/lesson/parts.hpp"

#include <algorithm>
#include <cmath>

#include "00_popcorn/scale.hpp"
#include "00_popcorn/tally.hpp"
#include "common/buffer.hpp"
#include "common/random.hpp"

namespace pop::popcorn {

void describe_gpu(Lesson& lesson, const Options& options) {
  if (!lesson.gpu()) return;
  const DeviceProperties& gpu = lesson.gpu()->properties();
  const int warps = gpu.threads_per_sm / gpu.warp_size;
  const int64_t at_once = int64_t{gpu.sm_count} * gpu.threads_per_sm;
  const int64_t blocks = (options.n + options.block_size - 1) / options.block_size;

  lesson.heading(gpu.emulated ? "The GPU that the emulator imitates" : "The GPU");
  lesson.say("  ", gpu.sm_count, " SMs x ", warps, " warps x ", gpu.warp_size,
             " threads = ", with_commas(at_once), " threads at once");
  lesson.say("  ", in_bytes(gpu.memory_bytes), " of memory, ", in_bytes(gpu.l2_bytes),
             " of L2 cache, up to ", in_bytes(gpu.shared_bytes_per_block), " shared in a block");
  lesson.say("  ", with_commas(options.n), " kernels of corn take ", with_commas(blocks),
             " blocks of ", options.block_size, " threads");

  lesson.record("card/name", gpu.name);
  lesson.record("card/multiprocessors", gpu.sm_count);
  lesson.record("card/warps_per_multiprocessor", warps);
  lesson.record("card/warp_size", gpu.warp_size);
  lesson.record("card/memory_bytes", gpu.memory_bytes);
  lesson.record("card/l2_bytes", gpu.l2_bytes);
}

static std::string draw(Tensor corn) {
  std::string pan;
  for (const float value : download(corn)) pan += value == heat ? static_cast<char>(value) : '.';
  return pan;
}

void watch_it_pop(Lesson& lesson, const Options& options) {
  constexpr int shown = 54, frames = 3, in_frame = shown / frames;
  const std::vector<float> ones(shown, 1);
  lesson.heading("Corn times 42 is popcorn (the edge of the pan)");

  const Buffer corn = upload(lesson.reference(), ones, {shown});
  lesson.say("  before          ", draw(corn));
  for (int done = 0; done < shown; done += in_frame) {
    scale(lesson.reference(), corn.slice(0, done, in_frame), heat);
    lesson.say("  CPU, ", done + in_frame, " steps   ", draw(corn));
  }
  if (!lesson.gpu()) return;

  const Buffer pan = upload(*lesson.gpu(), ones, {shown});
  scale(*lesson.gpu(), pan, heat, options.block_size);
  lesson.say("  GPU, 1 launch   ", draw(pan));
}

void time_the_lock(Lesson& lesson, const Options& options) {
  if (!lesson.gpu()) return;
  const int64_t n = std::min<int64_t>(options.n, 1 << 24);

  double miscount = 0;
  std::vector<Lesson::Contestant> contestants;
  for (const Version<Tally>& version : tally_versions().rows) {
    if (lesson.kernels_only() && device_of(version.path) == Device::cpu) continue;
    const auto job = [&](Context& context, Clock& clock) {
      const int64_t count = size_for(context, n);
      const std::vector<float> values = Random(context.seed()).uniforms(count, 0, 2 * heat);
      const Buffer corn = upload(context, values, {count});
      const Buffer total(context, "the total", {1}, Type::i32);
      clock.time({4.0 * count}, [&] { version.code(context, total, corn, heat); });
      const auto popped =
          std::count_if(values.begin(), values.end(), [](float x) { return x >= heat; });
      miscount += std::abs(static_cast<double>(download_ints(total)[0] - popped));
    };
    contestants.push_back({version.name, lesson.on(version.path), job});
  }
  lesson.contest("Counting the popcorn, with and without one lock for all blocks", contestants);
  if (lesson.emulated()) {
    lesson.say("  On a GPU the lock makes ", (n + 255) / 256,
               " blocks take turns, and those that wait repeat their atomic.");
  }
  lesson.check_error("tally: every version counts right", miscount, 0);
}

}  // namespace pop::popcorn
