// ./course profile, and how its model answers to one change in a kernel at a time.
#include <map>

#include "common/support/testing/testing.hpp"
#include "tools/emulator/tests/compilers.hpp"

using namespace pop::testing;
using pop::concat;

namespace {

Finished profile(const std::string& source, std::vector<std::string> flags = {}) {
  const TemporaryFolder folder;
  folder.write("my.cu", source);
  folder.write("load.cuh", "__device__ inline float load(const float* p) { return *p; }\n");
  flags.insert(flags.begin(), "my.cu");
  if (!std::count(flags.begin(), flags.end(), "--nvcc"))
    flags.insert(flags.end(), {"--nvcc", "none"});
  return run_program("pop-profile", flags, folder.path());
}

void refuses(const Finished& run, int status, const std::string& words) {
  CHECK(run.status == status);
  CHECK_MESSAGE(pop::contains(run.err, words), run.err);
}

// One program for all cases. Nothing touches most of its memory.
constexpr const char* kernels = R"(#include <mma.h>
#include "load.cuh"
#define I (blockIdx.x * blockDim.x + threadIdx.x)
__device__ float by_ptx(const float* p) { float x; asm("ld.global.f32 %0, [%1];" : "=f"(x) : "l"(p)); return x; }
__global__ void lines(float* out, const float* in) {
  const float a = load(in + I * 8);
  const float b = by_ptx(in + (1 << 25) + I * 2);
  if (a + b == 1) *out = 0;
}
__global__ void copy(float* out, const float* in) { ((float4*)out)[I] = ((const float4*)in)[I]; }
__global__ void strided(float* out, const float* in) { out[I] = in[I * 16]; }
template <int Pitch> __global__ void banks(float* out, int n) {
  __shared__ float tile[32 * Pitch];
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += tile[threadIdx.x % 32 * Pitch + i % 32];
  out[I] = sum;
}
template <class T> __global__ void chain(float* out, int n) {
  T x = I;
  for (int i = 0; i < n; ++i) x = x * x + T(0.25);
  out[I] = x;
}
__global__ void branches(float* out, int n, int lanes) {
  float x = I;
  if (threadIdx.x / lanes % 2) for (int i = 0; i < n; ++i) x = x * x + 1;
  else for (int i = 0; i < n; ++i) x = x * x - 1;
  out[I] = x;
}
__global__ void one_sum(float* out) { atomicAdd(out, 1.0f); }
__global__ void own_sums(float* out) { atomicAdd(out + I, 1.0f); }
__global__ void tiles(float* c, const float* a, int n) {
  __shared__ float left[8][64], right[8][64];
  float sums[8][8] = {};
  for (int first = 0; first < n; first += 8) {
    for (int k = 0; k < 8; ++k) left[k][threadIdx.x] = right[k][threadIdx.x] = a[(first + k) * 64 + threadIdx.x];
    __syncthreads();
    for (int k = 0; k < 8; ++k)
      for (int i = 0; i < 8; ++i)
        for (int j = 0; j < 8; ++j) sums[i][j] += left[k][threadIdx.x / 8 * 8 + i] * right[k][threadIdx.x % 8 * 8 + j];
    __syncthreads();
  }
  for (int i = 0; i < 64; ++i) c[(blockIdx.x * 64 + i) * 64 + threadIdx.x] = sums[i / 8][i % 8];
}
__global__ void tensor(float* out, const half* in, int n) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  load_matrix_sync(a, in, 16);
  load_matrix_sync(b, in, 16);
  for (int i = 0; i < n; ++i) mma_sync(sums, a, b, sums);
  store_matrix_sync(out + I / 32 * 256, sums, 16, mem_row_major);
}
__global__ void greedy(float* out) {
  __shared__ float much[10000];
  much[threadIdx.x] = 1;
  out[I] = much[threadIdx.x];
}
__global__ void make_ids(int* ids) { ids[I] = I * 2654435761u >> 8; }
__global__ void pass_on(int* to, const int* from) { to[I] = from[I]; }
__global__ void gather(float* out, const float* in, const int* ids) { out[I] = in[ids[I]]; }
__global__ void gather_again(float* out, const float* in, const int* ids) { out[I] = in[ids[I]]; }
__global__ void meet(unsigned* count) {
  if (threadIdx.x == 0) {
    atomicAdd(count, 1);
    while (*(volatile unsigned*)count < gridDim.x) continue;
  }
}
int main() {
  float *in, *out;
  int *ids, *more;
  cudaMalloc(&in, 1 << 28), cudaMalloc(&out, 1 << 28), cudaMalloc(&ids, 1 << 22), cudaMalloc(&more, 1 << 22);
  lines<<<16384, 256>>>(out, in);
  copy<<<65536, 256>>>(out, in);
  for (int i = 0; i < 50; ++i) strided<<<16384, 256>>>(out, in + i * 32);
  banks<32><<<1056, 64>>>(out, 200);
  banks<33><<<1056, 64>>>(out, 200);
  chain<float><<<4224, 64>>>(out, 100000);
  chain<double><<<4224, 64>>>(out, 100000);
  chain<float><<<1, 32>>>(out, 100000);
  branches<<<4224, 64>>>(out, 20000, 32);
  branches<<<4224, 64>>>(out, 20000, 1);
  one_sum<<<4096, 256>>>(out);
  own_sums<<<4096, 256>>>(out);
  tiles<<<4096, 64>>>(out, in, 4096);
  tensor<<<4224, 64>>>(out, (half*)in, 1000);
  greedy<<<4096, 64>>>(out);
  make_ids<<<4096, 256>>>(ids);
  gather<<<4096, 256>>>(out, in, ids);
  pass_on<<<4096, 256>>>(more, ids);
  gather_again<<<4096, 256>>>(out, in, more);
  cudaMemset(ids, 0, 4);
  meet<<<100, 32>>>((unsigned*)ids);
})";

