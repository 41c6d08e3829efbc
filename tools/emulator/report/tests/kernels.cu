// What browser.py steps through. It finds a line by the name in the comment at its end.
// </script><script>window.broken = true</script> <!-- <script> "'&amp; <img src=x onerror=alert(1)>

__device__ float of_neighbour(float x) {
  return __shfl_xor_sync(~0u, x, 1);  // swap
}

template <int Stride>
__global__ void spread(float* out, const float* in) {
  __shared__ float tile[64 * Stride];
  const int i = threadIdx.x;
  tile[i * Stride] = in[i * 8];  // load
  if (i < 8) {
    out[64 + i] = 1;  // few
  }
  __syncthreads();                                 // barrier
  out[i] = of_neighbour(tile[(63 - i) * Stride]);  // store
}

__global__ void race_in_late_block(float* out) {
  __shared__ float tile[64];
  tile[threadIdx.x] = 1;  // fill
  if (blockIdx.x != 5) __syncthreads();
  if (threadIdx.x == 40) out[blockIdx.x] = tile[3];  // peek
}

__global__ void race_between_blocks(float* out) {
  if (blockIdx.x == 2 && threadIdx.x == 33) out[7] = 2;      // early
  if (blockIdx.x == 6 && threadIdx.x == 1) out[9] = out[7];  // late
}

__global__ void race_after_long_loop(float* out, const float* in) {
  float sum = 0;
  for (int i = 0; i < 900; ++i) sum += in[i % 512];
  out[0] = sum + threadIdx.x;  // last
}

int main() {
  float *out, *in;
  cudaMalloc(&out, 128 * sizeof(float));
  cudaMalloc(&in, 512 * sizeof(float));
  cudaMemset(in, 0, 512 * sizeof(float));
  spread<2><<<1, 64>>>(out, in);
  race_in_late_block<<<8, 64>>>(out);
  race_between_blocks<<<8, 64>>>(out);
  race_after_long_loop<<<1, 1024>>>(out, in);
  return cudaDeviceSynchronize();
}
