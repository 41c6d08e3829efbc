// CUB's device-wide reductions, scans and histograms.
#pragma once

#include <algorithm>

#include "device_call.h"

namespace cub {
namespace detail {

// As a tree, because a long chain of floats would lose far more digits than a GPU does.
template <class T, class Input, class Op>
T reduce_tree(Input in, long long begin, long long end, Op& op) {
  if (end - begin == 1) return T(element(in, begin));
  const long long middle = begin + (end - begin) / 2;
  T left = reduce_tree<T>(in, begin, middle, op), right = reduce_tree<T>(in, middle, end, op);
  return op(left, right);
}

template <class Input, class Op, class T>
Accumulator<Op, T, Value<Input>> reduce(Input in, long long begin, long long end, Op op,
                                        T initial) {
  if (begin >= end) return initial;
  auto all = reduce_tree<Accumulator<Op, T, Value<Input>>>(in, begin, end, op);
  return op(initial, all);
}

template <class Input, class Op>
KeyValuePair<int, Value<Input>> find_extreme(Input in, long long begin, long long end, Op op,
                                             Value<Input> if_empty) {
  if (begin >= end) return {1, if_empty};
  const ArgIndexInputIterator<Input, int> numbered(in + begin);
  return reduce_tree<KeyValuePair<int, Value<Input>>>(numbered, 0, end - begin, op);
}

template <class Output, class Pair>
void put_pair(Output out, long long i, Pair pair) {
  Value<Output> converted;
  converted.key = pair.key;
  converted.value = pair.value;
  out[i] = converted;
}

template <class Input>
using Limits = std::numeric_limits<Value<Input>>;

// In tiles, for the same reason. It starts afresh wherever starts(i), from `initial` if given.
template <bool Inclusive, class T, class Input, class Output, class Op, class Starts,
          class... Initial>
void scan(Input in, Output out, long long n, Op op, Starts starts, Initial... initial) {
  constexpr int tile = 1024;
  T before_tile{}, in_tile{}, sum{};
  bool has_before = false;
  for (long long i = 0; i < n; ++i) {
    T value = T(element(in, i));
    const bool fresh = i == 0 || starts(i);
    if (fresh) ((sum = T(initial)), ...);
    if (fresh || i % tile == 0) {
      has_before = !fresh || sizeof...(initial);
      before_tile = sum;
      in_tile = value;
    } else {
      in_tile = op(in_tile, value);
    }
    if (!Inclusive) out[i] = sum;
    sum = has_before ? T(op(before_tile, in_tile)) : in_tile;
    if (Inclusive) out[i] = sum;
  }
}

}  // namespace detail

struct DeviceReduce {
  template <class In, class Out, class Op, class T>
  static cudaError_t Reduce(void* storage, size_t& bytes, In in, Out out, long long n, Op op,
                            T initial, cudaStream_t stream = nullptr) {
    const auto body = [=]() mutable { *out = detail::reduce(in, 0, n, op, initial); };
    return detail::DeviceCall{"DeviceReduce", storage, bytes, n, stream}(body, in, out);
  }
  template <class In, class Out, class Op, class Transform, class T>
  static cudaError_t TransformReduce(void* storage, size_t& bytes, In in, Out out, long long n,
                                     Op op, Transform transform, T initial,
                                     cudaStream_t stream = nullptr) {
    using Result = std::decay_t<std::invoke_result_t<Transform&, detail::Value<In>>>;
    const TransformInputIterator<Result, Transform, In> results(in, transform);
    const auto body = [=]() mutable { *out = detail::reduce(results, 0, n, op, initial); };
    return detail::DeviceCall{"DeviceReduce", storage, bytes, n, stream}(body, in, out);
  }

#define POP_REDUCE(name, initial)                                                    \
  template <class In, class Out>                                                     \
  static cudaError_t name(void* storage, size_t& bytes, In in, Out out, long long n, \
                          cudaStream_t stream = nullptr) {                           \
    return Reduce(storage, bytes, in, out, n, cub::name(), initial, stream);         \
  }
  POP_REDUCE(Sum, (detail::OutputValue<Out, In>{}))
  POP_REDUCE(Min, detail::Limits<In>::max())
  POP_REDUCE(Max, detail::Limits<In>::lowest())
#undef POP_REDUCE

#define POP_FIND(name, if_empty)                                                                  \
  template <class In, class Out>                                                                  \
  static cudaError_t name(void* storage, size_t& bytes, In in, Out out, long long n,              \
                          cudaStream_t stream = nullptr) {                                        \
    const auto body = [=] {                                                                       \
      detail::put_pair(out, 0, detail::find_extreme(in, 0, n, cub::name(), if_empty));            \
    };                                                                                            \
    return detail::DeviceCall{"DeviceReduce", storage, bytes, n, stream}(body, in, out);          \
  }                                                                                               \
  template <class In, class Out, class Index, class = detail::Value<Index>>                       \
  static cudaError_t name(void* storage, size_t& bytes, In in, Out out, Index index, long long n, \
                          cudaStream_t stream = nullptr) {                                        \
    const auto body = [=]() mutable {                                                             \
      const auto found = detail::find_extreme(in, 0, n, cub::name(), if_empty);                   \
      *out = found.value;                                                                         \
      *index = found.key;                                                                         \
    };                                                                                            \
    return detail::DeviceCall{"DeviceReduce", storage, bytes, n, stream}(body, in, out, index);   \
  }
  POP_FIND(ArgMin, detail::Limits<In>::max())
  POP_FIND(ArgMax, detail::Limits<In>::lowest())
#undef POP_FIND

