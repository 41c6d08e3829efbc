// cuSPARSE: y = alpha * op(A) · x + beta * y, for A in compressed sparse rows.
#include <cusparse.h>

#include <vector>

#include "tools/emulator/libraries/handles.hpp"
#include "tools/emulator/libraries/multiply.hpp"

struct cusparseContext {
  cudaStream_t stream = nullptr;
  bool scalars_on_device = false;
};

struct cusparseSpMatDescr {
  int64_t rows, columns, base;
  pop_emulator::libraries::Matrix offsets, indices, values;
};

struct cusparseDnVecDescr {
  pop_emulator::libraries::Matrix values;
};

namespace pop_emulator::libraries {
namespace {

struct SparseObjects {
  Handles<cusparseContext> contexts{"cusparseCreate"};
  Handles<cusparseSpMatDescr> matrices{"cusparseCreateCsr"};
  Handles<cusparseDnVecDescr> vectors{"cusparseCreateDnVec"};
};

cusparseStatus_t sparse_call(const char* call, const std::function<void(SparseObjects&)>& body) {
  static auto& objects = *new SparseObjects;
  switch (library_call(call, [&] { body(objects); })) {
    case Outcome::done: return CUSPARSE_STATUS_SUCCESS;
    case Outcome::no_handle:
    case Outcome::invalid: return CUSPARSE_STATUS_INVALID_VALUE;
    case Outcome::unsupported: return CUSPARSE_STATUS_NOT_SUPPORTED;
    default: return CUSPARSE_STATUS_EXECUTION_FAILED;
  }
}

// One of the offsets or indices, from 0.
int64_t sparse_index(const cusparseSpMatDescr& a, const Matrix& list, int64_t i, int64_t last) {
  const auto index = static_cast<int64_t>(list(i).real);
  if (index >= a.base && index <= a.base + last) return index - a.base;
  throw Refusal{Outcome::failed, words("finds ", index, " in ", list.name, "[", i, "]"),
                words("It must be from ", a.base, " to ", a.base + last,
                      ". Are the index base, the index types and the sizes right?"),
                Fault::out_of_bounds, "out-of-bounds access by a library"};
}

std::vector<Number> sparse_sums(const cusparseSpMatDescr& a, cusparseOperation_t operation,
                                const Matrix& x) {
  const bool transposed = operation != CUSPARSE_OPERATION_NON_TRANSPOSE;
  Matrix values = a.values;
  values.conjugated = operation == CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE;
  std::vector<Number> sums(transposed ? a.columns : a.rows);
  for (int64_t row = 0; row < a.rows; ++row) {
    const int64_t end = sparse_index(a, a.offsets, row + 1, values.rows);
    for (int64_t at = sparse_index(a, a.offsets, row, values.rows); at < end; ++at) {
      const int64_t column = sparse_index(a, a.indices, at, a.columns - 1);
      Number& sum = sums[transposed ? column : row];
      sum = sum + values(at) * x(transposed ? row : column);
    }
  }
  return sums;
}

}  // namespace
}  // namespace pop_emulator::libraries

namespace libraries = pop_emulator::libraries;

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
  return libraries::sparse_call(__func__, [&](auto& all) {
    libraries::expect_on_host("the handle", handle);
    *handle = all.contexts.create({});
  });
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
  return libraries::sparse_call(__func__, [&](auto& all) { all.contexts.destroy(handle); });
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  return libraries::sparse_call(__func__,
                                [&](auto& all) { all.contexts.find(handle).stream = stream; });
}

cusparseStatus_t cusparseSetPointerMode(cusparseHandle_t handle, cusparsePointerMode_t mode) {
  return libraries::sparse_call(__func__, [&](auto& all) {
    all.contexts.find(handle).scalars_on_device = mode == CUSPARSE_POINTER_MODE_DEVICE;
  });
}

