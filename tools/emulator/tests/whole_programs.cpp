// Programs of tutorials' sizes and habits: the passes, the budget, and long loops.
#include "common/support/testing/testing.hpp"
#include "tools/emulator/runner/compile.hpp"
#include "tools/emulator/runner/results.hpp"
#include "tools/emulator/tests/compilers.hpp"

using namespace pop::testing;
using namespace pop_emulator;

namespace {

// One program for all cases, of which its argument picks one.
constexpr const char* cases = R"(
  #include <string>
  struct Greeter { Greeter() { puts("constructed"); } } greeter;
  __constant__ int factor;
  __shared__ int outside[64];
  __host__ __device__ int where() {
  #ifdef __CUDA_ARCH__
    return __CUDA_ARCH__;
  #else
    return 0;
  #endif
  }
  template <class Out> __global__ void mirror(Out* out) {
    __shared__ int inside;
    inside = where();  // all store the same, so each may read it at once
    outside[threadIdx.x] = inside * factor + threadIdx.x;
    __syncthreads();
    out[blockIdx.x * 64 + threadIdx.x] = outside[63 - threadIdx.x];
  }
  struct Tally { int hits; };
  __global__ void known(Tally& tally) { atomicAdd(&tally.hits, 1); }
  template <class T> __global__ void deduced(T& tally) { atomicAdd(&tally.hits, 1); }
  __global__ void count_up(long* out, long n) { long sum = 0; for (long i = 0; i < n; ++i) sum += i; *out = sum; }
  __global__ void drift(float* out) { float x = 0; while (x < 16e6f) x += 1; *out = x; }
  __global__ void stand_still(long* out, int stride) {
    long sum = 0;
    for (int i = 0; i < 8; i += stride) sum += 3;
    *out = sum;
  }
  __global__ void collide(int* out, int blocks) {
    for (int i = 0; i < 50; ++i) out[blockIdx.x % (blocks - 1) * 64 + threadIdx.x] = blockIdx.x;
  }

  __global__ void add_to(int* out, const int* in, bool loud) {
    for (int i = 0; i < 20; ++i) out[blockIdx.x * 64 + threadIdx.x] += *in;
    if (loud && blockIdx.x + threadIdx.x == 0) printf("!");
  }

  struct Owner {
    int* data;
    ~Owner() { puts("destroyed"); }
  };
  __global__ void borrow(Owner owner) { atomicAdd(owner.data++, 1); }

  __global__ void with_host(int* sum) {
    extern int __shared__ ones[];
    ones[threadIdx.x] = 1;
    atomicAdd_system(sum, ones[threadIdx.x]);
  }

  // Unchecked, its first threads run as a plain loop, and the rest meet at a barrier.
  __global__ void late_barrier(int* out, int step) {
    __shared__ int ids[64];
    const int id = (threadIdx.z * 2 + threadIdx.y) * 8 + threadIdx.x;
    out += blockIdx.x * 64;
    out[id] = 0;
    for (int i = 0; i < 80; i += step) out[id] += id;
    if (id < blockIdx.x % 65) return;
    ids[id] = id;
    __syncthreads();
    out[id] += ids[63];
  }
  __global__ void shift_own(int* out, int n) {
    out += blockIdx.x * 64 + (threadIdx.z * 2 + threadIdx.y) * 8 + threadIdx.x;
    while (n-- > 0) atomicAdd(out, 1);
  }
  __global__ void wait_for_last() {
    __shared__ volatile int ready;
    if (threadIdx.x == 0) ready = 0;
    __syncthreads();
    if (threadIdx.x == 32) ready = 1;
    while (threadIdx.x == 0 && !ready) continue;
  }
  __global__ void wait_for(long long cycles) {
    for (const long long start = clock64(); clock64() - start < cycles;) {}
  }
  __global__ void toil(long* out, long n) {
    ++out[blockIdx.x];
    long sum = 0;
    for (long i = 0; i < n; ++i) sum += i;
    out[blockIdx.x] += sum;
  }
  __global__ void total(int* sum, int** address) {
    for (int i = 0; i < 20; ++i) atomicAdd(sum, 1);
    if (address) atomicExch((unsigned long long*)address, (unsigned long long)sum);
  }

