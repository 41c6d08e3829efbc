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
    {"CUBLASLT_ORDER_COL32", "cuBLASLt's tiled orders"},
    {"CUBLASLT_ORDER_COL4", "cuBLASLt's tiled orders"},
    {"cublasLtMatrixTransform", "cublasLtMatrixTransform"},
    {"curandStateSobol", "quasi-random numbers"},
    {"curandStateScrambledSobol", "quasi-random numbers"},
    {"CURAND_RNG_QUASI", "quasi-random numbers"},
    {"cuTensorMapEncodeIm2col", "TMA's im2col mode"},
};

// Each line has the beginnings of several names.
constexpr Feature calls[] = {
    {"cudaMipmapped cudaMallocMipmapped cudaResourceTypeMipmapped tex1DLod tex2DLod tex3DLod "
     "tex1DGrad tex2DGrad tex3DGrad",
     "mipmaps"},
    {"cudaResourceViewDesc", "views of textures"},
    {"cudaBindTexture cudaBindSurface", "texture references, and nor does CUDA since 12"},
    {"cudaLogs cudaDeviceRegisterAsync cudaDeviceFlushGPUDirect cudaArrayGetPlane "
     "cudaArrayGetSparse cudaArrayGetMemory cudaGraphAddExternal cudaFuncGetName "
     "cudaFuncGetParamInfo cudaMemRangeGetAttributes cudaMemGetMemPool cudaMemSetMemPool "
     "cudaMemGetDefaultMemPool cudaGraphKernelNodeCopy",
     "this call of the runtime"},
    {"cudaDeviceGetHostAtomic cudaDeviceGetP2PAtomic cudaDeviceGetNvSci cudaDeviceGetTexture1D "
     "cudaGetExportTable cudaKernelSetAttribute",
     "this call of the runtime"},
    {"cudaGraphMemcpyNodeSetParamsTo cudaGraphMemcpyNodeSetParamsFrom "
     "cudaGraphExecMemcpyNodeSetParamsTo cudaGraphExecMemcpyNodeSetParamsFrom",
     "changing a node by a symbol: pass its address to the call that ends in 1D"},
    {"cudaGraphics", "graphics interoperation"},
    {"cudaExternal cudaImportExternal", "memory and semaphores of other APIs"},
    {"cudaIpc cudaMemPoolExport cudaMemPoolImport", "sharing between processes"},
    {"cudaMemcpy3DPeer cudaLaunchCooperativeKernelMulti", "several GPUs"},
    {"cudaMemcpyBatch cudaMemcpy3DBatch cudaMemPrefetchBatch cudaMemDiscard", "batches of copies"},
    {"cudaUserObject cudaGraphRetainUser cudaGraphReleaseUser", "the user objects of graphs"},
    {"cudaGraphInstantiateFlagDevice cudaGetCurrentGraphExec cudaLaunchAttributeDeviceUpd",
     "launching or changing a graph from a kernel"},
    {"cudaLaunchDevice cudaGetParameterBuffer", "cudaLaunchDevice: launch with <<<...>>>"},
    {"cudaLibrary cudaGetKernel cudaGetFuncBySymbol CUmodule CUfunction cuModule cuLibrary cuLink "
     "cuLaunch",
     "the driver's modules, and launches through them"},
    {"cuMemAddressReserve cuMemCreate cuMemGetAllocation", "the driver's virtual memory"},
    {"cuGraph cuArray cuTexObject cuGreenCtx cuEvent cuFuncGet cuFuncSet cuOccupancy cuPointerGet "
     "cuMemPool cuMemHost cuStreamWait cuStreamWrite",
     "this part of the driver API"},
};

// Programs have variables such as cuArray, so the driver's names count only in a call.
std::string_view look_up_call(std::string_view word, bool is_called) {
  const bool may_be = word.substr(0, 4) == "cuda" || word.substr(0, 2) == "CU" ||
                      (is_called && (word.substr(0, 2) == "cu" || word.substr(0, 3) == "tex"));
  if (!may_be) return {};
  for (const Feature& feature : calls) {
    for (size_t length = 6; length <= word.size(); ++length) {
      if (Token{Token::word, word.substr(0, length), false}.is_one_of(feature.prefix)) {
        return feature.name;
      }
    }
  }
  return {};
}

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
  } else if (const std::string_view call = look_up_call(source[i].text, source[i + 1].is("("));
             !call.empty()) {
    refuse(source, i, call);
  }
}

}  // namespace pop_emulator
