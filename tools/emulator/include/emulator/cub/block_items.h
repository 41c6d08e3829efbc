// CUB's ways to load, store, rearrange and sort the items of a block's threads. In a blocked
// arrangement a thread's items are neighbours. In a striped one, neighbouring threads' items are.
#pragma once

#include "block.h"

namespace cub {

enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT,
  BLOCK_LOAD_STRIPED,
  BLOCK_LOAD_VECTORIZE,
  BLOCK_LOAD_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};
enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT,
  BLOCK_STORE_STRIPED,
  BLOCK_STORE_VECTORIZE,
  BLOCK_STORE_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};

namespace detail {

struct Places {  // of one thread's items
  int first, stride;
  POP_INLINE int operator[](int i) const { return first + i * stride; }
};
POP_INLINE Places blocked(int thread, int items) { return {thread * items, 1}; }
POP_INLINE Places striped(int thread, int threads) { return {thread, threads}; }
POP_INLINE Places warp_striped(int thread, int items) {
  return {thread / warpSize * warpSize * items + thread % warpSize, warpSize};
}

template <class Input, class T, int Items, class... Default>
POP_INLINE void load(Places places, Input input, T (&items)[Items], int valid = INT_MAX,
                     Default... beyond) {
  for (int i = 0; i < Items; ++i) {
    ((items[i] = beyond), ...);
    if (places[i] < valid) items[i] = input[places[i]];
  }
}

template <class Output, class T, int Items>
POP_INLINE void store(Places places, Output output, T (&items)[Items], int valid = INT_MAX) {
  for (int i = 0; i < Items; ++i) {
    if (places[i] < valid) output[places[i]] = items[i];
  }
}

template <bool InWarps, class T, class To, class From, class In, class Out, int Items>
POP_INLINE void exchange(T* slots, const To& to, const From& from, In (&in)[Items],
                         Out (&out)[Items]) {
  for (int i = 0; i < Items; ++i) slots[to[i]] = in[i];
  InWarps ? __syncwarp() : __syncthreads();
  for (int i = 0; i < Items; ++i) out[i] = slots[from[i]];
}

// BlockLoad and BlockStore, whose algorithms have the same numbers.
template <class T, int Threads, int Items, int Algorithm>
class BlockTransfer
    : public BlockPrimitive<Slots<T, (Algorithm >= BLOCK_LOAD_TRANSPOSE ? Threads * Items : 1)>,
                            Threads> {
 public:
  using BlockTransfer::BlockPrimitive::BlockPrimitive;

 protected:
  POP_INLINE Places in_memory() const {
    if (Algorithm > BLOCK_LOAD_TRANSPOSE) return warp_striped(this->thread_, Items);
    return Algorithm % 2 ? striped(this->thread_, Threads) : in_thread();
  }
  POP_INLINE Places in_thread() const { return blocked(this->thread_, Items); }

  POP_INLINE void transpose(Places to, Places from, T (&items)[Items]) {
    if (Algorithm < BLOCK_LOAD_TRANSPOSE) return;
    exchange<(Algorithm > BLOCK_LOAD_TRANSPOSE)>(&this->storage_[0], to, from, items, items);
  }
};

}  // namespace detail

#define POP_DIRECT(Verb, verb)                                                                     \
  template <class Memory, class T, int Items, class... More>                                       \
  POP_INLINE void Verb##DirectBlocked(int thread, Memory memory, T(&items)[Items], More... more) { \
    detail::verb(detail::blocked(thread, Items), memory, items, more...);                          \
  }                                                                                                \
  template <int Threads, class Memory, class T, int Items, class... More>                          \
  POP_INLINE void Verb##DirectStriped(int thread, Memory memory, T(&items)[Items], More... more) { \
    detail::verb(detail::striped(thread, Threads), memory, items, more...);                        \
  }                                                                                                \
  template <class Memory, class T, int Items, class... More>                                       \
  POP_INLINE void Verb##DirectWarpStriped(int thread, Memory memory, T(&items)[Items],             \
                                          More... more) {                                          \
    detail::verb(detail::warp_striped(thread, Items), memory, items, more...);                     \
  }
POP_DIRECT(Load, load)
POP_DIRECT(Store, store)
#undef POP_DIRECT

template <class T, int X, int Items, BlockLoadAlgorithm Algorithm = BLOCK_LOAD_DIRECT, int Y = 1,
          int Z = 1, int = 0>
struct BlockLoad : detail::BlockTransfer<T, X * Y * Z, Items, Algorithm> {
  using BlockLoad::BlockTransfer::BlockTransfer;

  template <class Input, class... Default>
  POP_INLINE void Load(Input input, T (&items)[Items], int valid = INT_MAX, Default... beyond) {
    detail::load(this->in_memory(), input, items, valid, beyond...);
    this->transpose(this->in_memory(), this->in_thread(), items);
  }
};

