// Kernels in which the lanes of a warp take different paths.
#include "../trial.cuh"

// Counts the Collatz steps of random numbers. Bound by divergence.
__global__ void hailstone_lengths(int* out, const int* starts) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int steps = 0;
  for (uint64_t x = starts[i] + 1; x != 1; ++steps) x = x % 2 ? 3 * x + 1 : x / 2;
  out[i] = steps;
}

// Tests random numbers for primality by trial division. Bound by divergence.
__global__ void smallest_factors(int* out, const int* numbers) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, x = numbers[i] + 2;
  int factor = 2;
  while (factor * factor <= x && x % factor != 0) ++factor;
  out[i] = factor * factor <= x ? factor : x;
}

// Counts the steps before each pixel of a Julia set escapes. Bound by divergence.
__global__ void julia_escapes(int* out, int n, float real, float imaginary) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x,
            row = blockIdx.y * blockDim.y + threadIdx.y;
  float x = 3.0f * column / n - 1.5f, y = 3.0f * row / n - 1.5f;
  int steps = 0;
  for (; steps < 500 && x * x + y * y < 4; ++steps) {
    const float next = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next;
  }
  out[row * n + column] = steps;
}

// Each thread iterates one of four maps, chosen at random. Bound by divergence.
__global__ void iterate_by_kind(float* out, const float* in, const int* kinds, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, kind = kinds[i];
  float x = in[i];
  for (int step = 0; step < steps; ++step) {
    switch (kind) {
      case 0: x = cosf(x); break;
      case 1: x = expf(-x); break;
      case 2: x = sqrtf(x + 1); break;
      default: x = logf(x + 2);
    }
  }
  out[i] = x;
}

// Euclid's algorithm on random pairs. Bound by divergence.
__global__ void euclid_pairs(int* out, const int* pairs) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int a = pairs[2 * i], b = pairs[2 * i + 1];
  while (b != 0) {
    const int rest = a % b;
    a = b;
    b = rest;
  }
  out[i] = a;
}

int main() {
  constexpr int n = 1 << 22;
  int *numbers = random_ints(n / 4, 1000000), *kinds = random_ints(n / 4, 4);
  int *pairs = random_ints(2 * n, 1 << 30), *out = filled<int>(n);
  float *in = filled<float>(n / 4), *values = filled<float>(n / 4);
  trial("hailstone_lengths", [&] { hailstone_lengths<<<4096, 256>>>(out, numbers); });
  trial("smallest_factors", [&] { smallest_factors<<<4096, 128>>>(out, numbers); });
  trial("julia_escapes",
        [&] { julia_escapes<<<dim3(128, 128), dim3(16, 16)>>>(out, 2048, -0.8f, 0.156f); });
  trial("iterate_by_kind", [&] { iterate_by_kind<<<4096, 256>>>(values, in, kinds, 50); });
  trial("euclid_pairs", [&] { euclid_pairs<<<n / 256, 256>>>(out, pairs); });
}
