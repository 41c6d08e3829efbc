// cuBLASLt's descriptors, which only store attributes.
#include <cublasLt.h>

#include "tools/emulator/libraries/blas.hpp"

namespace pop_emulator::libraries {
namespace {

// The bytes of each attribute, by its number. 0 where there is none.
// clang-format off
constexpr uint8_t layout_sizes[] = {4, 4, 8, 8, 8, 4, 8};
constexpr uint8_t preference_sizes[] = {4, 8, 0, 4, 0, 4, 4, 4, 4, 4, 0, 0, 8};
constexpr uint8_t operation_sizes[] = {4, 4, 4, 4, 4, 4, 0, 4, 8, 0,
                                       8, 8, 8, 8, 8, 4, 0, 8, 8, 8,
                                       8, 8, 4, 8, 8, 1, 4, 0, 0, 0,
                                       0, 4, 4};
// clang-format on

struct Attribute {
  const char* call;
  uint64_t* slots;
  const uint8_t* sizes;
  size_t count, number;

  size_t bytes() const {
    if (!slots) invalid("is given a null descriptor", "Create it first.");
    if (number < count && sizes[number]) return sizes[number];
    invalid(words("is given the attribute ", number), "This kind of descriptor has no such one.");
  }

  void expect(const void* value, size_t given) const {
    expect_on_host("the attribute's value", value,
                   "Where that value is itself a pointer, pass the address of the pointer.");
    if (given == bytes()) return;
    invalid(words("is given ", given, " bytes for an attribute of ", bytes()),
            "Each attribute has its type: int32_t for a batch count, int64_t for a stride or a "
            "leading dimension, size_t for the workspace.");
  }
};

template <class Descriptor, size_t Count>
Attribute attribute_of(const char* call, Descriptor* descriptor, const uint8_t (&sizes)[Count],
                       size_t number) {
  static_assert(sizeof descriptor->slots == Count * sizeof(uint64_t));
  return {call, descriptor ? descriptor->slots : nullptr, sizes, Count, number};
}

cublasStatus_t set_attribute(const Attribute& attribute, const void* value, size_t bytes) {
  return status_of(library_call(attribute.call, [&] {
    attribute.expect(value, bytes);
    memcpy(&attribute.slots[attribute.number], value, bytes);
  }));
}

cublasStatus_t get_attribute(const Attribute& attribute, void* value, size_t bytes,
                             size_t* written) {
  return status_of(library_call(attribute.call, [&] {
    if (written) *written = attribute.bytes();
    if (written && bytes == 0) return;
    attribute.expect(value, bytes);
    memcpy(value, &attribute.slots[attribute.number], bytes);
  }));
}

}  // namespace
}  // namespace pop_emulator::libraries

cublasStatus_t cublasLtMatrixLayoutInit(cublasLtMatrixLayout_t layout, cudaDataType type,
                                        uint64_t rows, uint64_t columns, int64_t ld) {
  if (!layout) return CUBLAS_STATUS_INVALID_VALUE;
  *layout = {};
  layout->slots[CUBLASLT_MATRIX_LAYOUT_TYPE] = type;
  layout->slots[CUBLASLT_MATRIX_LAYOUT_ROWS] = rows;
  layout->slots[CUBLASLT_MATRIX_LAYOUT_COLS] = columns;
  layout->slots[CUBLASLT_MATRIX_LAYOUT_LD] = ld;
  layout->slots[CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT] = 1;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescInit(cublasLtMatmulDesc_t operation, cublasComputeType_t compute,
                                      cudaDataType scale_type) {
  if (!operation) return CUBLAS_STATUS_INVALID_VALUE;
  *operation = {};
  operation->slots[CUBLASLT_MATMUL_DESC_COMPUTE_TYPE] = compute;
  operation->slots[CUBLASLT_MATMUL_DESC_SCALE_TYPE] = scale_type;
  operation->slots[CUBLASLT_MATMUL_DESC_EPILOGUE] = CUBLASLT_EPILOGUE_DEFAULT;
  operation->slots[CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE] = UINT32_MAX;  // -1: not set
  operation->slots[CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE] = UINT32_MAX;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceInit(cublasLtMatmulPreference_t preference) {
  if (!preference) return CUBLAS_STATUS_INVALID_VALUE;
  *preference = {};
  preference->slots[CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK] = CUBLASLT_REDUCTION_SCHEME_MASK;
  std::fill_n(&preference->slots[CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES], 4, 256);
  preference->slots[CUBLASLT_MATMUL_PREF_IMPL_MASK] = UINT64_MAX;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t ld) {
  if (!layout) return CUBLAS_STATUS_INVALID_VALUE;
  *layout = new cublasLtMatrixLayoutOpaque_t;
  return cublasLtMatrixLayoutInit(*layout, type, rows, columns, ld);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation,
                                        cublasComputeType_t compute, cudaDataType scale_type) {
  if (!operation) return CUBLAS_STATUS_INVALID_VALUE;
  *operation = new cublasLtMatmulDescOpaque_t;
  return cublasLtMatmulDescInit(*operation, compute, scale_type);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  if (!preference) return CUBLAS_STATUS_INVALID_VALUE;
  *preference = new cublasLtMatmulPreferenceOpaque_t;
  return cublasLtMatmulPreferenceInit(*preference);
}

#define POP_DESCRIPTOR(Name, Number, sizes)                                                   \
  cublasStatus_t Name##Destroy(Name##_t descriptor) {                                         \
    delete descriptor;                                                                        \
    return CUBLAS_STATUS_SUCCESS;                                                             \
  }                                                                                           \
  cublasStatus_t Name##SetAttribute(Name##_t descriptor, Number attribute, const void* value, \
                                    size_t bytes) {                                           \
    using namespace pop_emulator::libraries;                                                  \
    return set_attribute(attribute_of(__func__, descriptor, sizes, attribute), value, bytes); \
  }                                                                                           \
  cublasStatus_t Name##GetAttribute(Name##_t descriptor, Number attribute, void* value,       \
                                    size_t bytes, size_t* written) {                          \
    using namespace pop_emulator::libraries;                                                  \
    return get_attribute(attribute_of(__func__, descriptor, sizes, attribute), value, bytes,  \
                         written);                                                            \
  }
POP_DESCRIPTOR(cublasLtMatrixLayout, cublasLtMatrixLayoutAttribute_t, layout_sizes)
POP_DESCRIPTOR(cublasLtMatmulDesc, cublasLtMatmulDescAttributes_t, operation_sizes)
POP_DESCRIPTOR(cublasLtMatmulPreference, cublasLtMatmulPreferenceAttributes_t, preference_sizes)
#undef POP_DESCRIPTOR
