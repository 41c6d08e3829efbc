// Both operations on all cores. Neither has arithmetic to speak of: they wait for memory.
#include <algorithm>
#include <cstring>

#include "01_embedding/versions.hpp"

namespace pop::fast {
namespace {

constexpr int64_t floats_per_thread = 1 << 16;  // below this, starting threads costs more

int threads_for(Tensor rows) {
  return static_cast<int>(
      std::clamp<int64_t>(rows.count() / floats_per_thread, 1, threads_at_work()));
}

}  // namespace

void lookup_cpu(Context&, Tensor out, Tensor table, Tensor ids) {
  if (out.count() == 0) return;
  const int64_t tokens = out.size(0), width = out.size(1);
  float* to = out.floats();
  const float* from = table.floats();
  const int* id = ids.ints();
  [[maybe_unused]] const int threads = threads_for(out);
#pragma omp parallel for num_threads(threads) if (threads > 1)
  for (int64_t token = 0; token < tokens; ++token) {
    std::memcpy(to + token * width, from + id[token] * width, width * sizeof(float));
  }
}

// [region owners]
// Each thread owns some rows of the table. It goes through all the ids and skips those that are
// not its own, so there is no race, and each row's sum has the same order on any number of threads.
void scatter_add_cpu(Context&, Tensor table, Tensor rows, Tensor ids, float scale) {
  const int64_t tokens = rows.size(0), width = rows.size(1);
  float* sums = table.floats();
  const float* terms = rows.floats();
  const int* id = ids.ints();
  const int threads = threads_for(rows);
#pragma omp parallel for num_threads(threads) if (threads > 1)
  for (int owner = 0; owner < threads; ++owner) {
    for (int64_t token = 0; token < tokens; ++token) {
      if (id[token] % threads != owner) continue;
      const float* from = terms + token * width;
      float* to = sums + id[token] * width;
#pragma omp simd
      for (int64_t i = 0; i < width; ++i) to[i] += scale * from[i];
    }
  }
}
// [endregion]

}  // namespace pop::fast
