// Shuffles that fetch values from lanes which take no part, and never use them.
#include "../arrays.cuh"

// For blocks of 16 threads. Only the upper lanes reach beyond the block, and lane 0 has the sum.
__global__ void sum_of_sixteen(int* sums, const int* in) {
  int sum = in[blockIdx.x * 16 + threadIdx.x];
  for (int offset = 8; offset > 0; offset /= 2) sum += __shfl_down_sync(0xffff, sum, offset);
  if (threadIdx.x == 0) atomicAdd(&sums[0], sum);
}

// For any number of lanes. Each tests whether its partner has a value.
__global__ void sum_of_some(int* sums, const int* in, int n) {
  if (threadIdx.x >= n) return;
  int sum = in[threadIdx.x];
  for (int offset = 16; offset > 0; offset /= 2) {
    const int other = __shfl_down_sync(~0u, sum, offset);
    if (threadIdx.x + offset < n) sum += other;
  }
  if (threadIdx.x == 0) printf("%d lanes\n", n), sums[1] = sum;
}

int main() {
  const std::vector<int> in = numbers<int>(48);
  DeviceArray<int> device_in(in), sums(std::vector<int>(2));
  sum_of_sixteen<<<3, 16>>>(sums.data, device_in.data);
  sum_of_some<<<1, 32>>>(sums.data, device_in.data, 21);
  return compare(sums.to_host(), {sum_of(in)[0], sum_of<int>({&in[0], &in[21]})[0]});
}
