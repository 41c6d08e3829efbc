// The handles of cuBLAS, cuBLASLt and cublasXt, their settings, and cuBLAS's copies.
#include <cublasLt.h>
#include <cublasXt.h>

#include "tools/emulator/libraries/blas.hpp"
#include "tools/emulator/libraries/handles.hpp"

namespace pop_emulator::libraries {
namespace {

Handles<cublasContext>& contexts() {
  static auto& all = *new Handles<cublasContext>("cublasCreate");
  return all;
}

template <class Handle>
cublasStatus_t create_context(const char* call, Handle* handle, bool is_xt = false) {
  return status_of(library_call(call, [&] {
    expect_on_host("the handle", handle);
    cublasContext* const context = contexts().create({});
    context->is_xt = is_xt;
    *handle = reinterpret_cast<Handle>(context);
  }));
}

cublasStatus_t destroy_context(const char* call, void* handle) {
  return status_of(library_call(call, [&] { contexts().destroy(handle); }));
}

cublasStatus_t with_context(const char* call, void* handle,
                            const std::function<void(cublasContext&)>& body) {
  return status_of(library_call(call, [&] { body(context_of(handle)); }));
}

template <class Value>
cublasStatus_t get_setting(const char* call, void* handle, Value cublasContext::*setting,
                           Value* value) {
  return with_context(call, handle, [&](const cublasContext& context) {
    expect_on_host("the result", value);
    *value = context.*setting;
  });
}

void expect_mode(int mode, int last) {
  if (mode < 0 || mode > last) invalid(words("is given ", mode), "There is no such mode.");
}

struct BlasCopy {
  const char* call;
  cudaMemcpyKind kind;
  std::optional<cudaStream_t> stream = {};
};

// A vector is a matrix of one row.
cublasStatus_t copy_matrix(const BlasCopy& copy, int rows, int columns, int size, const void* from,
                           int from_ld, void* to, int to_ld) {
  cudaError_t error = cudaSuccess;
  const Outcome outcome = library_call(copy.call, [&] {
    expect_count("a size", std::min(rows, columns));
    if (std::min({size, from_ld, to_ld}) <= 0) {
      invalid("is given an element size or a step that is not positive",
              "Pass sizeof of one element, and steps that count elements.");
    }
    if (rows == 0 || columns == 0) return;
    expect_leading_dimension("a matrix", std::min(from_ld, to_ld), columns > 1 ? rows : 1);
    const size_t unit = size;
    size_t bytes = rows * unit, pieces = columns;
    size_t from_pitch = from_ld * unit, to_pitch = to_ld * unit;
    if (columns == 1 || (from_ld == rows && to_ld == rows)) {
      from_pitch = to_pitch = bytes *= std::exchange(pieces, 1);
    }
    error = copy.stream ? cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, bytes, pieces,
                                            copy.kind, *copy.stream)
                        : cudaMemcpy2D(to, to_pitch, from, from_pitch, bytes, pieces, copy.kind);
  });
  return error ? CUBLAS_STATUS_MAPPING_ERROR : status_of(outcome);
}

struct StatusText {
  cublasStatus_t status;
  const char *name, *meaning;
};

StatusText text_of(cublasStatus_t status) {
#define POP_STATUS(name, meaning) \
  { CUBLAS_STATUS_##name, "CUBLAS_STATUS_" #name, meaning }
  static constexpr StatusText texts[] = {
      POP_STATUS(SUCCESS, "success"),
      POP_STATUS(NOT_INITIALIZED, "the handle was not created"),
      POP_STATUS(ALLOC_FAILED, "there is not enough memory"),
      POP_STATUS(INVALID_VALUE, "an argument is invalid"),
      POP_STATUS(ARCH_MISMATCH, "this GPU lacks what the call needs"),
      POP_STATUS(MAPPING_ERROR, "a copy to or from the GPU failed"),
      POP_STATUS(EXECUTION_FAILED, "the work failed on the GPU"),
      POP_STATUS(INTERNAL_ERROR, "the library failed"),
      POP_STATUS(NOT_SUPPORTED, "the library has no kernel for these arguments"),
      POP_STATUS(LICENSE_ERROR, "a licence is missing"),
  };
#undef POP_STATUS
  for (const StatusText& text : texts) {
    if (text.status == status) return text;
  }
  return {status, "unknown status", "unknown status"};
}

}  // namespace

cublasContext& context_of(const void* handle) { return contexts().find(handle); }

}  // namespace pop_emulator::libraries

namespace libraries = pop_emulator::libraries;

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return libraries::create_context(__func__, handle);
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) {
  return libraries::create_context(__func__, handle);
}

