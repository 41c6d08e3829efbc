// The library's first guess at a kernel is not always its fastest, so we time the others too. But
// timings vary, and kernels that add in different orders round differently: a choice by the clock
// alone would make one seed give different runs. So only those may compete that give exactly the
// first guess's bits on random numbers. So the results are the same whichever wins.
#include <algorithm>
#include <cmath>

#include "02_lstm_cell/fast/cublaslt_plan.cuh"
#include "02_lstm_cell/versions.hpp"
#include "common/gpu/cuda.cuh"
#include "common/random.hpp"
#include "common/support/allocated.hpp"

namespace pop::fast::cublaslt {
namespace {

constexpr double fewest_flops = 4e9;  // for a smaller matmul, tuning costs more than it saves
constexpr int rounds = 3, blocks = 1024, threads = 256;

// Random bits but for a few in the exponents. Read as any type of float, all lie between -2 and 2.
__global__ void randomise_kernel(uint32_t* words, int64_t count, Random random) {
  for (int64_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) {
    words[i] = (random.bits(i) & 0x81bf81bf) | 0x3e003e00;
  }
}

// Adds up a hash of every word and its position. Sums of integers are the same in any order.
__global__ void digest_kernel(unsigned long long* digest, const uint32_t* words, int64_t count) {
  unsigned long long sum = 0;
  for (int64_t i = blockIdx.x * threads + threadIdx.x; i < count; i += blocks * threads) {
    sum += Random(words[i]).bits(i);
  }
  atomicAdd(digest, sum);
}

// The words of memory that a view reaches over, with room to start as far off alignment as it does.
int64_t words_spanned(const Tensor& view) {
  if (!view) return 0;
  int64_t last = 0;
  for (int d = 0; d < view.rank(); ++d) last += (view.size(d) - 1) * view.stride(d);
  return last * size_of(view.type) / 4 + 6;
}

// A view like the model's but on memory of its own, since the model's numbers may be all zeros,
// and must not be overwritten.
struct StandIn {
  StandIn(const Context& context, const Tensor& like)
      : memory(context, "timing cuBLASLt's kernels", {words_spanned(like)}, Type::i32), view(like) {
    if (like) view.data = memory.as<char>() + alignment(like) % 16;
  }

  void randomise(uint64_t seed) const {
    randomise_kernel<<<blocks, threads>>>(memory.as<uint32_t>(), memory.count(), Random(seed));
    CUDA_CHECK_LAUNCH();
  }

  void add_digest(Tensor digest) const {
    digest_kernel<<<blocks, threads>>>(digest.as<unsigned long long>(), memory.as<uint32_t>(),
                                       memory.count());
    CUDA_CHECK_LAUNCH();
  }

  Buffer memory;
  Tensor view;
};

bool worth_tuning(Context& context, const Plan& plan, const Gemm& gemm) {
  if (plan.candidates.size() < 2 || 2.0 * gemm.out.count() * gemm.a.size(1) < fewest_flops) {
    return false;
  }
  // Two fp8 kernels can agree on the sample, and still differ on other numbers and scales.
  if (gemm.a.type == Type::byte && !context.settings().nondeterministic) return false;
  cudaStreamCaptureStatus capture;  // while a graph is being recorded, nothing runs
  CUDA_CHECK(cudaStreamIsCapturing(cudaStreamPerThread, &capture));
  int64_t words = 0;
  for (const Tensor& view : {gemm.out, gemm.a, gemm.b, gemm.plus}) {
    words += words_spanned(view);
  }
  const int64_t allowed = context.memory_limit - gpu_bytes_allocated();
  return capture == cudaStreamCaptureStatusNone &&
         4 * words < std::min(context.free_bytes() / 2, allowed);
}

// The library may suggest a kernel and then refuse to run it. Unless that is its first guess, we
// drop it and go on. If the GPU itself has failed, the next call says so.
bool refuses(Plan& plan, const Gemm& gemm, const cublasLtMatmulAlgo_t& kernel) {
  try {
    plan.run(gemm, kernel);
    return false;
  } catch (const std::runtime_error&) {
    cudaGetLastError();
    return true;
  }
}

}  // namespace

void tune(Context& context, Plan& plan, const Gemm& gemm) {
  if (!worth_tuning(context, plan, gemm)) return;
  const bool in_place = gemm.plus.data == gemm.out.data;
  const StandIn out(context, gemm.out), a(context, gemm.a), b(context, gemm.b);
  const StandIn plus(context, in_place ? Tensor{} : gemm.plus), bias(context, gemm.bias);
  const Buffer one = upload(context, std::vector<float>{1}, {1});  // a tiny scale would hide a · b
  Gemm trial{out.view, a.view, b.view, in_place ? out.view : plus.view, bias.view};
  trial.a_fp8 = {gemm.a_fp8.format, one.floats()};
  trial.b_fp8 = {gemm.b_fp8.format, one.floats()};
  uint64_t seed = 0;
  for (const StandIn* input : {&a, &b, &plus, &bias}) input->randomise(++seed);

  const Buffer digest(context, "a digest", {2}, Type::i32);
  const auto digest_of = [&](const cublasLtMatmulAlgo_t& kernel) {
    out.randomise(0);
    plan.run(trial, kernel);
    zero(digest);
    out.add_digest(digest);
    return download_ints(digest);
  };
  std::vector<cublasLtMatmulAlgo_t>& kernels = plan.candidates;
  const auto drop_rivals_if = [&](const auto& unfit) {
    kernels.erase(std::remove_if(kernels.begin() + 1, kernels.end(), unfit), kernels.end());
  };
  out.randomise(0);
  drop_rivals_if([&](const auto& kernel) { return refuses(plan, trial, kernel); });
  if (!context.settings().nondeterministic) {
    const std::vector<int> wanted = digest_of(kernels.front());
    drop_rivals_if([&](const auto& kernel) { return digest_of(kernel) != wanted; });
  }

  // They take turns, so that a GPU which slows down as it warms up favours none.
  std::vector<double> times(kernels.size(), INFINITY);
  for (int round = 0; round < rounds && kernels.size() > 1; ++round) {
    for (size_t i = 0; i < kernels.size(); ++i) {
      plan.run(trial, kernels[i]);  // keeps the GPU busy while the host asks for the timed run
      const runtime::Event start = runtime::record_event();
      plan.run(trial, kernels[i]);
      times[i] = std::min(times[i], runtime::milliseconds_between(start, runtime::record_event()));
    }
  }
  std::swap(kernels.front(), kernels[std::min_element(times.begin(), times.end()) - times.begin()]);
}

}  // namespace pop::fast::cublaslt