class Kernels {
 public:
  explicit Kernels(const Finished& run) : run_(run) {
    for (int n = 0; n < run.number("kernels"); ++n) {
      std::string name = run.text(concat("kernels/", n, "/kernel"));
      while (places_.count(name)) name += '\'';
      places_[name] = concat("kernels/", n, '/');
      INFO(name);
      CHECK(number(name, "unread_code") == 0);
      CHECK(!number(name, "cut_short"));
    }
  }

  double number(const std::string& name, const char* key) const {
    return run_.number(places_.at(name) + key);
  }
  std::string text(const std::string& name, const char* key) const {
    return run_.text(places_.at(name) + key);
  }
  double ms(const std::string& name) const { return number(name, "predicted_ms"); }
  std::string bound(const std::string& name) const { return text(name, "bound"); }

 private:
  const Finished& run_;
  std::map<std::string, std::string> places_;
};

doctest::Approx about(double value, double share = 0.1) {
  return doctest::Approx(value).epsilon(share).scale(0);
}

void check_memory(const Kernels& k) {
  CHECK(k.bound("copy") == "dram");
  CHECK(k.number("copy", "dram_bytes") == about(2 << 28, 0.01));
  CHECK(k.ms("copy") == about(0.19));
  CHECK(k.number("strided", "launches") == 50);
  CHECK(k.number("strided", "sectors") / k.number("strided", "fewest_sectors") == about(4.5, 0.01));
  CHECK(pop::contains(k.text("strided", "advice"), "neighbouring"));

  CHECK(k.bound("banks<32>") == "shared");
  CHECK(k.number("banks<32>", "bank_conflicts") == about(31.0 * 200 * 2 * 1056, 0.02));
  CHECK(k.number("banks<33>", "bank_conflicts") == 0);
  CHECK(pop::contains(k.text("banks<32>", "advice"), "Bank conflicts"));

  CHECK(k.bound("one_sum") == "atomics");
  CHECK(k.ms("one_sum") > 100 * k.ms("own_sums"));
  CHECK(k.bound("own_sums") == "launch");
}

