// CUB's device-wide sorts. All of them are stable.
#pragma once

#include <algorithm>
#include <vector>

#include "device_call.h"

namespace cub {
namespace detail {

template <class T>
struct Numbered {
  T key;
  long long origin;
};

template <class In, class Out, class T>
void permute(In in, Out out, long long begin, const std::vector<Numbered<T>>& order) {
  if constexpr (!std::is_same_v<In, NullType>) {
    std::vector<Value<In>> moved;
    for (const Numbered<T>& entry : order) moved.push_back(element(in, entry.origin));
    for (size_t i = 0; i < moved.size(); ++i) out[begin + i] = moved[i];
  }
}

// Values of NullType stand for none.
template <class KeysIn, class KeysOut, class ValuesIn = NullType, class ValuesOut = NullType>
struct Sort {
  KeysIn keys_in;
  KeysOut keys_out;
  ValuesIn values_in;
  ValuesOut values_out;

  template <class View, class Less>
  void run(long long begin, long long end, View view, Less less) const {
    std::vector<Numbered<decltype(view(element(keys_in, 0)))>> order;
    for (long long i = begin; i < end; ++i) order.push_back({view(element(keys_in, i)), i});
    std::stable_sort(order.begin(), order.end(),
                     [&](auto a, auto b) { return less(a.key, b.key); });
    permute(keys_in, keys_out, begin, order);
    permute(values_in, values_out, begin, order);
  }

  template <class Less>
  cudaError_t by_comparing(const DeviceCall& call, Less less) const {
    const auto body = [*this, less, n = call.items] {
      run(
          0, n, [](auto key) { return key; }, less);
    };
    return call(body, keys_in, keys_out, values_in, values_out);
  }

  template <class Begins, class Ends>
  cudaError_t by_digits(const DeviceCall& call, int segments, Begins begins, Ends ends, int low,
                        int high, bool descending) const {
    const auto digits = [=](auto key) { return sort_digits(key, low, high, descending); };
    const auto body = [=, *this] {
      for (int i = 0; i < segments; ++i) {
        run(begins[i], ends[i], digits, [](uint64_t a, uint64_t b) { return a < b; });
      }
    };
    return call(body, keys_in, keys_out, values_in, values_out, begins, ends);
  }
};

template <class... Iterators>
Sort<Iterators...> sort_of(Iterators... iterators) {
  return {iterators...};
}

// A sort of double buffers leaves its results in the other one.
template <class... Buffers>
cudaError_t flip(cudaError_t error, const void* storage, Buffers&... buffers) {
  if (storage && !error) ((buffers.selector ^= 1), ...);
  return error;
}

}  // namespace detail

#define POP_SEGMENTED_SORTS(suffix, descending)                                              \
  template <class Key, class Value, class Begins, class Ends>                                \
  static cudaError_t SortPairs##suffix(                                                      \
      void* storage, size_t& bytes, const Key* in, Key* out, const Value* values_in,         \
      Value* values_out, long long n, int segments, Begins begins, Ends ends, int low = 0,   \
      int high = 8 * sizeof(Key), cudaStream_t stream = nullptr) {                           \
    const detail::DeviceCall call{"DeviceSegmentedRadixSort", storage, bytes, n, stream};    \
    return detail::sort_of(in, out, values_in, values_out)                                   \
        .by_digits(call, segments, begins, ends, low, high, descending);                     \
  }                                                                                          \
  template <class Key, class Begins, class Ends>                                             \
  static cudaError_t SortKeys##suffix(void* storage, size_t& bytes, const Key* in, Key* out, \
                                      long long n, int segments, Begins begins, Ends ends,   \
                                      int low = 0, int high = 8 * sizeof(Key),               \
                                      cudaStream_t stream = nullptr) {                       \
    const detail::DeviceCall call{"DeviceSegmentedRadixSort", storage, bytes, n, stream};    \
    return detail::sort_of(in, out).by_digits(call, segments, begins, ends, low, high,       \
                                              descending);                                   \
  }

struct DeviceSegmentedRadixSort {
  POP_SEGMENTED_SORTS(, false)
  POP_SEGMENTED_SORTS(Descending, true)
};
#undef POP_SEGMENTED_SORTS

