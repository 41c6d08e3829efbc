// CUB's reductions and scans of a block. The warps pass their results through the TempStorage, so
// using it again without a barrier is a race.
#pragma once

#include "warp.h"

namespace cub {

enum BlockReduceAlgorithm {
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY,
  BLOCK_REDUCE_RAKING,
  BLOCK_REDUCE_WARP_REDUCTIONS
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

namespace detail {

template <class T, int Count>
struct Slots {
  alignas(T) unsigned char bytes[Count * sizeof(T)];
  POP_INLINE T& operator[](int i) { return reinterpret_cast<T*>(this)[i]; }
};

template <class Storage, int Threads>
class BlockPrimitive {
 public:
  using TempStorage = Storage;
  POP_INLINE BlockPrimitive() : BlockPrimitive(own_storage()) {}
  POP_INLINE BlockPrimitive(TempStorage& storage) : storage_(storage) {
    if (pop_emulator::threads_per_block() >= Threads) return;
    pop_emulator::misuse("a block that is smaller than CUB was told", "uses a primitive of CUB",
                         "The number of threads in its template arguments must be that of the "
                         "launch.");
  }

 protected:
  static constexpr int warps = (Threads + warpSize - 1) / warpSize;

  static POP_INLINE TempStorage& own_storage() {
    POP_PER_BLOCK TempStorage& storage = pop_emulator::shared_variable<TempStorage>("TempStorage");
    pop_emulator::use_shared(&storage);
    return storage;
  }

  TempStorage& storage_;
  const int thread_ = pop_emulator::thread_in_block(), warp_ = thread_ / warpSize;
  const Lanes lanes_{warpSize, warp_ < warps ? Threads - warp_* warpSize : warpSize};
};

template <class T, int Threads>
using WarpResults = BlockPrimitive<Slots<T, (Threads + warpSize - 1) / warpSize + 1>, Threads>;

}  // namespace detail

// Only thread 0 gets the result.
template <class T, int X, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int Y = 1, int Z = 1,
          int = 0>
class BlockReduce : public detail::WarpResults<T, X * Y * Z> {
 public:
  using detail::WarpResults<T, X * Y * Z>::WarpResults;

  template <class Op>
  POP_INLINE T Reduce(T value, Op op, int valid = X * Y * Z) {
    value = this->lanes_.reduce(value, op, valid - this->warp_ * warpSize);
    if (this->lanes_.rank == 0) this->storage_[this->warp_] = value;
    __syncthreads();
    for (int warp = 1; this->thread_ == 0 && warp < this->warps && warp * warpSize < valid;
         ++warp) {
      const T other = this->storage_[warp];
      value = op(value, other);
    }
    return value;
  }
  template <int Items, class Op>
  POP_INLINE T Reduce(T (&items)[Items], Op op) {
    T own = items[0];
    for (int i = 1; i < Items; ++i) own = op(own, items[i]);
    return Reduce(own, op);
  }

  POP_INLINE T Sum(T value, int valid = X * Y * Z) { return Reduce(value, cub::Sum(), valid); }
  template <int Items>
  POP_INLINE T Sum(T (&items)[Items]) {
    return Reduce(items, cub::Sum());
  }
};

// Each call takes one item or an array of them, and may end with a variable for the block's total,
// or with a function that is given the total and returns what comes before the block.
template <class T, int X, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int Y = 1, int Z = 1, int = 0>
class BlockScan : public detail::WarpResults<T, X * Y * Z> {
  template <class Op>
  using IfOperator = std::enable_if_t<std::is_invocable_v<Op&, T&, T&>>;

 public:
  using detail::WarpResults<T, X * Y * Z>::WarpResults;

  template <class In, class Out, class Op, class... Last, class = IfOperator<Op>>
  POP_INLINE void InclusiveScan(const In& in, Out& out, Op op, Last&... last) {
    scan<true>(in, out, {}, op, last...);
  }
  template <class In, class Out, class Op, class... Last, class = IfOperator<Op>>
  POP_INLINE void InclusiveScan(const In& in, Out& out, T initial, Op op, Last&... last) {
    scan<true>(in, out, {initial, true}, op, last...);
  }
  template <class In, class Out, class Op, class... Last, class = IfOperator<Op>>
  POP_INLINE void ExclusiveScan(const In& in, Out& out, Op op, Last&... last) {
    scan<false>(in, out, {}, op, last...);
  }
  template <class In, class Out, class Op, class... Last, class = IfOperator<Op>>
  POP_INLINE void ExclusiveScan(const In& in, Out& out, T initial, Op op, Last&... last) {
    scan<false>(in, out, {initial, true}, op, last...);
  }

  template <class In, class Out, class... Last>
  POP_INLINE void InclusiveSum(const In& in, Out& out, Last&... last) {
    scan<true>(in, out, {}, Sum(), last...);
  }
  template <class In, class Out, class... Last>
  POP_INLINE void ExclusiveSum(const In& in, Out& out, Last&... last) {
    scan<false>(in, out, {}, Sum(), last...);
  }

 private:
  struct Prefix {
    T value{};
    bool exists = false;

    template <class Op>
    POP_INLINE void add(T more, Op op) {
      value = exists ? T(op(value, more)) : more;
      exists = true;
    }
  };

  template <bool Inclusive, class In, class Out, class Op, class... Last>
  POP_INLINE void scan(const In& in, Out& out, Prefix prefix, Op op, Last&... last) {
    constexpr int items = sizeof(Out) / sizeof(T);
    T values[items];
    Prefix own, total;
    for (int i = 0; i < items; ++i) {
      if constexpr (std::is_array_v<In>) {
        values[i] = in[i];
      } else {
        values[i] = in;
      }
      own.add(values[i], op);
    }

    const detail::Lanes& lanes = this->lanes_;
    const T in_warp = lanes.scan(own.value, op), before = lanes.fetch(in_warp, lanes.rank - 1);
    if (lanes.rank == lanes.count - 1) this->storage_[this->warp_] = in_warp;
    __syncthreads();
    Prefix earlier_warps;
    for (int warp = 0; warp < this->warps; ++warp) {
      if (warp == this->warp_) earlier_warps = total;
      total.add(this->storage_[warp], op);
    }
    (hand_over(total.value, prefix, last), ...);
    if (earlier_warps.exists) prefix.add(earlier_warps.value, op);
    if (lanes.rank > 0) prefix.add(before, op);

    T* const results = reinterpret_cast<T*>(__builtin_addressof(out));
    for (int i = 0; i < items; ++i) {
      const T exclusive = prefix.value;
      prefix.add(values[i], op);
      results[i] = Inclusive ? prefix.value : exclusive;
    }
  }

  POP_INLINE void hand_over(T total, Prefix&, T& result) { result = total; }

  template <class Callback>
  POP_INLINE void hand_over(T total, Prefix& prefix, Callback& callback) {
    if (this->warp_ == 0) prefix.value = callback(total);
    if (this->thread_ == 0) this->storage_[this->warps] = prefix.value;
    __syncthreads();
    prefix = {this->storage_[this->warps], true};
  }
};

}  // namespace cub