void check_arithmetic(const Kernels& k) {
  CHECK(k.number("chain<float>", "flops") == about(2e5 * 4224 * 64, 0.01));
  CHECK(k.text("chain<float>", "busiest_pipe") == "fp32");
  CHECK(k.text("chain<double>", "busiest_pipe") == "fp64");
  CHECK(k.ms("chain<double>") / k.ms("chain<float>") == about(1.8, 0.15));
  CHECK(k.bound("chain<float>'") == "latency");
  CHECK(k.ms("chain<float>'") == about(0.237));

  CHECK(k.ms("branches'") / k.ms("branches") == about(2));
  CHECK(k.number("branches'", "active_lanes") == about(16));
  CHECK(pop::contains(k.text("branches'", "advice"), "diverge"));

  // A tile in registers costs its FMAs and a few wide loads, and no arithmetic on indices.
  const double fmas = 4096.0 * 64 * 64 * 4096 / 32;
  CHECK(k.number("tiles", "instructions") == about(1.15 * fmas));
  CHECK(k.number("tiles", "shared_requests") == about(fmas * (4 + 2) / 64));
  CHECK(k.number("tiles", "registers") > 64);
  CHECK(k.text("tiles", "limiter") == "registers");

  CHECK(k.bound("tensor") == "tensor");
  CHECK(k.number("tensor", "tensor_flops") == about(8192e3 * 2 * 4224, 0.01));
}

void check_model(const std::string& compiler) {
  require_compiler(compiler);
  const Finished run = profile(kernels, {"--json", "--compiler", compiler});
  INFO(run.err);
  REQUIRE(run.status == 0);
  CHECK(run.text("gpu") == "H100");
  CHECK(run.number("calibrated") == 1);
  CHECK(run.number("output_valid") == 0);
  const Kernels k(run);
  check_memory(k);
  check_arithmetic(k);

  CHECK(k.text("greedy", "limiter") == "shared memory");
  CHECK(k.number("greedy", "occupancy") == about(5 * 2 / 64.0, 0.01));
  CHECK(k.number("greedy", "registers_estimated") == 1);

  CHECK(k.text("lines", "lines/0/file") == "my.cu");
  CHECK(k.number("lines", "lines/0/line") == 6);
  CHECK(k.number("lines", "lines/1/line") == 7);

  CHECK(k.number("gather", "depends_on_skipped_data") == 0);  // make_ids is run after all
  CHECK(k.number("gather", "sectors") > 1 << 20);
  CHECK(k.number("pass_on", "depends_on_skipped_data") == 0);
  CHECK(k.number("gather_again", "depends_on_skipped_data") == 1);
  CHECK(k.ms("meet") < 0.02);
}

constexpr const char* copies = R"(
  __global__ void scale(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }
  int main() {
    const int bytes = 1 << 24;
    float *pageable = (float*)calloc(bytes, 1), *pinned, *a, *b;
    cudaMallocHost(&pinned, 2 * bytes), cudaMalloc(&a, bytes), cudaMalloc(&b, bytes);
    cudaStream_t up, down;
    cudaStreamCreate(&up), cudaStreamCreate(&down);
    cudaMemcpy(a, pageable, bytes, cudaMemcpyHostToDevice);
    cudaMemcpyAsync(a, pinned, bytes, cudaMemcpyHostToDevice, up);
    cudaMemcpyAsync(pinned + bytes / 4, b, bytes, cudaMemcpyDeviceToHost, down);
    scale<<<bytes / 1024, 256, 0, up>>>(a);
    cudaDeviceProp gpu;
    cudaGetDeviceProperties(&gpu, 0);
    printf("%d SMs\n", gpu.multiProcessorCount);
    return 3;
  })";

}  // namespace

TEST_CASE("the model finds each bound, with g++") { check_model("g++"); }
TEST_CASE("the model finds each bound, with clang") { check_model("clang++"); }

TEST_CASE("a profile times copies, overlaps streams, and says what is not valid") {
  const Finished run = profile(copies, {"--json", "--gpu", "t4"});
  INFO(run.err);
  REQUIRE(run.status == 0);
  CHECK(run.number("calibrated") == 0);
  CHECK(run.text("output") == "40 SMs\n");
  const auto bar = [&](int n, const char* key) {
    return run.number(concat("timeline/", n, '/', key));
  };
  CHECK(bar(0, "pageable") == 1);
  CHECK(bar(1, "pageable") == 0);
  CHECK(bar(0, "end_ms") > 1.2 * (bar(1, "end_ms") - bar(1, "start_ms")));
  CHECK(bar(1, "start_ms") >= bar(0, "end_ms"));
  CHECK(bar(2, "start_ms") < (bar(1, "start_ms") + bar(1, "end_ms")) / 2);
  CHECK(bar(3, "start_ms") >= bar(1, "end_ms"));
  CHECK(bar(3, "stream") == bar(1, "stream"));
  for (const char* words : {"not calibrated", "scale<<<16384, 256>>>", "bound by DRAM",
                            "(estimated)", "my.cu:2", "pinned", "stream 2", "status 3"}) {
    CHECK_MESSAGE(pop::contains(run.err, words), words);
  }
  CHECK(pop::contains(run.err, "NOT VALID"));
}

