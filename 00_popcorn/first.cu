// A whole CUDA program: it pops a million kernels of corn by multiplying each by 42, which is
// the code of `*` in ASCII. First the CPU pops them one at a time, then the GPU all at once.
//
//   with a GPU:  nvcc -arch=native 00_popcorn/first.cu -o first && ./first
//   without:     ./course emulate 00_popcorn/first.cu

#include <cstdio>
#include <cstdlib>
#include <vector>

// [region cpu]
void pop_one_at_a_time(float* corn, int n) {
  for (int i = 0; i < n; ++i) corn[i] *= 42.0f;
}
// [endregion]

// [region kernel]
// The loop is gone. Every thread runs this function, and works out which i is its own.
__global__ void pop_all_at_once(float* corn, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) corn[i] *= 42.0f;  // the last block has more threads than there is corn left
}
// [endregion]

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA says: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

void show(const char* name, const std::vector<float>& corn) {
  std::printf("%-7s", name);
  for (int i = 0; i < 60; ++i) std::putchar(corn[i] < 42 ? '.' : static_cast<char>(corn[i]));
  std::putchar('\n');
}

int main() {
  // Each kernel of corn weighs a little over 1, and no two neighbours weigh the same. If all were
  // equal, a thread that read the wrong one would get the right answer.
  const int n = 1'000'000;
  std::vector<float> corn(n);
  for (int i = 0; i < n; ++i) corn[i] = 1 + static_cast<float>(i % 1009) / 50'000;
  show("corn", corn);

  std::vector<float> by_cpu = corn, by_gpu(n);
  pop_one_at_a_time(by_cpu.data(), n);
  show("CPU", by_cpu);

  // [region launch]
  const size_t bytes = n * sizeof(float);
  float* pan = nullptr;  // will point into the GPU's own memory
  check(cudaMalloc(&pan, bytes));
  check(cudaMemcpy(pan, corn.data(), bytes, cudaMemcpyHostToDevice));

  const int threads = 256;                         // in each block
  const int blocks = (n + threads - 1) / threads;  // rounded up
  pop_all_at_once<<<blocks, threads>>>(pan, n);
  check(cudaGetLastError());

  check(cudaMemcpy(by_gpu.data(), pan, bytes, cudaMemcpyDeviceToHost));  // waits for the kernel
  check(cudaFree(pan));
  // [endregion]
  show("GPU", by_gpu);

  const bool same = by_gpu == by_cpu;
  std::printf("%d blocks of %d threads %s the CPU\n", blocks, threads,
              same ? "agree with" : "DISAGREE with");
  return same ? 0 : 1;
}
