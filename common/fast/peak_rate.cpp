#include "common/fast/peak_rate.hpp"

#include <algorithm>
#include <cstring>
#include <ctime>
#include <vector>

#include "common/fast/vector.hpp"
#include "common/support/host/threads.hpp"

namespace pop::fast {
namespace {

double seconds_on_a_core() {
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

// Makes the compiler believe that the memory is read and changed, or it would drop the loops.
void use(const void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

// How often this thread can do the job in a second. The first round warms the caches.
template <class Job>
double per_second(int64_t repeats, const Job& job) {
  double most = 0;
  for (int round = 0; round < 3; ++round) {
    const double start = seconds_on_a_core();
    for (int64_t i = 0; i < repeats; ++i) job();
    most = std::max(most, repeats / (seconds_on_a_core() - start));
  }
  return most;
}

void read(const Vector* x, int64_t count) {
  Vector sums[8] = {};  // that do not wait for each other
  for (int64_t i = 0; i < count; i += 8) {
#pragma GCC unroll 8
    for (int s = 0; s < 8; ++s) sums[s] += x[i + s];
  }
  const Vector sum = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
  use(&sum);
}

void update(Vector* x, int64_t count) {
#pragma GCC unroll 8
  for (int64_t i = 0; i < count; ++i) x[i] += 1;
}

}  // namespace

double move_bytes_at_peak(int64_t array_bytes) {
  const int threads = cpu_threads();
  const int64_t count = std::max<int64_t>(array_bytes / threads / (8 * sizeof(Vector)), 8) * 8;
  const int64_t bytes = count * sizeof(Vector), repeats = 1 + (8 << 20) / bytes;
  double rates[4] = {};
#pragma omp parallel num_threads(threads) reduction(+ : rates)
  {
    std::vector<Vector> own(count);
    Vector* x = own.data();
    const auto rate = [&](const auto& pass) {
#pragma omp barrier
      return bytes * per_second(repeats, [&] { pass(), use(x); });
    };
    rates[0] += rate([&] { read(x, count); });
    rates[1] += rate([&] { std::memset(x, 0, bytes); });
    rates[2] += 2 * rate([&] { update(x, count); });
    rates[3] += rate([&] { std::memcpy(x, x + count / 2, bytes / 2); });
  }
  return *std::max_element(rates, rates + 4);
}

double multiply_add_at_peak() {
  constexpr int chains = 12, rounds = 400'000;  // chains do not wait for each other
  double rate = 0;
#pragma omp parallel num_threads(cpu_threads()) reduction(+ : rate)
  rate += 2.0 * vector_lanes * chains * rounds * per_second(1, [] {
            Vector x[chains];
            for (int c = 0; c < chains; ++c) x[c] = Vector{} + (static_cast<float>(c) + 0.5f);
            for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 12
              for (Vector& chain : x) chain = chain * 0.999f + 1.0f;
            }
            Vector sum = {};
            for (const Vector& chain : x) sum += chain;
            use(&sum);
          });
  return rate;
}

}  // namespace pop::fast