TEST_CASE("a profile takes the registers from ptxas") {
  if (pop::run_process({{"sh", "-c", "command -v nvcc"}}).status != 0)
    skip("nvcc is not installed");
  const Finished run = profile(R"(
    namespace { template <int N> __global__ void greedy(float* x) { __shared__ float much[N]; much[threadIdx.x] = *x; __syncthreads(); *x = much[1]; } }
    int main() {
      int blocks;
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, greedy<10000>, 64, 0);
      printf("%d", blocks);
      float* x;
      cudaMalloc(&x, 4);
      greedy<10000><<<1, 64>>>(x);
    })",
                               {"--json", "--nvcc", "nvcc"});
  INFO(run.err);
  CHECK(run.number("kernels/0/registers_estimated") == 0);
  CHECK(run.number("kernels/0/shared_bytes") == 40000);
  CHECK(run.text("output") == "5");
}

TEST_CASE("estimated registers keep to __launch_bounds__, also if the warps do not divide evenly") {
  const Finished run = profile(R"(
    template <int Threads, int Blocks> __global__ void __launch_bounds__(Threads, Blocks) hungry(float* x) {
      float values[200];
      for (int i = 0; i < 200; ++i) values[i] = x[i * Threads + threadIdx.x];
      __syncthreads();
      for (int i = 0; i < 200; ++i) x[i * Threads + threadIdx.x] = values[i] * values[199 - i];
    }
    int main() {
      float* x;
      cudaMalloc(&x, 1 << 20);
      hungry<768, 1><<<1, 768>>>(x);
      hungry<800, 1><<<1, 800>>>(x);
      hungry<160, 3><<<1, 160>>>(x);
    })",
                               {"--json"});
  INFO(run.err);
  REQUIRE(run.status == 0);
  CHECK(run.number("kernels/0/registers") == 80);  // ptxas stops at the same three limits
  CHECK(run.number("kernels/1/registers") == 72);
  CHECK(run.number("kernels/2/registers") == 128);
  CHECK(run.number("kernels/2/blocks_per_sm") == 3);
}

TEST_CASE("profile refuses a GPU that it does not know, and a program that the GPU cannot run") {
  refuses(profile(copies, {"--gpu", "h1000"}), 2,
          "there is no GPU 'h1000': name one of a100, h100");
  refuses(profile(copies, {"--gpu", "my.cu"}), 2, "my.cu");

  const TemporaryFolder folder;
  std::string file = file_bytes(source_path("tools/emulator/gpus/h100.json"));
  folder.write("broken.json", file.replace(file.find("\"copy_gb_s\""), 3, "\"no"));
  refuses(profile(copies, {"--gpu", folder.path() + "/broken.json"}), 2, "copy_gb_s");

  refuses(
      profile(
          "__global__ void k() { asm(\"cp.async.wait_all;\"); }\nint main() { k<<<1, 1>>>(); }\n",
          {"--gpu", "t4"}),
      2, "my.cu:1: cp.async.wait_all needs sm_80, and the T4 is an sm_75");
  refuses(
      profile("__global__ void k(float* p) { *p = 1; }\nint main() { k<<<1, 1>>>(nullptr); }\n"), 1,
      "my.cu:1: in k, a thread touches memory outside all arrays");
  refuses(profile("__global__ void k() {}\nint main() { k<<<1, 2000>>>(); }\n"), 1,
          "at most 1024 threads");
}

TEST_CASE("profile names a thread that strays far from its array, and a crash of the host's code") {
  const auto with = [](const char* kernel, const char* before) {
    return profile(concat("__global__ void k(float* p, float* host) { ", kernel, "; }\n",
                          "int main() { float* p; cudaMalloc(&p, 4); ", before,
                          "; k<<<1, 1>>>(p, new float); }\n"));
  };
  for (const char* kernel : {"*p = p[1ll << 44]", "atomicAdd(p - (1ll << 44), 1)", "*host = 1"}) {
    refuses(with(kernel, ""), 1, "my.cu:1: in k, a thread touches memory outside");
  }
  CHECK(pop::contains(with("*p = 1", "abort()").out, "The program crashed"));
}
