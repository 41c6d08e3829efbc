// One token through a layer, out = weights · in, in three ways that meet three different bounds.
// docs/02_lstm_cell/profile.md works out their times.
#include "../trial.cuh"

// [region by_rows]
// One thread for each output. Its weights are a row, so a warp reads 32 rows at once.
__global__ void by_rows(float* out, const float* weights, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += weights[i * n + k] * in[k];
  out[i] = sum;
}
// [endregion]

// [region by_columns]
// The same, with the weights stored transposed: a warp reads 32 neighbouring floats.
__global__ void by_columns(float* out, const float* weights, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += weights[k * n + i] * in[k];
  out[i] = sum;
}
// [endregion]

// [region by_slices]
// Each output is shared by gridDim.y threads, which add their slices to it. It must start at 0.
__global__ void by_slices(float* out, const float* weights, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const int length = n / gridDim.y, first = blockIdx.y * length;
  float sum = 0;
  for (int k = first; k < first + length; ++k) sum += weights[k * n + i] * in[k];
  atomicAdd(&out[i], sum);
}
// [endregion]

int main() {
  constexpr int n = 8192, threads = 256, slices = 32;  // both must divide n
  const float *weights = filled<float>(n * n), *in = filled<float>(n);
  float* out = filled<float>(n);

  trial("by_rows", [&] { by_rows<<<n / threads, threads>>>(out, weights, in, n); });
  trial("by_columns", [&] { by_columns<<<n / threads, threads>>>(out, weights, in, n); });
  check(cudaMemset(out, 0, n * sizeof(float)));
  const dim3 grid(n / threads, slices);
  trial("by_slices", [&] { by_slices<<<grid, threads>>>(out, weights, in, n); });
}
