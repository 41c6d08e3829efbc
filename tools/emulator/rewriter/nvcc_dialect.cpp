// The macros and pragmas that only nvcc has.
#include "tools/emulator/rewriter/rules.hpp"

namespace pop_emulator {
namespace {

struct Macro {
  std::string_view name, ours;  // language.h defines the latter
};

// Defining them under their own names would mislead the system's headers.
constexpr Macro macros[] = {
    {"__CUDACC__", "POP_EMULATED"},
    {"__NVCC__", "POP_EMULATED"},
    {"__CUDACC_EXTENDED_LAMBDA__", "POP_EMULATED"},
    {"__CUDACC_RDC__", "POP_EMULATED"},
    {"__CUDACC_VER_MAJOR__", "POP_NVCC_MAJOR"},
    {"__CUDACC_VER_MINOR__", "POP_NVCC_MINOR"},
    {"__CUDACC_VER_BUILD__", "POP_NVCC_BUILD"},
    {"__CUDA_ARCH__", "POP_CUDA_ARCH"},
    {"__CUDA_ARCH_LIST__", "POP_ARCH"},
    {"__CUDA_ARCH_FEAT_SM90_ALL", "POP_CUDA_ARCH_90A"},
};

}  // namespace

void rewrite_nvcc_dialect(Source& source, int i) {
  for (const Macro& macro : macros) {
    if (source[i].is(macro.name)) source.replace(i, std::string(macro.ours));
  }
  // clang has this pragma too, and refuses forms that nvcc takes. No compiler knows the new name.
  if (source[i].is("unroll") && source[i - 1].is("pragma")) source.replace(i, "pop_unroll");
}

}  // namespace pop_emulator
