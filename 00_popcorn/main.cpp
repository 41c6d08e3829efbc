// Stage 00: one job, done one element at a time by the CPU and all at once by the GPU.
#include "00_popcorn/lesson/parts.hpp"
#include "00_popcorn/scale.hpp"
#include "common/buffer.hpp"
#include "common/random.hpp"
#include "common/support/cli/program.hpp"

using namespace pop;
using namespace pop::popcorn;

static void teach(Lesson& lesson, const Options& options) {
  lesson.expect_room(options.n, bytes_each);
  describe_gpu(lesson, options);
  watch_it_pop(lesson, options);

  const int64_t n = lesson.emulated() ? size_for(*lesson.gpu(), options.n) : options.n;
  // [region check]
  // The same few lines run on the CPU and on the GPU: the context decides. Random corn shows a
  // wrong index that equal corn would hide.
  const Random random(lesson.context().seed());
  lesson.check("scale", /*terms=*/1, [&](Context& context) {
    const Buffer corn = upload(context, random.uniforms(n), {n});
    scale(context, corn, heat, options.block_size);
    return download(corn);
  });
  // [endregion]

  // A timed job runs many times, and 42 would soon overflow. A factor of -1 is the same work.
  lesson.time("Popping the corn", [&](Context& context, Clock& clock) {
    const int64_t count = size_for(context, options.n);
    const Buffer corn = upload(context, random.uniforms(count), {count});
    const auto job = [&] { scale(context, corn, -1, options.block_size); };
    clock.time(scaling_work(count), job, {corn}, {corn});
  });

  sweep(lesson, options, false);
  time_the_lock(lesson, options);
  lesson.next("docs/00_popcorn/README.md", "./course run 01");
}

int main(int argc, char** argv) {
  Options options;
  const auto add_block_size = [&](Flags& flags) {
    flags.add("--block-size", options.block_size, "Threads in a block of the plain kernel", 1,
              1024);
  };
  Program program("00_popcorn", "A first kernel: grids, blocks, copies and honest timing");
  add_block_size(program.lesson([&](Lesson& lesson) { teach(lesson, options); })
                     .add("--n", options.n, "Kernels of corn", 1, 1 << 30));
  add_block_size(program.benchmark("sweep", "Find the size at which the GPU starts to win",
                                   [&](Lesson& lesson) { sweep(lesson, options, true); }));
  program.benchmark("bench", "Time every rung of the ladder", bench);
  return program.run(argc, argv);
}
