// Muon's operations: what each asks of its arguments, and its versions.
#include "06_llama/muon/operations.hpp"
#include "common/flavour.hpp"

namespace pop {
namespace {

bool check_muon(Context&, const std::vector<MuonMatrix>& matrices, const MuonStep& step) {
  expect_shape("squared_norm", step.squared_norm, {1});
  expect(step.settings.bytes() == sizeof(UpdateSettings), "the settings have the wrong size");
  for (MuonMatrix matrix : matrices) {
    const Tensor& w = matrix.masters;
    for (const Tensor* x : tensors_in(matrix)) {
      expect_device("muon", *x, step.settings.device);
      expect(x->rank() == 2 && x->shape == w.shape && x->stride(0) == w.stride(0) &&
                 x->stride(1) == w.stride(1),
             "the views of a matrix should have one shape and the same strides");
    }
  }
  return !matrices.empty();
}

bool in_16_bits(const Context& context, const std::vector<MuonMatrix>&, const MuonStep&) {
  return is_16_bit(context.type());
}

template <class Code>
Versions<Code> plain_only(const char* name, Code* loop, Code* kernel) {
  return {name, {{"reference", Path::cpu_plain, loop}, {"plain", Path::gpu_plain, kernel}}};
}

}  // namespace

const Versions<Muon>& muon_versions() {
  static const Versions<Muon> versions{
      "muon",
      {{"reference", Path::cpu_plain, muon_one_by_one},
       {"plain", Path::gpu_plain, IF_GPU(muon_one_by_one)},
       {"1 batched", Path::gpu_fast, IF_CUDA(fast::muon_batched)},
       {"2 tensor cores", Path::gpu_fast, IF_CUDA(fast::muon_tensor_cores), in_16_bits}},
      check_muon};
  return versions;
}

void muon(Context& context, const std::vector<MuonMatrix>& matrices, const MuonStep& step) {
  muon_versions().run(context, matrices, step);
}

void nesterov(Context& context, Tensor direction, const MuonMatrix& matrix, const MuonStep& step) {
  static const auto versions = plain_only("nesterov", cpu::nesterov, IF_GPU(gpu::nesterov));
  expect_shape("direction", direction, matrix.masters.shape);
  versions.run(context, direction, matrix, step);
}

void normalise(Context& context, Tensor x, Tensor squared_norm) {
  static const auto versions = plain_only("normalise", cpu::normalise, IF_GPU(gpu::normalise));
  expect_shape("squared_norm", squared_norm, {1});
  versions.run(context, x.flat(), squared_norm);
}

void blend(Context& context, Tensor x, Tensor other, Shares shares) {
  static const auto versions = plain_only("blend", cpu::blend, IF_GPU(gpu::blend));
  expect_shape("x", x, {x.size(0), x.size(0)});
  expect_shape("other", other, x.shape);
  versions.run(context, x, other, shares);
}

void descend(Context& context, const MuonMatrix& matrix, Tensor direction, const MuonStep& step) {
  static const auto versions = plain_only("descend", cpu::descend, IF_GPU(gpu::descend));
  expect_shape("direction", direction, matrix.masters.shape);
  versions.run(context, matrix, direction, step);
}

}  // namespace pop
