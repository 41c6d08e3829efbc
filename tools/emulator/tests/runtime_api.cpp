// The parts of the runtime API that the joined examples cannot hold: nvcc needs -rdc for them, or
// they leave the check incomplete.
#include "common/support/testing/testing.hpp"

using namespace pop::testing;

namespace {

constexpr const char* other_file = R"(
__device__ int trail[8];
__device__ int steps = 0;
)";

constexpr const char* main_file = R"(
#include <cuda.h>
extern __device__ int trail[8], steps;

__global__ void step(int number) {
  trail[steps++] = number;
  if (number != 1) return;
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  step<<<1, 1, 0, cudaStreamTailLaunch>>>(4);
  step<<<1, 1, 0, stream>>>(2);
  step<<<1, 1, 0, stream>>>(3);
  cudaStreamDestroy(stream);
}

__global__ void start() {
  step<<<1, 1>>>(1);
  step<<<1, 1>>>(5);
}

__global__ void fill(int* data) { data[threadIdx.x] = threadIdx.x; }
__global__ void overrun(int* data) { fill<<<1, 9>>>(data); }
__global__ void exhaust(int* got) { *got = !!malloc(5 << 20) + !!malloc(5 << 20); }

int main() {
  int host[8];
  start<<<1, 1>>>();
  cudaMemcpyFromSymbol(host, trail, sizeof host);
  printf("order %d%d%d%d%d\n", host[0], host[1], host[2], host[3], host[4]);

  cudaArray_t cuArray = nullptr;  // the samples' name, and no call of the driver
  cudaFreeArray(cuArray);
  CUdeviceptr data;
  int warp;
  cuInit(0);
  cuDeviceGetAttribute(&warp, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0);
  cuMemAlloc(&data, sizeof host);
  CUdeviceptr begin;
  size_t bytes;
  cuMemGetAddressRange(&begin, &bytes, data + 4);
  cuMemsetD32(begin, 1000, bytes / 4);
  exhaust<<<1, 1>>>((int*)data);
  cuMemcpyDtoH(host, data, sizeof host);
  printf("warp %d, heap %d, filled %d\n", warp, host[0], host[7]);

  int* registered = new int[8];
  cudaHostRegister(registered, sizeof host, cudaHostRegisterMapped);
  fill<<<1, 8>>>(registered);
  cudaDeviceSynchronize();
  printf("mapped %d\n", registered[7]);
  overrun<<<1, 1>>>((int*)data);
}
)";

}  // namespace

TEST_CASE("kernels launch kernels, share variables between files, and reach registered memory") {
  const TemporaryFolder folder;
  folder.write("main.cu", main_file);
  folder.write("other.cu", other_file);
  const Finished run =
      run_program("pop-emulate", {"main.cu", "other.cu", "--nvcc", "none"}, folder.path());
  INFO(run.err);
  CHECK(run.out == "order 12345\nwarp 32, heap 1, filled 1000\nmapped 7\n");
  CHECK(run.status == 1);
  CHECK(pop::contains(run.err, "out-of-bounds access to global memory in fill"));
  CHECK(pop::contains(run.err, "data[8]"));
  CHECK(pop::contains(run.err, "cudaHostRegister, only the bounds"));
}

TEST_CASE("the calls of the runtime that are left out are refused by name") {
  const TemporaryFolder folder;
  folder.write("main.cu", "int main() { cudaMipmappedArray_t levels; }\n");
  const Finished run = run_program("pop-emulate", {"main.cu", "--nvcc", "none"}, folder.path());
  CHECK(run.status == 2);
  CHECK(pop::contains(run.err, "does not cover mipmaps"));
}