  int main(int, char** argv) {
    const std::string which = argv[1];
    const int blocks = 20000, two = 2;
    int* data;
    cudaMallocManaged(&data, blocks * 64 * sizeof(int) / (which == "repeats" ? 100 : 1));
    if (which == "mirror") {
      cudaMemcpyToSymbol(factor, &two, sizeof two);
      mirror<<<blocks, 64>>>(data);
      cudaDeviceSynchronize();
      int wrong = 0;
      for (int i = 0; i < blocks * 64; ++i) wrong += data[i] != 1500 + 63 - i % 64;
      printf("%d wrong, host %d\n", wrong, where());
    }
    if (which == "references") {
      Tally& tally = *reinterpret_cast<Tally*>(data) = {0};
      known<<<2, 32>>>(tally);
      deduced<<<1, 32>>>(tally);
      cudaDeviceSynchronize();
      borrow<<<1, 4>>>(Owner{&tally.hits});
      cudaDeviceSynchronize();
      printf("%d\n", tally.hits);
    }
    if (which == "long") {
      count_up<<<1, 1>>>(reinterpret_cast<long*>(data), 20000000);
      drift<<<1, 1>>>(reinterpret_cast<float*>(data) + 2);
      cudaDeviceSynchronize();
      printf("%ld %g\n", *reinterpret_cast<long*>(data), reinterpret_cast<float*>(data)[2]);
    }
    if (which == "repeats") {
      int* in;
      cudaMallocManaged(&in, sizeof(int));
      long total = 0;
      for (int turn = 0; turn < 1000; ++turn) {
        *in = turn < 500 ? 1 : 2;
        if (turn % 100 != 99) cudaMemset(data, 0, blocks * 64 * sizeof(int) / 100);
        add_to<<<blocks / 100, 64>>>(data, in, turn >= 995);
        cudaDeviceSynchronize();
        total += data[777];
      }
      printf(" %ld\n", total);
    }
    if (which == "loop") {
      late_barrier<<<blocks, dim3(8, 2, 4)>>>(data, 2);
      shift_own<<<blocks, dim3(8, 2, 4)>>>(data, 3);
      wait_for_last<<<blocks, 33>>>();
      wait_for<<<blocks, 8>>>(1000000000);
      cudaDeviceSynchronize();
      int wrong = 0;
      for (int i = 0; i < blocks * 64; ++i) wrong += data[i] != i % 64 * 40 + 3 + (i % 64 < i / 64 % 65 ? 0 : 63);
      printf("%d wrong\n", wrong);
    }
    if (which == "huge blocks") {
      long* const sums = reinterpret_cast<long*>(data);
      sums[0] = sums[1] = 0;
      toil<<<2, 1>>>(sums, 100000000);
      cudaDeviceSynchronize();
      printf("%ld %ld\n", sums[0], sums[1]);
    }
    if (which == "new buffers") {
      int right = 0, **address;
      cudaMalloc(&address, sizeof(int*));
      for (int turn = 0; turn < 300; ++turn) {
        int *sum, *stored = nullptr, result;
        cudaMalloc(&sum, sizeof(int));
        if (turn != 290) cudaMemset(sum, 0, sizeof(int));
        cudaMemset(address, 0, sizeof(int*));
        total<<<10, 64>>>(sum, turn > 294 ? address : nullptr);
        cudaMemcpy(&result, sum, sizeof result, cudaMemcpyDeviceToHost);
        cudaMemcpy(&stored, address, sizeof stored, cudaMemcpyDeviceToHost);
        right += result == 12800 && stored == (turn > 294 ? sum : nullptr);
        cudaFree(sum);
      }
      printf("%d\n", right);
    }
    if (which == "system") {
      *data = 0;
      with_host<<<1, 8, 32>>>(data);
      __sync_val_compare_and_swap(data, *data, *data);
      cudaDeviceSynchronize();
      printf("%d\n", *data);
    }
    if (which == "too large") {
      cudaMalloc(&data, size_t{8} << 30);
      cudaMemset(data, 0, 4);
      collide<<<2, 1>>>(data, 2);
    }
    if (which == "endless") stand_still<<<1, 1>>>(reinterpret_cast<long*>(data), 0);
    if (which == "collide") collide<<<blocks, 64>>>(data, blocks);
  })";