  template <class Keys, class Unique, class In, class Out, class Count, class Op>
  static cudaError_t ReduceByKey(void* storage, size_t& bytes, Keys keys, Unique unique, In in,
                                 Out out, Count count, Op op, long long n,
                                 cudaStream_t stream = nullptr) {
    using T = detail::Accumulator<Op, detail::Value<In>, detail::Value<In>>;
    const auto body = [=]() mutable {
      long long runs = 0;
      for (long long begin = 0, end = 0; begin < n; begin = end, ++runs) {
        const auto key = detail::element(keys, begin);
        while (++end < n && detail::element(keys, end) == key) continue;
        const T all = detail::reduce_tree<T>(in, begin, end, op);
        unique[runs] = key;
        out[runs] = all;
      }
      *count = runs;
    };
    const detail::DeviceCall call{"DeviceReduce", storage, bytes, n, stream};
    return call(body, keys, unique, in, out, count);
  }
};

struct DeviceSegmentedReduce {
  template <class In, class Out, class Begins, class Ends, class Op, class T>
  static cudaError_t Reduce(void* storage, size_t& bytes, In in, Out out, long long segments,
                            Begins begins, Ends ends, Op op, T initial,
                            cudaStream_t stream = nullptr) {
    const auto body = [=]() mutable {
      for (long long i = 0; i < segments; ++i) {
        const auto all = detail::reduce(in, begins[i], ends[i], op, initial);
        out[i] = all;
      }
    };
    const detail::DeviceCall call{"DeviceSegmentedReduce", storage, bytes, segments, stream};
    return call(body, in, out, begins, ends);
  }

#define POP_REDUCE(name, initial)                                                                 \
  template <class In, class Out, class Begins, class Ends>                                        \
  static cudaError_t name(void* storage, size_t& bytes, In in, Out out, long long segments,       \
                          Begins begins, Ends ends, cudaStream_t stream = nullptr) {              \
    return Reduce(storage, bytes, in, out, segments, begins, ends, cub::name(), initial, stream); \
  }
  POP_REDUCE(Sum, (detail::OutputValue<Out, In>{}))
  POP_REDUCE(Min, detail::Limits<In>::max())
  POP_REDUCE(Max, detail::Limits<In>::lowest())
#undef POP_REDUCE

#define POP_FIND(name, if_empty)                                                               \
  template <class In, class Out, class Begins, class Ends>                                     \
  static cudaError_t name(void* storage, size_t& bytes, In in, Out out, long long segments,    \
                          Begins begins, Ends ends, cudaStream_t stream = nullptr) {           \
    const auto body = [=] {                                                                    \
      for (long long i = 0; i < segments; ++i) {                                               \
        detail::put_pair(out, i,                                                               \
                         detail::find_extreme(in, begins[i], ends[i], cub::name(), if_empty)); \
      }                                                                                        \
    };                                                                                         \
    const detail::DeviceCall call{"DeviceSegmentedReduce", storage, bytes, segments, stream};  \
    return call(body, in, out, begins, ends);                                                  \
  }
  POP_FIND(ArgMin, detail::Limits<In>::max())
  POP_FIND(ArgMax, detail::Limits<In>::lowest())
#undef POP_FIND
};

class DeviceScan {
  template <bool Inclusive, class Keys, class Equal, class In, class Out, class Op,
            class... Initial>
  static cudaError_t scan(void* storage, size_t& bytes, Keys keys, Equal equal, In in, Out out,
                          long long n, cudaStream_t stream, Op op, Initial... initial) {
    using Start = std::conditional_t<sizeof...(initial), std::common_type<Initial...>,
                                     std::common_type<detail::Value<In>>>;
    using T = detail::Accumulator<Op, typename Start::type, detail::Value<In>>;
    const auto starts = [=](long long i) mutable {
      return !equal(detail::element(keys, i - 1), detail::element(keys, i));
    };
    const auto body = [=] { detail::scan<Inclusive, T>(in, out, n, op, starts, initial...); };
    return detail::DeviceCall{"DeviceScan", storage, bytes, n, stream}(body, keys, in, out);
  }
  static ConstantInputIterator<int> one_key() { return 0; }

