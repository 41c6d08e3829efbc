// The emulator's stand-in for NVIDIA's header of this name. Markers are for a profiler, and do
// nothing without one.
#pragma once
#pragma GCC system_header

#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE uint16_t(sizeof(nvtxEventAttributes_t))
#define NVTX_NO_PUSH_POP_TRACKING (-2)

using nvtxRangeId_t = uint64_t;
using nvtxDomainHandle_t = struct nvtxDomainRegistration_st*;
using nvtxStringHandle_t = struct nvtxStringRegistration_st*;

// clang-format off
enum nvtxColorType_t { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum nvtxMessageType_t {
  NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII, NVTX_MESSAGE_TYPE_UNICODE,
  NVTX_MESSAGE_TYPE_REGISTERED,
};
enum nvtxPayloadType_t {
  NVTX_PAYLOAD_UNKNOWN, NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, NVTX_PAYLOAD_TYPE_INT64,
  NVTX_PAYLOAD_TYPE_DOUBLE, NVTX_PAYLOAD_TYPE_UNSIGNED_INT32, NVTX_PAYLOAD_TYPE_INT32,
  NVTX_PAYLOAD_TYPE_FLOAT,
};
// clang-format on

union nvtxMessageValue_t {
  const char* ascii;
  const wchar_t* unicode;
  nvtxStringHandle_t registered;
};

struct nvtxEventAttributes_t {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType, reserved0;
  union {
    uint64_t ullValue;
    int64_t llValue;
    double dValue;
    uint32_t uiValue;
    int32_t iValue;
    float fValue;
  } payload;
  int32_t messageType;
  nvtxMessageValue_t message;
};

#define POP_MARKERS(Suffix, Text)                                 \
  inline void nvtxMark##Suffix(Text) {}                           \
  inline nvtxRangeId_t nvtxRangeStart##Suffix(Text) { return 0; } \
  inline int nvtxRangePush##Suffix(Text) { return NVTX_NO_PUSH_POP_TRACKING; }

#define POP_NAMES(Suffix, Text)                                                          \
  POP_MARKERS(Suffix, Text)                                                              \
  inline void nvtxNameCategory##Suffix(uint32_t, Text) {}                                \
  inline void nvtxNameOsThread##Suffix(uint32_t, Text) {}                                \
  inline void nvtxDomainNameCategory##Suffix(nvtxDomainHandle_t, uint32_t, Text) {}      \
  inline nvtxDomainHandle_t nvtxDomainCreate##Suffix(Text) { return nullptr; }           \
  inline nvtxStringHandle_t nvtxDomainRegisterString##Suffix(nvtxDomainHandle_t, Text) { \
    return nullptr;                                                                      \
  }

POP_MARKERS(Ex, const nvtxEventAttributes_t*)
POP_NAMES(, const char*)
POP_NAMES(A, const char*)
POP_NAMES(W, const wchar_t*)
#undef POP_MARKERS
#undef POP_NAMES

inline void nvtxInitialize(const void*) {}
inline void nvtxRangeEnd(nvtxRangeId_t) {}
inline int nvtxRangePop() { return NVTX_NO_PUSH_POP_TRACKING; }

inline void nvtxDomainDestroy(nvtxDomainHandle_t) {}
inline void nvtxDomainMarkEx(nvtxDomainHandle_t, const nvtxEventAttributes_t*) {}
inline void nvtxDomainRangeEnd(nvtxDomainHandle_t, nvtxRangeId_t) {}
inline int nvtxDomainRangePop(nvtxDomainHandle_t) { return NVTX_NO_PUSH_POP_TRACKING; }
inline nvtxRangeId_t nvtxDomainRangeStartEx(nvtxDomainHandle_t, const nvtxEventAttributes_t*) {
  return 0;
}
inline int nvtxDomainRangePushEx(nvtxDomainHandle_t, const nvtxEventAttributes_t*) {
  return NVTX_NO_PUSH_POP_TRACKING;
}