const char* cusparseGetErrorString(cusparseStatus_t status) {
  switch (status) {
    case CUSPARSE_STATUS_SUCCESS: return "success";
    case CUSPARSE_STATUS_INVALID_VALUE: return "an argument is invalid";
    case CUSPARSE_STATUS_NOT_SUPPORTED: return "the library has no kernel for these arguments";
    default: return "the call failed";
  }
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t* matrix, int64_t rows, int64_t columns,
                                   int64_t nonzeros, void* row_offsets, void* column_indices,
                                   void* values, cusparseIndexType_t offset_type,
                                   cusparseIndexType_t index_type, cusparseIndexBase_t base,
                                   cudaDataType type) {
  using namespace libraries;
  const auto integers = [](cusparseIndexType_t given) {
    return given == CUSPARSE_INDEX_64I ? CUDA_R_64I : CUDA_R_32I;
  };
  return sparse_call(__func__, [&](SparseObjects& all) {
    expect_on_host("the descriptor", matrix);
    expect_count("a size", std::min({rows, columns, nonzeros}));
    *matrix = all.matrices.create(
        {rows, columns, base, array("csrRowOffsets", row_offsets, integers(offset_type), rows + 1),
         array("csrColInd", column_indices, integers(index_type), nonzeros),
         array("csrValues", values, type, nonzeros)});
  });
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t matrix) {
  return libraries::sparse_call(__func__, [&](auto& all) { all.matrices.destroy(matrix); });
}

cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t* vector, int64_t size, void* values,
                                     cudaDataType type) {
  return libraries::sparse_call(__func__, [&](auto& all) {
    libraries::expect_on_host("the descriptor", vector);
    libraries::expect_count("a size", size);
    *vector = all.vectors.create({libraries::array("a vector", values, type, size)});
  });
}

cusparseStatus_t cusparseDnVecSetValues(cusparseDnVecDescr_t vector, void* values) {
  return libraries::sparse_call(__func__,
                                [&](auto& all) { all.vectors.find(vector).values.data = values; });
}

cusparseStatus_t cusparseDestroyDnVec(cusparseConstDnVecDescr_t vector) {
  return libraries::sparse_call(__func__, [&](auto& all) { all.vectors.destroy(vector); });
}

cusparseStatus_t cusparseSpMV_bufferSize(cusparseHandle_t handle, cusparseOperation_t, const void*,
                                         cusparseConstSpMatDescr_t, cusparseConstDnVecDescr_t,
                                         const void*, cusparseDnVecDescr_t, cudaDataType,
                                         cusparseSpMVAlg_t, size_t* bytes) {
  return libraries::sparse_call(__func__, [&](auto& all) {
    all.contexts.find(handle);
    libraries::expect_on_host("the size", bytes);
    *bytes = 0;
  });
}

cusparseStatus_t cusparseSpMV(cusparseHandle_t handle, cusparseOperation_t operation,
                              const void* alpha, cusparseConstSpMatDescr_t a,
                              cusparseConstDnVecDescr_t x, const void* beta, cusparseDnVecDescr_t y,
                              cudaDataType compute, cusparseSpMVAlg_t, void*) {
  using namespace libraries;
  const char* const call = __func__;
  return sparse_call(call, [&](SparseObjects& all) {
    const cusparseContext& context = all.contexts.find(handle);
    const cusparseSpMatDescr matrix = all.matrices.find(a);
    const Matrix in = all.vectors.find(x).values, out = all.vectors.find(y).values;
    const bool transposed = operation != CUSPARSE_OPERATION_NON_TRANSPOSE;
    if (matrix.rows != (transposed ? in : out).rows ||
        matrix.columns != (transposed ? out : in).rows) {
      invalid("is given vectors that do not fit the matrix",
              "x has an element for each column of op(A), and y one for each row.");
    }
    const Scalar given_alpha = scalar("alpha", alpha, compute, context.scalars_on_device);
    const Scalar given_beta = scalar("beta", beta, compute, context.scalars_on_device);
    submit_job(call, context.stream, [=](const Operands& operands) {
      const Number p = given_alpha.read(operands), q = given_beta.read(operands);
      for (const Matrix& part : {matrix.offsets, matrix.indices, matrix.values, in}) {
        operands.reads(part);
      }
      const std::vector<Number> sums = sparse_sums(matrix, operation, in);
      assign(q.is_zero() ? operands.writes(out) : operands.updates(out),
             [&](int64_t i, int64_t) { return p * sums[i] + (q.is_zero() ? q : q * out(i)); });
    });
  });
}
