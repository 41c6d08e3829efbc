// A loop whose turns do not depend on each other, on threads and in vectors.
#pragma once

#include <algorithm>
#include <cstdint>

namespace pop::fast {

// The compiler may round the last few elements of a loop, which fill no vector, in another way than
// the rest. So threads share whole blocks: the same elements are then left over with any number of
// threads.
template <class Body>
void each_element(int64_t first, int64_t end, [[maybe_unused]] bool on_threads, Body body) {
  constexpr int64_t block = 2048;
#pragma omp parallel for schedule(static) firstprivate(body) if (on_threads)
  for (int64_t start = first; start < end; start += block) {
    const int64_t stop = std::min(end, start + block);
#pragma omp simd
    for (int64_t i = start; i < stop; ++i) body(i);
  }
}

}  // namespace pop::fast