cublasStatus_t cublasXtCreate(cublasXtHandle_t* handle) {
  return libraries::create_context(__func__, handle, true);
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  const cublasStatus_t status = libraries::destroy_context(__func__, handle);
  if (status == CUBLAS_STATUS_SUCCESS) cudaDeviceSynchronize();  // as its manual says
  return status;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  return libraries::destroy_context(__func__, handle);
}

cublasStatus_t cublasXtDestroy(cublasXtHandle_t handle) {
  return libraries::destroy_context(__func__, handle);
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return libraries::with_context(__func__, handle, [&](auto& context) { context.stream = stream; });
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
  return libraries::with_context(__func__, handle, [&](cublasContext& context) {
    libraries::expect_mode(mode, CUBLAS_POINTER_MODE_DEVICE);
    context.pointer_mode = mode;
  });
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return libraries::with_context(__func__, handle, [&](cublasContext& context) {
    libraries::expect_mode(mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION,
                           CUBLAS_TF32_TENSOR_OP_MATH);
    context.math_mode = mode;
  });
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
  return libraries::with_context(__func__, handle, [&](cublasContext& context) {
    libraries::expect_mode(mode, CUBLAS_ATOMICS_ALLOWED);
    context.atomics_mode = mode;
  });
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
  return libraries::get_setting(__func__, handle, &cublasContext::stream, stream);
}

cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode) {
  return libraries::get_setting(__func__, handle, &cublasContext::pointer_mode, mode);
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  return libraries::get_setting(__func__, handle, &cublasContext::math_mode, mode);
}

cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode) {
  return libraries::get_setting(__func__, handle, &cublasContext::atomics_mode, mode);
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t) {
  return libraries::with_context(__func__, handle, [&](cublasContext&) {
    if (reinterpret_cast<uintptr_t>(workspace) % 256 == 0) return;
    libraries::invalid("is given a misaligned workspace", "Its address must be a multiple of 256.");
  });
}

cublasStatus_t cublasGetVersion(cublasHandle_t, int* version) {
  if (!version) return CUBLAS_STATUS_INVALID_VALUE;
  *version = CUBLAS_VERSION;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetProperty(libraryPropertyType property, int* value) {
  constexpr int parts[] = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
  if (!value || property > PATCH_LEVEL) return CUBLAS_STATUS_INVALID_VALUE;
  *value = parts[property];
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasGetStatusName(cublasStatus_t status) { return libraries::text_of(status).name; }
const char* cublasGetStatusString(cublasStatus_t status) {
  return libraries::text_of(status).meaning;
}

cublasStatus_t cublasXtDeviceSelect(cublasXtHandle_t handle, int count, int devices[]) {
  return libraries::with_context(__func__, handle, [&](cublasContext&) {
    if (count == 1 && devices && devices[0] == 0) return;
    libraries::invalid("selects other GPUs than number 0", "The emulator has only that one.");
  });
}

cublasStatus_t cublasXtSetBlockDim(cublasXtHandle_t handle, int size) {
  return libraries::with_context(
      __func__, handle, [&](cublasContext&) { libraries::expect_count("blockDim", size); });
}

cublasStatus_t cublasXtSetPinningMemMode(cublasXtHandle_t handle, cublasXtPinnedMemMode_t mode) {
  return libraries::with_context(__func__, handle, [&](cublasContext&) {
    libraries::expect_mode(mode, CUBLASXT_PINNING_ENABLED);
  });
}

#define POP_BLAS_COPIES(Verb, kind)                                                               \
  cublasStatus_t cublas##Verb##Vector(int n, int size, const void* x, int incx, void* y,          \
                                      int incy) {                                                 \
    return libraries::copy_matrix({__func__, kind}, 1, n, size, x, incx, y, incy);                \
  }                                                                                               \
  cublasStatus_t cublas##Verb##VectorAsync(int n, int size, const void* x, int incx, void* y,     \
                                           int incy, cudaStream_t stream) {                       \
    return libraries::copy_matrix({__func__, kind, stream}, 1, n, size, x, incx, y, incy);        \
  }                                                                                               \
  cublasStatus_t cublas##Verb##Matrix(int rows, int columns, int size, const void* A, int lda,    \
                                      void* B, int ldb) {                                         \
    return libraries::copy_matrix({__func__, kind}, rows, columns, size, A, lda, B, ldb);         \
  }                                                                                               \
  cublasStatus_t cublas##Verb##MatrixAsync(int rows, int columns, int size, const void* A,        \
                                           int lda, void* B, int ldb, cudaStream_t stream) {      \
    return libraries::copy_matrix({__func__, kind, stream}, rows, columns, size, A, lda, B, ldb); \
  }
POP_BLAS_COPIES(Set, cudaMemcpyHostToDevice)
POP_BLAS_COPIES(Get, cudaMemcpyDeviceToHost)
#undef POP_BLAS_COPIES
