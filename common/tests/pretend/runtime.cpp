// The CUDA runtime's answers on a machine that POP_PRETEND describes, such as "driver=12040 sm=61".
// The linker sends each call of cudaName to __wrap_cudaName.
#include <cuda_runtime_api.h>

#include <cstdlib>
#include <cstring>

namespace {

int pretended(const char* key, int otherwise) {
  const char* machine = std::getenv("POP_PRETEND");
  const char* found = machine ? std::strstr(machine, key) : nullptr;
  return found ? static_cast<int>(std::strtol(found + std::strlen(key), nullptr, 10)) : otherwise;
}

cudaError_t status(const char* key) { return static_cast<cudaError_t>(pretended(key, 0)); }

}  // namespace

#define WRAPPED(name) extern "C" cudaError_t __wrap_##name
#define ANSWER(name) WRAPPED(name)  // in two steps, since the name may itself be a macro

ANSWER(cudaDriverGetVersion)(int* version) {
  *version = pretended("driver=", 13000);
  return cudaSuccess;
}

ANSWER(cudaRuntimeGetVersion)(int* version) {
  *version = pretended("toolkit=", 13000);
  return cudaSuccess;
}

ANSWER(cudaGetDeviceCount)(int* count) {
  *count = status("count=") == cudaSuccess ? 1 : 0;
  return status("count=");
}

ANSWER(cudaGetDeviceProperties)(cudaDeviceProp* properties, int) {
  *properties = {};
  std::strncpy(properties->name, "Toy", sizeof properties->name - 1);
  properties->major = pretended("sm=", 90) / 10;
  properties->minor = pretended("sm=", 90) % 10;
  return cudaSuccess;
}

ANSWER(cudaSetDevice)(int) { return status("open="); }

ANSWER(cudaGetDevice)(int* device) {
  *device = 0;
  return cudaSuccess;
}

ANSWER(cudaDeviceGetAttribute)(int* value, cudaDeviceAttr attribute, int) {
  *value = attribute == cudaDevAttrIntegrated ? pretended("integrated=", 0) : 0;
  return cudaSuccess;
}

ANSWER(cudaMemGetInfo)(size_t* free, size_t* total) {
  *free = *total = pretended("free=", 0);
  return cudaSuccess;
}

ANSWER(cudaFuncGetAttributes)(cudaFuncAttributes* attributes, const void*) {
  attributes->ptxVersion = pretended("code=", pretended("sm=", 90));
  return status("load=");
}
