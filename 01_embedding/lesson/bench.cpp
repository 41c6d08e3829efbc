#include "01_embedding/embedding.hpp"
#include "01_embedding/lesson/parts.hpp"
#include "common/support/cli/ladder.hpp"

namespace pop::embedding {
namespace {

constexpr Sizes gpt2{50'257, 768, 65'536};  // 350 MB in all
constexpr Sizes characters{65, 384, 16'384};

Sizes on(const Context& context, const Sizes& sizes) {
  return context.emulated() ? Sizes{65, 128, 64} : sizes;
}

// The first rows and the last. In a table, those are the commonest words and the rarest.
std::vector<float> sample(Tensor matrix) { return both_ends(matrix, 512); }

void bench_lookup(Lesson& lesson, const std::string& name, const Sizes& sizes) {
  ladder(lesson, name, lookup_versions(), Type::f32, 1,
         [&](Context& context, const Version<Lookup>& version, Clock& clock) {
           const Problem problem(context, on(context, sizes));
           const Tensor out = problem.rows, table = problem.table, ids = problem.ids;
           // One rung declines an output that fits in the cache, as the emulator's sample does.
           if (!context.emulated() && !version.takes(context, out, table, ids))
             return std::vector<float>{};
           poison(out);
           clock.time(problem.lookup_work(), [&] { version.code(context, out, table, ids); });
           return sample(out);
         });
}

void bench_update(Lesson& lesson, const std::string& name, const Sizes& sizes) {
  ladder(lesson, name, scatter_add_versions(), Type::f32, sizes.tokens,
         [&](Context& context, const Version<ScatterAdd>& version, Clock& clock) {
           const Problem problem(context, on(context, sizes));
           const auto job = [&] {
             version.code(context, problem.table, problem.rows, problem.ids, -0.01f);
           };
           job();
           std::vector<float> result = sample(problem.table);
           clock.time(problem.update_work(), job);
           return result;
         });
}

}  // namespace

void bench(Lesson& lesson) {
  bench_lookup(lesson, "Lookup in GPT-2's table", gpt2);
  bench_update(lesson, "Update of GPT-2's table", gpt2);
  bench_update(lesson, "Update of 65 characters", characters);
}

}  // namespace pop::embedding
