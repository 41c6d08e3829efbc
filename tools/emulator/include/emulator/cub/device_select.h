// CUB's device-wide selections, partitions and run-length encoding.
#pragma once

#include "device_reduce.h"

namespace cub {
namespace detail {

// Keeps the items for which keeps(i, item) holds. A partition puts the others at the end,
// backwards.
template <bool Partition, class In, class Out, class Count, class Keeps, class... Flags>
cudaError_t select(const DeviceCall& call, In in, Out out, Count count, Keeps keeps,
                   Flags... flags) {
  const auto body = [=, n = call.items]() mutable {
    long long kept = 0;
    for (long long i = 0; i < n; ++i) {
      const Value<In> item = in[i];
      if (keeps(i, item)) {
        out[kept++] = item;
      } else if (Partition) {
        out[n - 1 - (i - kept)] = item;
      }
    }
    *count = kept;
  };
  return call(body, in, out, count, flags...);
}

template <bool Partition>
struct Selections {
  static constexpr const char* name = Partition ? "DevicePartition" : "DeviceSelect";

  template <class In, class Flags, class Out, class Count, class = Value<Count>>
  static cudaError_t Flagged(void* storage, size_t& bytes, In in, Flags flags, Out out, Count count,
                             long long n, cudaStream_t stream = nullptr) {
    const auto keeps = [=](long long i, const Value<In>&) { return bool(element(flags, i)); };
    return select<Partition>({name, storage, bytes, n, stream}, in, out, count, keeps, flags);
  }

  template <class In, class Out, class Count, class Test, class = Value<Count>>
  static cudaError_t If(void* storage, size_t& bytes, In in, Out out, Count count, long long n,
                        Test test, cudaStream_t stream = nullptr) {
    const auto keeps = [=](long long, Value<In> item) mutable { return test(item); };
    return select<Partition>({name, storage, bytes, n, stream}, in, out, count, keeps);
  }
};

}  // namespace detail

struct DevicePartition : detail::Selections<true> {};

struct DeviceSelect : detail::Selections<false> {
  using Selections::Flagged, Selections::If;

  template <class Data, class Flags, class Count>
  static cudaError_t Flagged(void* storage, size_t& bytes, Data data, Flags flags, Count count,
                             long long n, cudaStream_t stream = nullptr) {
    return Flagged(storage, bytes, data, flags, data, count, n, stream);
  }

  template <class Data, class Count, class Test>
  static cudaError_t If(void* storage, size_t& bytes, Data data, Count count, long long n,
                        Test test, cudaStream_t stream = nullptr) {
    return If(storage, bytes, data, data, count, n, test, stream);
  }

  template <class In, class Out, class Count>
  static cudaError_t Unique(void* storage, size_t& bytes, In in, Out out, Count count, long long n,
                            cudaStream_t stream = nullptr) {
    const auto keeps = [=](long long i, const detail::Value<In>& item) {
      return i == 0 || !(item == detail::element(in, i - 1));
    };
    return detail::select<false>({name, storage, bytes, n, stream}, in, out, count, keeps);
  }

  template <class Keys, class In, class Unique, class Out, class Count>
  static cudaError_t UniqueByKey(void* storage, size_t& bytes, Keys keys, In in, Unique unique,
                                 Out out, Count count, long long n, cudaStream_t stream = nullptr) {
    const auto first = [](auto a, auto) { return a; };
    return DeviceReduce::ReduceByKey(storage, bytes, keys, unique, in, out, count, first, n,
                                     stream);
  }
};

struct DeviceRunLengthEncode {
  template <class In, class Unique, class Lengths, class Count>
  static cudaError_t Encode(void* storage, size_t& bytes, In in, Unique unique, Lengths lengths,
                            Count count, long long n, cudaStream_t stream = nullptr) {
    const auto body = [=]() mutable {
      *count = for_each_run(in, n, 1, [&](long long run, long long begin, long long length) {
        unique[run] = detail::element(in, begin);
        lengths[run] = length;
      });
    };
    const detail::DeviceCall call{"DeviceRunLengthEncode", storage, bytes, n, stream};
    return call(body, in, unique, lengths, count);
  }

  template <class In, class Offsets, class Lengths, class Count>
  static cudaError_t NonTrivialRuns(void* storage, size_t& bytes, In in, Offsets offsets,
                                    Lengths lengths, Count count, long long n,
                                    cudaStream_t stream = nullptr) {
    const auto body = [=]() mutable {
      *count = for_each_run(in, n, 2, [&](long long run, long long begin, long long length) {
        offsets[run] = begin;
        lengths[run] = length;
      });
    };
    const detail::DeviceCall call{"DeviceRunLengthEncode", storage, bytes, n, stream};
    return call(body, in, offsets, lengths, count);
  }

 private:
  template <class In, class Visit>
  static long long for_each_run(In in, long long n, int shortest, Visit visit) {
    long long runs = 0;
    for (long long begin = 0, end = 0; begin < n; begin = end) {
      const auto item = detail::element(in, begin);
      while (++end < n && detail::element(in, end) == item) continue;
      if (end - begin >= shortest) visit(runs++, begin, end - begin);
    }
    return runs;
  }
};

}  // namespace cub