 public:
  template <class In, class Out, class Op, class = detail::Value<Out>>
  static cudaError_t InclusiveScan(void* storage, size_t& bytes, In in, Out out, Op op, long long n,
                                   cudaStream_t stream = nullptr) {
    return scan<true>(storage, bytes, one_key(), Equality(), in, out, n, stream, op);
  }
  template <class In, class Out, class Op, class T>
  static cudaError_t InclusiveScanInit(void* storage, size_t& bytes, In in, Out out, Op op,
                                       T initial, long long n, cudaStream_t stream = nullptr) {
    return scan<true>(storage, bytes, one_key(), Equality(), in, out, n, stream, op, initial);
  }
  template <class In, class Out, class Op, class T, class = detail::Value<Out>>
  static cudaError_t ExclusiveScan(void* storage, size_t& bytes, In in, Out out, Op op, T initial,
                                   long long n, cudaStream_t stream = nullptr) {
    return scan<false>(storage, bytes, one_key(), Equality(), in, out, n, stream, op, initial);
  }
  template <class In, class Out, class = detail::Value<Out>>
  static cudaError_t InclusiveSum(void* storage, size_t& bytes, In in, Out out, long long n,
                                  cudaStream_t stream = nullptr) {
    return InclusiveScan(storage, bytes, in, out, Sum(), n, stream);
  }
  template <class In, class Out, class = detail::Value<Out>>
  static cudaError_t ExclusiveSum(void* storage, size_t& bytes, In in, Out out, long long n,
                                  cudaStream_t stream = nullptr) {
    return ExclusiveScan(storage, bytes, in, out, Sum(), detail::Value<In>{}, n, stream);
  }

  // In place.
  template <class Data, class Op>
  static cudaError_t InclusiveScan(void* storage, size_t& bytes, Data data, Op op, long long n,
                                   cudaStream_t stream = nullptr) {
    return InclusiveScan(storage, bytes, data, data, op, n, stream);
  }
  template <class Data, class Op, class T>
  static cudaError_t ExclusiveScan(void* storage, size_t& bytes, Data data, Op op, T initial,
                                   long long n, cudaStream_t stream = nullptr) {
    return ExclusiveScan(storage, bytes, data, data, op, initial, n, stream);
  }
  template <class Data>
  static cudaError_t InclusiveSum(void* storage, size_t& bytes, Data data, long long n,
                                  cudaStream_t stream = nullptr) {
    return InclusiveSum(storage, bytes, data, data, n, stream);
  }
  template <class Data>
  static cudaError_t ExclusiveSum(void* storage, size_t& bytes, Data data, long long n,
                                  cudaStream_t stream = nullptr) {
    return ExclusiveSum(storage, bytes, data, data, n, stream);
  }

