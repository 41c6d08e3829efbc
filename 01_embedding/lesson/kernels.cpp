// What the lesson and its experiments ask of the kernels: a check of the loss, the best block
// size, and what a race loses.
#include <algorithm>

#include "01_embedding/embedding.hpp"
#include "01_embedding/lesson/parts.hpp"
#include "01_embedding/negative_sampling.hpp"
#include "01_embedding/versions.hpp"
#include "common/compare.hpp"
#include "common/flavour.hpp"

namespace pop::embedding {
namespace {

Context& gpu_of(Lesson& lesson) {
  if (lesson.gpu()) return *lesson.gpu();
  throw std::runtime_error("this experiment runs kernels, so it needs a GPU or the emulator");
}

}  // namespace

void check_negative_sampling(Lesson& lesson) {
  constexpr int64_t examples = 11, count = 6, width = 45;
  lesson.check("negative_sampling", width * count, [&](Context& context) {
    const Problem problem(context, {examples, width, examples * count});
    const Buffer results(context, "results", {examples * (1 + width + count * width)});
    poison(results);
    const Tensor losses = results.slice(0, 0, examples);
    const Tensor d_centres = results.slice(0, examples, problem.table.count());
    const Tensor d_candidates = results.slice(0, examples * (1 + width), problem.rows.count());
    const Shape shape{examples, count, width};
    negative_sampling(context, losses,
                      {d_centres.reshaped({examples, width}), d_candidates.reshaped(shape)},
                      {problem.table, problem.rows.reshaped(shape)});
    return download(results);
  });
}

void sweep_blocks(Lesson& lesson, const Options& options) {
  std::vector<int> sizes{32, 64, 96, 128, 256, 512, 768, 1024};
  if (const auto size = options.block_size; size && *size % 32 != 0) {
    throw InputError("--block-size ", *size, ": this kernel gives each token a whole warp, so ",
                     "take a multiple of 32");
  } else if (size && !std::binary_search(sizes.begin(), sizes.end(), *size)) {
    sizes.insert(std::lower_bound(sizes.begin(), sizes.end(), *size), *size);
  }
  Context& gpu = gpu_of(lesson);
  if (gpu.emulated() && lesson.forecast().predicted_gpu.empty()) {
    lesson.refuse({"--n"}, "with --gpu none: the emulator takes a small size of its own");
  }
  if (!gpu.emulated()) lesson.expect_room(options.tokens, bytes_per_token);
  const auto launch = IF_GPU(gpu::lookup_in_blocks_of);
  const Problem problem(gpu, sizes_on(gpu, options));
  const Problem on_cpu(lesson.reference(), sizes_on(gpu, options));
  lookup(lesson.reference(), on_cpu.rows, on_cpu.table, on_cpu.ids);
  const std::vector<float> expected = download(on_cpu.rows);

  double worst = 0;
  std::vector<Lesson::Contestant> contestants;
  for (const int size : sizes) {
    contestants.push_back({concat(size, " threads"), &gpu, [&, size](Context&, Clock& clock) {
                             poison(problem.rows);
                             clock.time(problem.lookup_work(), [&] {
                               launch(size, problem.rows, problem.table, problem.ids);
                             });
                             worst =
                                 std::max(worst, compare(download(problem.rows), expected).error);
                           }});
  }
  const std::vector<Clock> clocks = lesson.contest("Lookup, by the size of a block", contestants);
  lesson.check_error("every block size gives the reference's result", worst, 0);
  if (gpu.emulated()) {
    lesson.say("  The warps do the same work in blocks of any size, so only the times differ.");
    return;
  }
  Series times{"plain lookup", {sizes.begin(), sizes.end()}, {}};
  for (const Clock& clock : clocks) times.y.push_back(clock.alone.milliseconds);
  lesson.show({"blocks", "The lookup's time against the size of a block",
               "Small blocks leave the SMs short of warps.",
               plot({"threads in a block"}, {"time (ms)"}, {times})});
}

void race(Lesson& lesson) {
  Context& gpu = gpu_of(lesson);
  constexpr int64_t copies = 4096, width = 32;
  const Buffer ones = upload(gpu, std::vector<float>(copies * width, 1), {copies, width});
  const Buffer ids = upload_ids(gpu, std::vector<int>(copies, 0), 1);
  const Buffer table(gpu, "the table", {1, width});
  const auto total_from = [&](ScatterAdd* version) {
    zero(table);
    version(gpu, table, ones, ids, 1);
    return static_cast<int64_t>(download(table)[0]);
  };

  lesson.heading(concat(with_commas(copies), " copies of one token each add 1 to its row"));
  int64_t racing = 0;
  const std::vector<std::string> findings =
      emulation::provoke([&] { racing = total_from(IF_GPU(gpu::scatter_add_with_race)); });
  const int64_t atomic = total_from(IF_GPU(gpu::scatter_add));
  lesson.table({{"the kernel adds with", "total"},
                {"+=", with_commas(racing)},
                {"atomicAdd", with_commas(atomic)}});
  lesson.record("race/plain", racing);
  lesson.record("race/atomic", atomic);
  lesson.record("race/findings", findings.size());
  if (!findings.empty()) {
    lesson.say(
        "\nThe emulator's threads take turns, so += can be lucky. Its checker is not fooled:");
    lesson.say(findings[0]);
  }
  lesson.check_error("atomicAdd loses nothing", static_cast<double>(std::abs(atomic - copies)), 0);
}

}  // namespace pop::embedding
