// Kernels that keep one kind of arithmetic unit busy.
#include <cuda_fp16.h>

#include "../trial.cuh"

// Integrates the Lorenz system with Euler's method. Bound by fp32 arithmetic.
__global__ void lorenz_orbits(float* out, const float* start, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = start[i], y = 1, z = 1;
  for (int step = 0; step < steps; ++step) {
    const float dx = 10 * (y - x), dy = x * (28 - z) - y, dz = x * y - 2.667f * z;
    x += 0.002f * dx;
    y += 0.002f * dy;
    z += 0.002f * dz;
  }
  out[i] = x + y + z;
}

// The midpoint rule for pi, with a division to each step. Bound by fp64 arithmetic.
__global__ void midpoint_pi(double* out, int steps, double width) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  double sum = 0;
  for (int k = 0; k < steps; ++k) {
    const double x = (i * steps + k + 0.5) * width;
    sum += 4 / (1 + x * x);
  }
  out[i] = sum * width;
}

// Encrypts a counter with rounds of add, rotate and xor. Bound by integer arithmetic.
__global__ void scramble_counters(unsigned* out, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned a = i, b = 12345;
  for (int round = 0; round < rounds; ++round) {
    a = ((a >> 8 | a << 24) + b) ^ round;
    b = (b << 3 | b >> 29) ^ a;
  }
  out[i] = a ^ b;
}

// Raises numbers to a power by a 64-bit remainder. Bound by integer arithmetic.
__global__ void modular_powers(unsigned* out, unsigned exponent, uint64_t modulus) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  uint64_t base = i + 100000, result = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2) result = result * base % modulus;
    base = base * base % modulus;
  }
  out[i] = result;
}

// Synthesises a sound from damped sine waves. Bound by special functions.
__global__ void damped_partials(float* out, int partials) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float time = i * 1e-6f;
  float sum = 0;
  for (int k = 1; k <= partials; ++k) sum += __expf(-0.01f * k * time) * __sinf(k * time);
  out[i] = sum;
}

// Iterates the logistic map on pairs of halves. Bound by half2 arithmetic.
__global__ void logistic_halves(__half2* out, const __half2* in, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const __half2 rate = __float2half2_rn(3.7f);
  __half2 x = __hmul2(in[i], __float2half2_rn(0.3f));
  for (int step = 0; step < steps; ++step) x = __hmul2(rate, __hfma2(__hneg2(x), x, x));
  out[i] = x;
}

int main() {
  constexpr int n = 1 << 20;
  float *in = filled<float>(n), *out = filled<float>(n);
  auto* areas = filled<double>(n);
  auto* words = filled<unsigned>(n);
  __half2 *halves = filled<__half2>(n), *results = filled<__half2>(n);
  trial("lorenz_orbits", [&] { lorenz_orbits<<<2048, 256>>>(out, in, 1000); });
  trial("midpoint_pi", [&] { midpoint_pi<<<1024, 256>>>(areas, 800, 1.0 / (1024 * 256 * 800)); });
  trial("scramble_counters", [&] { scramble_counters<<<n / 128, 128>>>(words, 512); });
  trial("modular_powers", [&] { modular_powers<<<n / 256, 256>>>(words, 1000000005, 1000000007); });
  trial("damped_partials", [&] { damped_partials<<<n / 512, 512>>>(out, 200); });
  trial("logistic_halves", [&] { logistic_halves<<<n / 256, 256>>>(results, halves, 1000); });
}