  template <class Keys, class In, class Out, class Op, class Equal = Equality>
  static cudaError_t InclusiveScanByKey(void* storage, size_t& bytes, Keys keys, In in, Out out,
                                        Op op, long long n, Equal equal = {},
                                        cudaStream_t stream = nullptr) {
    return scan<true>(storage, bytes, keys, equal, in, out, n, stream, op);
  }
  template <class Keys, class In, class Out, class Op, class T, class Equal = Equality>
  static cudaError_t ExclusiveScanByKey(void* storage, size_t& bytes, Keys keys, In in, Out out,
                                        Op op, T initial, long long n, Equal equal = {},
                                        cudaStream_t stream = nullptr) {
    return scan<false>(storage, bytes, keys, equal, in, out, n, stream, op, initial);
  }
  template <class Keys, class In, class Out, class Equal = Equality>
  static cudaError_t InclusiveSumByKey(void* storage, size_t& bytes, Keys keys, In in, Out out,
                                       long long n, Equal equal = {},
                                       cudaStream_t stream = nullptr) {
    return scan<true>(storage, bytes, keys, equal, in, out, n, stream, Sum());
  }
  template <class Keys, class In, class Out, class Equal = Equality>
  static cudaError_t ExclusiveSumByKey(void* storage, size_t& bytes, Keys keys, In in, Out out,
                                       long long n, Equal equal = {},
                                       cudaStream_t stream = nullptr) {
    return scan<false>(storage, bytes, keys, equal, in, out, n, stream, Sum(), detail::Value<In>{});
  }
};

class DeviceHistogram {
  struct Rows {
    long long length, count;
    size_t pitch;
  };

  // bin_of(sample) is below 0 for one that no bin takes.
  template <class In, class Counter, class BinOf>
  static cudaError_t count(void* storage, size_t& bytes, In in, Counter* bins, int levels,
                           Rows rows, cudaStream_t stream, BinOf bin_of) {
    const auto body = [=] {
      for (int bin = 0; bin < levels - 1; ++bin) bins[bin] = 0;
      for (long long row = 0; row < rows.count; ++row) {
        const In samples = in + row * (rows.pitch / sizeof(detail::Value<In>));
        for (long long i = 0; i < rows.length; ++i) {
          const int bin = bin_of(detail::element(samples, i));
          if (bin >= 0 && bin < levels - 1) bins[bin] += 1;
        }
      }
    };
    const long long n = rows.length * rows.count;
    return detail::DeviceCall{"DeviceHistogram", storage, bytes, n, stream}(body, in, bins);
  }

 public:
  template <class In, class Counter, class Level>
  static cudaError_t HistogramEven(void* storage, size_t& bytes, In in, Counter* bins, int levels,
                                   Level low, Level high, long long length, long long rows,
                                   size_t pitch, cudaStream_t stream = nullptr) {
    using T = std::common_type_t<Level, detail::Value<In>>;
    const auto bin_of = [=](T sample) -> int {
      if (!(sample >= low && sample < high)) return -1;
      if constexpr (std::is_integral_v<T>) {
        return (__int128{sample} - low) * (levels - 1) / (__int128{high} - low);
      } else {
        return (sample - T(low)) * (T(levels - 1) / (T(high) - T(low)));
      }
    };
    return count(storage, bytes, in, bins, levels, {length, rows, pitch}, stream, bin_of);
  }
  template <class In, class Counter, class Level>
  static cudaError_t HistogramEven(void* storage, size_t& bytes, In in, Counter* bins, int levels,
                                   Level low, Level high, long long n,
                                   cudaStream_t stream = nullptr) {
    return HistogramEven(storage, bytes, in, bins, levels, low, high, n, 1, 0, stream);
  }

  template <class In, class Counter, class Level>
  static cudaError_t HistogramRange(void* storage, size_t& bytes, In in, Counter* bins, int levels,
                                    const Level* edges, long long length, long long rows,
                                    size_t pitch, cudaStream_t stream = nullptr) {
    const auto bin_of = [=](Level sample) -> int {
      return std::upper_bound(edges, edges + levels, sample) - edges - 1;
    };
    if (storage && !pop_emulator::accept_device_pointer("cub", "DeviceHistogram", edges)) {
      return cudaErrorInvalidValue;
    }
    return count(storage, bytes, in, bins, levels, {length, rows, pitch}, stream, bin_of);
  }
  template <class In, class Counter, class Level>
  static cudaError_t HistogramRange(void* storage, size_t& bytes, In in, Counter* bins, int levels,
                                    const Level* edges, long long n,
                                    cudaStream_t stream = nullptr) {
    return HistogramRange(storage, bytes, in, bins, levels, edges, n, 1, 0, stream);
  }
};

}  // namespace cub
