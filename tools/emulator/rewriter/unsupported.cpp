// What the emulator leaves out is refused by name, before the compiler can say something obscure.
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

struct Feature {
  std::string_view prefix, name;
};

constexpr Feature headers[] = {
    {"cooperative_groups/", "this header of cooperative groups"},
    {"cub/", "this header of CUB"},
    {"thrust/async/", "Thrust's asynchronous algorithms"},
    {"thrust/future.h", "Thrust's asynchronous algorithms"},
    {"thrust/system/cuda/", "this header of Thrust's CUDA system"},
    {"cuda/", "this header of libcu++"},
    {"cuda_fp4", "floats of fewer than 8 bits"},
    {"cuda_fp6", "floats of fewer than 8 bits"},
    {"cuda_gl", "graphics interoperation"},
    {"cublas.h", "cuBLAS's legacy API: include cublas_v2.h"},
    {"cublasdx", "cuBLASDx"},
    {"cudnn", "cuDNN"},
    {"cufftXt", "cuFFT on several GPUs, and its callbacks"},
    {"cufftw", "cuFFT's interface for FFTW"},
    {"cufftdx", "cuFFTDx"},
    {"curand_mtgp32", "the Mersenne Twister in kernels"},
    {"cusolver", "cuSOLVER"},
    {"cusparseLt", "cuSPARSELt"},
    {"cutlass/", "CUTLASS"},
    {"nccl", "NCCL"},
    {"nvrtc", "NVRTC"},
    {"nvml", "NVML"},
    {"nvtx3/nvToolsExtCuda.h", "the driver API"},
};

constexpr Feature words[] = {
    {"__nv_fp8_e8m0", "e8m0, the 8-bit scale of Blackwell GPUs"},
    {"cudaTextureObject_t", "textures"},
    {"cudaSurfaceObject_t", "surfaces"},
    {"cudaArray_t", "textures"},
    {"__reduce_", "the warp reductions of sm_80"},
    {"CUBLASLT_ORDER_COL32", "cuBLASLt's tiled orders"},
    {"CUBLASLT_ORDER_COL4", "cuBLASLt's tiled orders"},
    {"cublasLtMatrixTransform", "cublasLtMatrixTransform"},
    {"curandStateSobol", "quasi-random numbers"},
    {"curandStateScrambledSobol", "quasi-random numbers"},
    {"CURAND_RNG_QUASI", "quasi-random numbers"},
    {"cuCtx", "the driver API, but for tensor maps"},
    {"cuDeviceGet", "the driver API, but for tensor maps"},
    {"cuLaunchKernel", "the driver API, but for tensor maps"},
    {"cuMemAlloc", "the driver API, but for tensor maps"},
    {"cuMemCreate", "the driver API, but for tensor maps"},
    {"cuModule", "the driver API, but for tensor maps"},
    {"cuTensorMapEncodeIm2col", "TMA's im2col mode"},
};

template <size_t Size>
std::string_view look_up(const Feature (&features)[Size], std::string_view text) {
  for (const Feature& feature : features) {
    if (text.substr(0, feature.prefix.size()) == feature.prefix) return feature.name;
  }
  return {};
}

}  // namespace

std::string refusal(std::string_view feature) {
  return string_literal(refusal_prefix + std::string(feature));
}

std::string pragma(const std::string& text) { return "_Pragma(" + string_literal(text) + ") "; }

void refuse(Source& source, int i, std::string_view feature) {
  source.insert_before(i, pragma("GCC error " + refusal(feature)));
}

std::string_view unsupported_header(std::string_view name) { return look_up(headers, name); }

void refuse_unsupported(Source& source, int i) {
  if (source[i].kind != Token::word) return;
  if (source[i].is_one_of("__shfl __shfl_up __shfl_down __shfl_xor __ballot __any __all")) {
    refuse(source, i, "warp functions without _sync, and nor does any GPU since 2017");
  } else if (const std::string_view feature = look_up(words, source[i].text); !feature.empty()) {
    refuse(source, i, feature);
  }
}

}  // namespace pop_emulator
