// out = gelu(gate) * value, and its backward pass, for float and for double.
#include <cmath>
#include <string>

#include "launch.hpp"

namespace {

// [region formula]
template <class T>
struct Gelu {
  T value, slope;

  __device__ explicit Gelu(T x) {
    const T scale = T(0.7978845608028654), cubic = T(0.044715);  // the first is sqrt(2 / pi)
    const T t = tanh(scale * (x + cubic * x * x * x));
    value = x * (1 + t) / 2;
    slope = (1 + t) / 2 + x / 2 * (1 - t * t) * scale * (1 + 3 * cubic * x * x);
  }
};
// [endregion]

// [region kernels]
// One thread per element.
template <class T>
__global__ void forward_kernel(T* out, const T* gate, const T* value, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < n) out[i] = Gelu<T>(gate[i]).value * value[i];
}

// d_gate = d_out value gelu'(gate)     d_value = d_out gelu(gate)
template <class T>
__global__ void backward_kernel(T* d_gate, T* d_value, const T* d_out, const T* gate,
                                const T* value, int64_t n) {
  const int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i >= n) return;
  const Gelu<T> gelu(gate[i]);
  const T d = d_out[i];
  d_gate[i] = d * value[i] * gelu.slope;
  d_value[i] = d * gelu.value;
}
// [endregion]

// [region launch]
template <class T>
void launch_as(const std::string& pass, void** tensors, int64_t n, cudaStream_t stream) {
  const auto at = [&](int i) { return static_cast<T*>(tensors[i]); };
  const unsigned blocks = (n + 255) / 256;
  if (pass == "forward") {
    forward_kernel<T><<<blocks, 256, 0, stream>>>(at(0), at(1), at(2), n);
  } else {
    backward_kernel<T><<<blocks, 256, 0, stream>>>(at(0), at(1), at(2), at(3), at(4), n);
  }
}
// [endregion]

}  // namespace

const char* launch(const char* pass, int element_bytes, void** tensors, int64_t rows, int64_t width,
                   cudaStream_t stream) {
  const int64_t n = rows * width;
  if (n == 0) return nullptr;  // a grid may not be empty
  if (element_bytes == sizeof(double)) {
    launch_as<double>(pass, tensors, n, stream);
  } else {
    launch_as<float>(pass, tensors, n, stream);
  }
  const cudaError_t status = cudaGetLastError();
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}