#define POP_RADIX_SORTS(suffix, descending)                                                       \
  template <class Key, class Value>                                                               \
  static cudaError_t SortPairs##suffix(void* storage, size_t& bytes, const Key* in, Key* out,     \
                                       const Value* values_in, Value* values_out, long long n,    \
                                       int low = 0, int high = 8 * sizeof(Key),                   \
                                       cudaStream_t stream = nullptr) {                           \
    return sort(detail::sort_of(in, out, values_in, values_out),                                  \
                {name, storage, bytes, n, stream}, low, high, descending);                        \
  }                                                                                               \
  template <class Key>                                                                            \
  static cudaError_t SortKeys##suffix(void* storage, size_t& bytes, const Key* in, Key* out,      \
                                      long long n, int low = 0, int high = 8 * sizeof(Key),       \
                                      cudaStream_t stream = nullptr) {                            \
    return sort(detail::sort_of(in, out), {name, storage, bytes, n, stream}, low, high,           \
                descending);                                                                      \
  }                                                                                               \
  template <class Key, class Value>                                                               \
  static cudaError_t SortPairs##suffix(                                                           \
      void* storage, size_t& bytes, DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values,         \
      long long n, int low = 0, int high = 8 * sizeof(Key), cudaStream_t stream = nullptr) {      \
    const cudaError_t error =                                                                     \
        SortPairs##suffix(storage, bytes, keys.Current(), keys.Alternate(), values.Current(),     \
                          values.Alternate(), n, low, high, stream);                              \
    return detail::flip(error, storage, keys, values);                                            \
  }                                                                                               \
  template <class Key>                                                                            \
  static cudaError_t SortKeys##suffix(void* storage, size_t& bytes, DoubleBuffer<Key>& keys,      \
                                      long long n, int low = 0, int high = 8 * sizeof(Key),       \
                                      cudaStream_t stream = nullptr) {                            \
    const cudaError_t error =                                                                     \
        SortKeys##suffix(storage, bytes, keys.Current(), keys.Alternate(), n, low, high, stream); \
    return detail::flip(error, storage, keys);                                                    \
  }

class DeviceRadixSort {
  static constexpr const char* name = "DeviceRadixSort";

  template <class Sort>
  static cudaError_t sort(Sort sort, const detail::DeviceCall& call, int low, int high,
                          bool descending) {
    const ConstantInputIterator<long long> begin(0), end(call.items);
    return sort.by_digits(call, 1, begin, end, low, high, descending);
  }

 public:
  POP_RADIX_SORTS(, false)
  POP_RADIX_SORTS(Descending, true)
};
#undef POP_RADIX_SORTS

#define POP_MERGE_SORTS(prefix)                                                                    \
  template <class KeysIn, class ValuesIn, class Keys, class Values, class Less>                    \
  static cudaError_t prefix##SortPairsCopy(                                                        \
      void* storage, size_t& bytes, KeysIn keys_in, ValuesIn values_in, Keys keys, Values values,  \
      long long n, Less less, cudaStream_t stream = nullptr) {                                     \
    const detail::DeviceCall call{"DeviceMergeSort", storage, bytes, n, stream};                   \
    return detail::sort_of(keys_in, keys, values_in, values).by_comparing(call, less);             \
  }                                                                                                \
  template <class Keys, class Values, class Less>                                                  \
  static cudaError_t prefix##SortPairs(void* storage, size_t& bytes, Keys keys, Values values,     \
                                       long long n, Less less, cudaStream_t stream = nullptr) {    \
    return SortPairsCopy(storage, bytes, keys, values, keys, values, n, less, stream);             \
  }                                                                                                \
  template <class KeysIn, class Keys, class Less>                                                  \
  static cudaError_t prefix##SortKeysCopy(void* storage, size_t& bytes, KeysIn keys_in, Keys keys, \
                                          long long n, Less less, cudaStream_t stream = nullptr) { \
    return SortPairsCopy(storage, bytes, keys_in, NullType(), keys, NullType(), n, less, stream);  \
  }                                                                                                \
  template <class Keys, class Less>                                                                \
  static cudaError_t prefix##SortKeys(void* storage, size_t& bytes, Keys keys, long long n,        \
                                      Less less, cudaStream_t stream = nullptr) {                  \
    return SortKeysCopy(storage, bytes, keys, keys, n, less, stream);                              \
  }

struct DeviceMergeSort {
  POP_MERGE_SORTS()
  POP_MERGE_SORTS(Stable)
};
#undef POP_MERGE_SORTS

}  // namespace cub
