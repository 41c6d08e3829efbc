// Thrust, used rightly and then wrongly. It is kept apart from the other examples, because it is
// optional and slow to compile.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/generate.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/transform.h>

#include <cstdio>

__global__ void add_index(int* data) {
  data[threadIdx.x] += threadIdx.x;  // <- out-of-bounds
}

__global__ void clear(int* data) { data[threadIdx.x] = 0; }

bool uses_it_rightly() {
  thrust::host_vector<int> host(8, 1);
  thrust::device_vector<int> numbers = host;
  int* const raw = thrust::raw_pointer_cast(numbers.data());
  add_index<<<1, 8>>>(raw);
  numbers[0] = 20;
  thrust::sort(numbers.begin(), numbers.end());
  thrust::inclusive_scan(thrust::device, raw, raw + 8, raw);
  host = numbers;

  int* count;
  cudaStream_t stream;
  cudaMallocManaged(&count, sizeof(int));
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  *count = 0;
  thrust::for_each(thrust::cuda::par.on(stream), raw, raw + 8,
                   [=] __device__(int sum) { atomicAdd(count, sum % 2); });

  const thrust::device_vector<float> tenths(1 << 18, 0.1f);
  const float error = thrust::reduce(tenths.begin(), tenths.end()) - 26214.4f;
  return host[1] == 5 && numbers.back() == 55 && *count == 5 && error * error < 1e-2f;
}

void uses_it_wrongly() {
  thrust::device_vector<int> numbers(8), too_short(7), other(8);
  int* const raw = thrust::raw_pointer_cast(numbers.data());
  raw[1] = 1;                                                       // <- device-pointer
  thrust::sequence(raw, raw + 8);                                   // <- device-pointer
  thrust::copy(numbers.begin(), numbers.end(), too_short.begin());  // <- out-of-bounds
  add_index<<<1, 8>>>(thrust::raw_pointer_cast(too_short.data()));

  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  clear<<<1, 8, 0, stream>>>(thrust::raw_pointer_cast(other.data()));
  thrust::sequence(other.begin(), other.end());  // <- stream-race

  const thrust::device_ptr<int> gone = thrust::device_vector<int>(8).data();
  thrust::sort(gone, gone + 8);  // <- use-after-free
}

struct OwnIndex {
  __host__ __device__ int operator()() const {
#ifdef __CUDA_ARCH__
    return threadIdx.x;
#else
    return 0;
#endif
  }
};

int main(int words, char**) {
  if (words > 1) {  // which the emulator has to refuse
    thrust::device_vector<int> indices(8);
    thrust::generate(indices.begin(), indices.end(), OwnIndex{});
    return 0;
  }
  puts(uses_it_rightly() ? "right" : "WRONG");
  uses_it_wrongly();
}