void check_programs(const std::string& compiler) {
  require_compiler(compiler);
  const TemporaryFolder folder;
  folder.write("cases.cu", cases);
  const std::string program = folder / "cases";
  const Compiled compiled =
      compile_checked(program, {folder / "cases.cu"}, {{}, {}, ".", compiler});
  REQUIRE_MESSAGE(compiled.succeeded, compiled.messages);
  const auto run = [&](const std::string& which, double check_budget = 0) {
    Options options;
    options.step_budget = 0;
    options.check_budget = check_budget;
    const Results results = run_checked({{program, which}, {}, 120}, options);
    REQUIRE_MESSAGE(results.exit.status == 0, which, "\n", results.exit.err);
    return results;
  };

  const Results whole = run("mirror");
  CHECK(whole.exit.out == "constructed\n0 wrong, host 0\n");
  CHECK(whole.findings.empty());
  CHECK(whole.complete());

  const Results sampled = run("mirror", 0.01);
  CHECK(sampled.exit.out == whole.exit.out);
  CHECK(sampled.findings.empty());
  REQUIRE(sampled.unchecked.size() == 1);
  CHECK(sampled.unchecked[0].find("64 of its 20000 blocks (0.3%)") != std::string::npos);

  const Results first_and_last = run("collide", 0.01);
  REQUIRE(first_and_last.findings.size() == 1);
  CHECK(first_and_last.findings[0].text.find("block (19999,0,0)") != std::string::npos);
  CHECK(!first_and_last.complete());

  // A thousand launches would outrun this budget, if each were run.
  const Results repeats = run("repeats", 1);
  CHECK(repeats.exit.out == "constructed\n!!!!! 30300\n");
  CHECK(repeats.complete());

  // So would these. The one whose buffer was not cleared has to run, as do those that store its
  // address.
  const Results new_buffers = run("new buffers", 0.03);
  CHECK(new_buffers.exit.out == "constructed\n300\n");
  CHECK(new_buffers.unchecked.empty());
  REQUIRE(new_buffers.findings.size() == 1);
  CHECK(new_buffers.findings[0].kind == "uninitialised");

  const Results huge_blocks = run("huge blocks", 0.01);
  CHECK(huge_blocks.exit.out == "constructed\n4999999950000001 4999999950000001\n");
  REQUIRE(huge_blocks.unchecked.size() == 1);
  CHECK(huge_blocks.unchecked[0].find("toil was checked only in the start") == 0);

  const Results loop = run("loop", 0.01);
  CHECK(loop.exit.out == "constructed\n0 wrong\n");
  CHECK(loop.findings.empty());
  const Exit symbols = run_tool({"nm", "-D", program + ".so"});
  CHECK(symbols.out.find("in_thread_loop") != std::string::npos);

  CHECK(run("references").exit.out == "constructed\ndestroyed\n100\n");

  const Results with_host = run("system");
  CHECK(with_host.exit.out == "constructed\n8\n");
  CHECK(with_host.findings.empty());

  const Results too_large = run("too large");
  CHECK(too_large.findings.empty());
  REQUIRE(!too_large.complete());
  CHECK(too_large.unchecked[0].find("more memory than the emulated GPU's") != std::string::npos);

  const Results long_loops = run("long");
  CHECK(long_loops.exit.out == "constructed\n199999990000000 1.6e+07\n");
  CHECK(long_loops.findings.empty());

  if (compiler != "g++") return;  // clang shows the checker too little to prove it
  const Results endless = run("endless");
  REQUIRE(endless.findings.size() == 1);
  CHECK(endless.findings[0].kind == "endless-loop");
  CHECK(endless.findings[0].kernel == "stand_still");
}

}  // namespace

TEST_CASE("with g++, large launches are sampled, and long loops are told from endless ones") {
  check_programs("g++");
}

TEST_CASE("with clang, large launches are sampled, and long loops are not called endless") {
  check_programs("clang++");
}
