// A scan by shuffles. All 32 lanes load a warp's total, though the block has only four warps: what
// the others get was never written, and never flows down to a lane that counts.
#include "../arrays.cuh"

__device__ int scan_warp(int value) {
  for (int distance = 1; distance < 32; distance *= 2) {
    const int below = __shfl_up_sync(0xffffffff, value, distance);
    if (threadIdx.x % 32 >= distance) value += below;
  }
  return value;
}

__global__ void scan(int* data) {
  __shared__ int totals[32];
  const int warp = threadIdx.x / 32;
  const int sum = scan_warp(data[threadIdx.x]);
  if (threadIdx.x % 32 == 31) totals[warp] = sum;
  __syncthreads();
  if (warp == 0) totals[threadIdx.x] = scan_warp(totals[threadIdx.x]);
  __syncthreads();
  data[threadIdx.x] = sum + (warp > 0 ? totals[warp - 1] : 0);
}

int main() {
  std::vector<int> values = numbers<int>(128);
  DeviceArray<int> data(values);
  scan<<<1, 128>>>(data.data);
  for (size_t i = 1; i < values.size(); ++i) values[i] += values[i - 1];
  return compare(data.to_host(), values);
}
