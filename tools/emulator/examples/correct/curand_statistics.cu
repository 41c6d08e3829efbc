// cuRAND's numbers, from the host's calls and from kernels, pass the simple tests of randomness.
// Each bound is five standard deviations wide.
#include <curand.h>
#include <curand_kernel.h>

#include <cmath>
#include <nvtx3/nvtx3.hpp>

#include "../arrays.cuh"

constexpr int threads = 128, draws = 128, n = threads * draws;

// Thread t has sequence t of one seed, or else sequence 0 of seed t.
template <class State>
__global__ void start(State* states, bool by_seed) {
  curand_init(by_seed ? threadIdx.x : 7, by_seed ? 0 : threadIdx.x, 0, &states[threadIdx.x]);
}

template <class State>
__global__ void draw(float* uniform, float* normal, unsigned* counts, State* states) {
  State state = states[threadIdx.x];
  for (int i = threadIdx.x; i < n; i += threads) {
    uniform[i] = curand_uniform(&state);
    normal[i] = i / threads % 4 ? curand_normal(&state) : curand_normal_double(&state);
    counts[i] = curand_poisson(&state, 3.5);
  }
}

__global__ void skip(int* agrees) {
  curandState stepped, skipped, started;
  curand_init(7, 3, 0, &stepped);
  curand_init(7, 1, 2, &skipped);
  curand_init(7, 3, 11, &started);
  for (int i = 0; i < 11; ++i) curand(&stepped);
  skipahead(9, &skipped);
  skipahead_sequence(2, &skipped);
  const unsigned next = curand(&stepped);
  *agrees = next == curand(&skipped) && next == curand(&started);
}

bool near(double sum, double mean, double variance) {
  return fabs(sum - n * mean) < 5 * sqrt(n * variance);
}

// A lag of 1 pairs neighbouring sequences, and one of `threads` a sequence with itself.
bool is_uniform(const std::vector<float>& x) {
  for (const int lag : {1, 2, threads}) {
    std::vector<int> cells(256);
    for (int i = 0; i < n; ++i) {
      if (x[i] <= 0 || x[i] > 1) return false;
      ++cells[int(ceil(16 * x[i]) - 1) * 16 + int(ceil(16 * x[(i + lag) % n]) - 1)];
    }
    double chi_squared = 0;
    for (const int count : cells) chi_squared += pow(count - n / 256.0, 2) / (n / 256.0);
    if (fabs(chi_squared - 255) > 5 * sqrt(2 * 285)) return false;  // the pairs overlap
  }
  return true;
}

bool is_normal(const std::vector<float>& values, double mean = 0, double deviation = 1) {
  double sum = 0, squares = 0, tails = 0, pairs = 0;
  const auto x = [&](int i) { return (values[i % n] - mean) / deviation; };
  for (int i = 0; i < n; ++i) {
    sum += x(i);
    squares += x(i) * x(i);
    tails += fabs(x(i)) > 2;
    pairs += x(i) * x(i + threads);
  }
  return near(sum, 0, 1) && near(squares, 1, 2) && near(tails, 0.0455, 0.0434) && near(pairs, 0, 1);
}

bool is_poisson(const std::vector<unsigned>& counts, double lambda) {
  double sum = 0, squares = 0;
  for (const unsigned count : counts) {
    sum += count;
    squares += pow(count - lambda, 2);
  }
  return near(sum, lambda, lambda) && near(squares, lambda, lambda + 2 * lambda * lambda);
}

int main() {
  const nvtx3::scoped_range range{"statistics", nvtx3::rgb{0, 128, 0}};
  const DeviceArray<float> uniform(n), normal(n);
  const DeviceArray<unsigned> counts(n);
  std::vector<int> passed;
  const auto judge = [&](double mean, double deviation, double lambda) {
    passed.push_back(is_uniform(uniform.to_host()));
    passed.push_back(is_normal(normal.to_host(), mean, deviation));
    passed.push_back(is_poisson(counts.to_host(), lambda));
  };

  const DeviceArray<curandState> states(threads);
  start<<<1, threads>>>(states.data, false);
  draw<<<1, threads>>>(uniform.data, normal.data, counts.data, states.data);
  judge(0, 1, 3.5);
  const DeviceArray<curandStatePhilox4_32_10_t> philox(threads);
  start<<<1, threads>>>(philox.data, true);
  draw<<<1, threads>>>(uniform.data, normal.data, counts.data, philox.data);
  judge(0, 1, 3.5);

  const DeviceArray<int> agrees(1);
  skip<<<1, 1>>>(agrees.data);
  passed.push_back(agrees.to_host()[0]);

  curandGenerator_t generator;
  curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  curandSetPseudoRandomGeneratorSeed(generator, 7);
  curandGenerateUniform(generator, uniform.data, n);
  curandGenerateNormal(generator, normal.data, n, 10, 3);
  curandGeneratePoisson(generator, counts.data, n, 1000);
  judge(10, 3, 1000);

  // A second call goes on, and an offset goes back.
  const std::vector<float> first = uniform.to_host();
  curandGenerateUniform(generator, uniform.data, n);
  passed.push_back(uniform.to_host() != first);
  curandSetGeneratorOffset(generator, 100);
  curandGenerateUniform(generator, uniform.data, n);
  passed.push_back(uniform.to_host()[0] == first[100]);
  curandDestroyGenerator(generator);
  return compare(passed, std::vector<int>(passed.size(), 1));
}
