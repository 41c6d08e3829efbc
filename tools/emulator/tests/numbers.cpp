// What the checker makes of 16-bit floats. tests/recorded.cpp holds their values to a GPU's.
#include "common/support/testing/testing.hpp"

using namespace pop::testing;

namespace {

const std::string halves = R"(#include <cuda_fp16.h>
__device__ half twice(half x) { return x + x; }
__device__ half2 after(int n, half2 x) { return n > 0 ? after(n - 1, x) : x; }
__global__ void fill(half* out) { out[threadIdx.x] = twice(half(2000 * threadIdx.x)); }
__global__ void shrink(half2* pairs) {
  const half2 pair = pairs[threadIdx.x];
  atomicAdd(pairs + threadIdx.x, after(2, pair) / half2(0, 1) * half2(1, -0.5f));
}
__global__ void shift(half* out, const half* in) {
  out[threadIdx.x] = twice(in[threadIdx.x + 1]);
}
__global__ void total(half* sum) { atomicAdd(sum, half(1)); }
int main(int count, char**) {
  half *a, *b, on_the_host = 1e9f;
  cudaMalloc(&a, 32 * sizeof(half));
  cudaMalloc(&b, 32 * sizeof(half));
  for (int turn = 0; turn < 2; ++turn) fill<<<1, 32>>>(a);
  shrink<<<1, 16>>>(reinterpret_cast<half2*>(a));
  if (count > 1) total<<<1, 32>>>(b);
  if (count > 1) shift<<<1, 32>>>(b, a);
  return !__hisinf(on_the_host);
}
)";

Finished emulate_halves(std::vector<std::string> flags) {
  const TemporaryFolder folder;
  folder.write("halves.cu", halves);
  flags.insert(flags.begin(), {"halves.cu", "--json"});
  return run_program("pop-emulate", flags, folder.path());
}

}  // namespace

TEST_CASE("a half that overflows in a kernel gets one warning, and the verdict stays complete") {
  const Finished run = emulate_halves({"--counts"});
  INFO(run.err);
  CHECK(run.status == 0);
  CHECK(run.number("complete") == 1);
  CHECK(run.err.find("warning: halves.cu:2: 67968 is too large for a half") != run.err.npos);
  REQUIRE(run.number("warnings") == 1);
  CHECK(run.text("warnings/0/file") == "halves.cu");
  CHECK(run.number("warnings/0/line") == 2);
  CHECK(run.number("counts/1/atomics") == 16);
}

TEST_CASE("a half is checked in an atomic, and on its way to a function by value") {
  const Finished run = emulate_halves({"--", "shift"});
  INFO(run.err);
  REQUIRE(run.number("findings") == 2);
  CHECK(run.text("findings/0/kind") == "uninitialised");
  CHECK(run.number("findings/0/line") == 12);
  CHECK(run.text("findings/1/kind") == "out-of-bounds");
  CHECK(run.number("findings/1/line") == 10);
}