template <class T, int X, int Items, BlockStoreAlgorithm Algorithm = BLOCK_STORE_DIRECT, int Y = 1,
          int Z = 1, int = 0>
struct BlockStore : detail::BlockTransfer<T, X * Y * Z, Items, Algorithm> {
  using BlockStore::BlockTransfer::BlockTransfer;

  template <class Output>
  POP_INLINE void Store(Output output, T (&items)[Items], int valid = INT_MAX) {
    this->transpose(this->in_thread(), this->in_memory(), items);
    detail::store(this->in_memory(), output, items, valid);
  }
};

template <class T, int X, int Items, bool TimeSliced = false, int Y = 1, int Z = 1, int = 0>
struct BlockExchange : detail::BlockPrimitive<detail::Slots<T, X * Y * Z * Items>, X * Y * Z> {
  using BlockExchange::BlockPrimitive::BlockPrimitive;

#define POP_EXCHANGE(name, in_warps, to, from)                             \
  template <class Out>                                                     \
  POP_INLINE void name(const T(&in)[Items], Out(&out)[Items]) {            \
    detail::exchange<in_warps>(&this->storage_[0], to(), from(), in, out); \
  }                                                                        \
  POP_INLINE void name(T(&items)[Items]) { name(items, items); }
  POP_EXCHANGE(StripedToBlocked, false, striped, blocked)
  POP_EXCHANGE(BlockedToStriped, false, blocked, striped)
  POP_EXCHANGE(WarpStripedToBlocked, true, warp_striped, blocked)
  POP_EXCHANGE(BlockedToWarpStriped, true, blocked, warp_striped)
#undef POP_EXCHANGE

#define POP_SCATTER(name, from)                                                      \
  template <class Out, class Rank>                                                   \
  POP_INLINE void name(const T(&in)[Items], Out(&out)[Items], Rank(&ranks)[Items]) { \
    detail::exchange<false>(&this->storage_[0], ranks, from(), in, out);             \
  }                                                                                  \
  template <class Rank>                                                              \
  POP_INLINE void name(T(&items)[Items], Rank(&ranks)[Items]) {                      \
    name(items, items, ranks);                                                       \
  }
  POP_SCATTER(ScatterToBlocked, blocked)
  POP_SCATTER(ScatterToStriped, striped)
#undef POP_SCATTER

 private:
  POP_INLINE detail::Places blocked() const { return detail::blocked(this->thread_, Items); }
  POP_INLINE detail::Places striped() const { return detail::striped(this->thread_, X * Y * Z); }
  POP_INLINE detail::Places warp_striped() const {
    return detail::warp_striped(this->thread_, Items);
  }
};

namespace detail {

template <class Key, class Value, int Count>
union SortSlots {
  Slots<Key, Count> keys;
  Slots<Value, Count> values;
};

}  // namespace detail

// The emulator ranks all keys at once. They then move through the TempStorage.
template <class Key, int X, int Items, class Value = NullType, int RadixBits = 4,
          bool Memoize = true, BlockScanAlgorithm = BLOCK_SCAN_WARP_SCANS, int BankSize = 0,
          int Y = 1, int Z = 1, int = 0>
struct BlockRadixSort
    : detail::BlockPrimitive<detail::SortSlots<Key, Value, X * Y * Z * Items>, X * Y * Z> {
  using BlockRadixSort::BlockPrimitive::BlockPrimitive;

#define POP_SORT(name, descending, striped)                                           \
  POP_INLINE void name(Key(&keys)[Items], int begin = 0, int end = 8 * sizeof(Key)) { \
    sort(descending, striped, begin, end, keys);                                      \
  }                                                                                   \
  POP_INLINE void name(Key(&keys)[Items], Value(&values)[Items], int begin = 0,       \
                       int end = 8 * sizeof(Key)) {                                   \
    sort(descending, striped, begin, end, keys, values);                              \
  }
  POP_SORT(Sort, false, false)
  POP_SORT(SortDescending, true, false)
  POP_SORT(SortBlockedToStriped, false, true)
  POP_SORT(SortDescendingBlockedToStriped, true, true)
#undef POP_SORT

 private:
  template <class... Values>
  POP_INLINE void sort(bool descending, bool striped, int begin, int end, Key (&keys)[Items],
                       Values&... values) {
    uint64_t ranks[Items];
    for (int i = 0; i < Items; ++i) ranks[i] = detail::sort_digits(keys[i], begin, end, descending);
    pop_emulator::rank_in_block(ranks, Items, X * Y * Z);
    const detail::Places from =
        striped ? detail::striped(this->thread_, X * Y * Z) : detail::blocked(this->thread_, Items);
    detail::exchange<false>(&this->storage_.keys[0], ranks, from, keys, keys);
    if (sizeof...(values)) __syncthreads();
    (detail::exchange<false>(&this->storage_.values[0], ranks, from, values, values), ...);
  }
};

}  // namespace cub
