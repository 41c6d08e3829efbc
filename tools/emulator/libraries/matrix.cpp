#include "tools/emulator/libraries/matrix.hpp"

#include "tools/emulator/numbers/small_floats.hpp"

namespace pop_emulator::libraries {
namespace {

template <class T>
double read_as(const void* data, int64_t index) {
  return static_cast<double>(static_cast<const T*>(data)[index]);
}

template <class T, class Value>
void write_as(void* data, int64_t index, Value value) {
  static_cast<T*>(data)[index] = static_cast<T>(value);
}

}  // namespace

Number load(cudaDataType type, const void* data, int64_t index) {
  const auto* const bytes = static_cast<const uint8_t*>(data);
  const auto* const halves = static_cast<const uint16_t*>(data);
  switch (type) {
    case CUDA_R_32F: return {read_as<float>(data, index)};
    case CUDA_R_64F: return {read_as<double>(data, index)};
    case CUDA_C_32F: return {read_as<float>(data, 2 * index), read_as<float>(data, 2 * index + 1)};
    case CUDA_C_64F:
      return {read_as<double>(data, 2 * index), read_as<double>(data, 2 * index + 1)};
    case CUDA_R_16F: return {small_floats::decode(small_floats::f16, halves[index])};
    case CUDA_R_16BF: return {from_bf16(halves[index])};
    case CUDA_R_8F_E4M3: return {from_e4m3(bytes[index])};
    case CUDA_R_8F_E5M2: return {from_e5m2(bytes[index])};
    case CUDA_R_64I: return {read_as<int64_t>(data, index)};
    case CUDA_R_32I: return {read_as<int32_t>(data, index)};
    case CUDA_R_8I: return {read_as<int8_t>(data, index)};
    default: return {read_as<uint8_t>(data, index)};
  }
}

// Types of 8 bits saturate, and 32-bit integers wrap around.
void store(cudaDataType type, void* data, int64_t index, Number value) {
  const double x = value.real;
  switch (type) {
    case CUDA_R_32F: return write_as<float>(data, index, x);
    case CUDA_R_64F: return write_as<double>(data, index, x);
    case CUDA_C_32F:
    case CUDA_C_64F:
      store(real_type(type), data, 2 * index, {x});
      return store(real_type(type), data, 2 * index + 1, {value.imaginary});
    case CUDA_R_16F: return write_as<uint16_t>(data, index, to_f16(x));
    case CUDA_R_16BF: return write_as<uint16_t>(data, index, to_bf16(x));
    case CUDA_R_8F_E4M3:
      return write_as<uint8_t>(data, index, to_e4m3(x, Rounding::nearest, Overflow::saturate));
    case CUDA_R_8F_E5M2:
      return write_as<uint8_t>(data, index, to_e5m2(x, Rounding::nearest, Overflow::saturate));
    case CUDA_R_32I: return write_as<uint32_t>(data, index, llrint(x));
    case CUDA_R_8I: return write_as<int8_t>(data, index, lrint(std::clamp(x, -128.0, 127.0)));
    default: return write_as<uint8_t>(data, index, lrint(x));
  }
}

}  // namespace pop_emulator::libraries
