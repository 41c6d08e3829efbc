// The driver's functions for tensor maps, with its rules for what TMA can take.
#include "tools/emulator/ptx/tensor_map.hpp"

#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/runtime/gpu.hpp"

namespace pop_emulator::ptx {
namespace {

// In the order of CUtensorMapDataType.
constexpr const char* map_types[] = {"u8",  "u16", "u32",  "s32", "u64",  "s64", "f16",
                                     "f32", "f64", "bf16", "f32", "tf32", "tf32"};

// A driver says only "invalid argument".
CUresult turn_down(const std::string& why) {
  if (checker::present) give_warning(source_line(call_stack()), "no tensor map is made: " + why);
  return CUDA_ERROR_INVALID_VALUE;
}

size_t alignment_of(const TensorMap& map) {
  return map.interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : 16;
}

std::string flaw_in_dimension(const TensorMap& map, int d, uint32_t box, uint32_t step) {
  if (map.sizes[d] == 0 || map.sizes[d] > uint64_t{1} << 32) {
    return words("dimension ", d, " has size ", map.sizes[d], ", outside 1 to 2^32.");
  }
  if (d > 0 && (map.strides[d] % alignment_of(map) || map.strides[d] >> 40)) {
    return words("the stride of dimension ", d, " is ", map.strides[d],
                 ". It counts bytes, and must be a multiple of ", alignment_of(map),
                 " below 2^40.");
  }
  if (box == 0 || box > 256) return words("a side of the box is ", box, ", outside 1 to 256.");
  if (step == 0 || step > 8) return words("an element stride is ", step, ", outside 1 to 8.");
  return "";
}

std::string flaw_in_layout(const TensorMap& map) {
  if (reinterpret_cast<uintptr_t>(map.address) % alignment_of(map)) {
    return words("the tensor's address must be a multiple of ", alignment_of(map), ".");
  }
  if (map.fills_with_nan && !map.type().is_float()) return "only floats can be filled with NaN.";
  if (map.interleave != CU_TENSOR_MAP_INTERLEAVE_NONE) {
    if (map.rank < 3) return "an interleaved tensor has at least 3 dimensions.";
    const bool fits = alignment_of(map) == 16 || map.swizzle == CU_TENSOR_MAP_SWIZZLE_32B;
    return fits ? "" : "an interleave of 32 bytes needs the swizzle of 32 bytes.";
  }
  if (map.row_bytes() % 16) {
    return words("a row of the box has ", map.row_bytes(), " bytes, not a multiple of 16.");
  }
  if (map.swizzle && map.row_bytes() > map.span()) {
    return words("a row of the box has ", map.row_bytes(), " bytes, more than the swizzle's ",
                 map.span(), ".");
  }
  return "";
}

struct DriverError {
  CUresult code;
  const char *name, *text;
};

CUresult describe_error(CUresult code, const char* DriverError::*part, const char** answer) {
#define POP_ERROR(code, text) \
  { code, #code, text }
  static constexpr DriverError errors[] = {
      POP_ERROR(CUDA_SUCCESS, "no error"),
      POP_ERROR(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
      POP_ERROR(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
      POP_ERROR(CUDA_ERROR_NOT_INITIALIZED, "initialization error"),
      POP_ERROR(CUDA_ERROR_DEINITIALIZED, "driver shutting down"),
      POP_ERROR(CUDA_ERROR_INVALID_CONTEXT, "invalid device context"),
      POP_ERROR(CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"),
      POP_ERROR(CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"),
      POP_ERROR(CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"),
      POP_ERROR(CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
      POP_ERROR(CUDA_ERROR_ASSERT, "device-side assert triggered"),
      POP_ERROR(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned address"),
      POP_ERROR(CUDA_ERROR_LAUNCH_FAILED, "unspecified launch failure"),
      POP_ERROR(CUDA_ERROR_NOT_FOUND, "named symbol not found"),
      POP_ERROR(CUDA_ERROR_NOT_SUPPORTED, "operation not supported"),
      POP_ERROR(CUDA_ERROR_UNKNOWN, "unknown error")};
#undef POP_ERROR
  *answer = nullptr;
  for (const DriverError& error : errors) {
    if (error.code == code) *answer = error.*part;
  }
  return *answer ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

Type TensorMap::type() const { return type_named(map_types[data_type]); }

}  // namespace pop_emulator::ptx

CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank,
                                void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                const cuuint32_t* box, const cuuint32_t* steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  using namespace pop_emulator;
  using ptx::turn_down;
  const std::lock_guard lock(gpu().mutex);
  if (!result || !sizes || !box || !steps || (rank > 1 && !strides)) {
    return turn_down("an argument is null.");
  }
  if (reinterpret_cast<uintptr_t>(result) % 64) {
    return turn_down("a CUtensorMap's own address must be a multiple of 64.");
  }
  if (rank == 0 || rank > ptx::most_dimensions) return turn_down("a tensor has 1 to 5 dimensions.");
  if (unsigned(type) >= std::size(ptx::map_types) || unsigned(interleave) > 2 ||
      unsigned(swizzle) > 3 || unsigned(promotion) > 3 || unsigned(fill) > 1) {
    return turn_down("an argument is none of its enumeration's values.");
  }

  ptx::TensorMap map{};
  map.marked = map.mark;
  map.data_type = type;
  map.rank = rank;
  map.interleave = interleave;
  map.swizzle = swizzle;
  map.address = static_cast<char*>(address);
  map.fills_with_nan = fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE;
  for (int d = 0; d < map.rank; ++d) {
    map.sizes[d] = sizes[d];
    map.strides[d] = d == 0 ? map.type().bytes() : strides[d - 1];
    map.box[d] = box[d];
    map.steps[d] = d == 0 ? 1 : steps[d];
    const std::string flaw = ptx::flaw_in_dimension(map, d, box[d], steps[d]);
    if (!flaw.empty()) return turn_down(flaw);
  }
  if (const std::string flaw = ptx::flaw_in_layout(map); !flaw.empty()) return turn_down(flaw);
  *result = {};
  memcpy(result, &map, sizeof map);
  return CUDA_SUCCESS;
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* result, void* address) {
  using namespace pop_emulator;
  const std::lock_guard lock(gpu().mutex);
  ptx::TensorMap map{};
  if (result) memcpy(&map, result, sizeof map);
  if (map.marked != map.mark)
    return ptx::turn_down("cuTensorMapEncodeTiled did not make this one.");
  map.address = static_cast<char*>(address);
  if (const std::string flaw = ptx::flaw_in_layout(map); !flaw.empty()) return ptx::turn_down(flaw);
  memcpy(result, &map, sizeof map);
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) { return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS; }

CUresult cuGetErrorName(CUresult error, const char** name) {
  return pop_emulator::ptx::describe_error(error, &pop_emulator::ptx::DriverError::name, name);
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  return pop_emulator::ptx::describe_error(error, &pop_emulator::ptx::DriverError::text, text);
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long,
                                             cudaDriverEntryPointQueryResult* result) {
  struct Entry {
    std::string_view name;
    void* function;
    unsigned since;
  };
#define POP_ENTRY(name, since) \
  { #name, reinterpret_cast < void*>(&(name)), since }
  const Entry entries[] = {POP_ENTRY(cuTensorMapEncodeTiled, 12000),
                           POP_ENTRY(cuTensorMapReplaceAddress, 12000), POP_ENTRY(cuInit, 2000),
                           POP_ENTRY(cuGetErrorName, 6000), POP_ENTRY(cuGetErrorString, 6000)};
#undef POP_ENTRY
  return pop_emulator::api_call([&] {
    if (!name || !function) return cudaErrorInvalidValue;
    cudaDriverEntryPointQueryResult found = cudaDriverEntryPointSymbolNotFound;
    *function = nullptr;
    for (const Entry& entry : entries) {
      if (entry.name != name) continue;
      if (version >= entry.since) *function = entry.function;
      found = *function ? cudaDriverEntryPointSuccess : cudaDriverEntryPointVersionNotSufficent;
    }
    if (found == cudaDriverEntryPointSymbolNotFound) {
      fprintf(stderr, "note: the emulator's driver has no %s\n", name);
    }
    if (result) *result = found;
    return cudaSuccess;
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* result) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, result);
}
