// cuda::std is the host's standard library, with the few parts of C++20 that libcu++ offers
// earlier.
#pragma once
#pragma GCC system_header

#include <array>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <limits>
#include <optional>
#include <ratio>
#include <tuple>
#include <utility>

#include "functional.h"

namespace cuda::std {

struct identity {
  template <class T>
  POP_INLINE constexpr T&& operator()(T&& value) const {
    return static_cast<T&&>(value);
  }
};

template <class T>
using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;

template <class To, class From>
POP_INLINE constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

#define POP_BITS(Result, name, result)    \
  template <class T>                      \
  POP_INLINE constexpr Result name(T n) { \
    return result;                        \
  }
POP_BITS(int, popcount, __builtin_popcountll(n))
POP_BITS(int, bit_width, n ? cuda::ilog2(n) + 1 : 0)
POP_BITS(int, countl_zero, 8 * sizeof(T) - bit_width(n))
POP_BITS(int, countl_one, countl_zero(T(~n)))
POP_BITS(int, countr_zero, n ? __builtin_ctzll(n) : 8 * sizeof(T))
POP_BITS(int, countr_one, countr_zero(T(~n)))
POP_BITS(bool, has_single_bit, cuda::is_power_of_two(n))
POP_BITS(T, bit_floor, cuda::prev_power_of_two(n))
POP_BITS(T, bit_ceil, cuda::next_power_of_two(n))
#undef POP_BITS

template <class T>
POP_INLINE constexpr T rotl(T n, int by) {
  constexpr int last = 8 * sizeof(T) - 1;
  return n << (by & last) | n >> (-by & last);
}
template <class T>
POP_INLINE constexpr T rotr(T n, int by) {
  return rotl(n, -by);
}

constexpr size_t dynamic_extent = -1;

template <class T, size_t Extent = dynamic_extent>
class span {
  template <class Range>
  using IfRange = enable_if_t<is_convertible_v<decltype(::std::data(declval<Range&>())), T*>>;

 public:
  using element_type = T;
  using value_type = remove_cv_t<T>;
  using size_type = size_t;
  using iterator = T*;
  static constexpr size_t extent = Extent;

  span() = default;
  POP_INLINE constexpr span(T* first, size_t count) : data_(first), size_(count) {}
  template <class End, class = enable_if_t<is_pointer_v<End>>>
  POP_INLINE constexpr span(T* first, End end) : span(first, end - first) {}
  template <class Range, class = IfRange<Range>>
  POP_INLINE constexpr span(Range&& range) : span(::std::data(range), ::std::size(range)) {}

  POP_INLINE constexpr T* data() const { return data_; }
  POP_INLINE constexpr size_t size() const { return size_; }
  POP_INLINE constexpr size_t size_bytes() const { return size_ * sizeof(T); }
  POP_INLINE constexpr bool empty() const { return size_ == 0; }
  POP_INLINE constexpr T* begin() const { return data_; }
  POP_INLINE constexpr T* end() const { return data_ + size_; }
  POP_INLINE constexpr T& operator[](size_t i) const { return data_[i]; }
  POP_INLINE constexpr T& front() const { return data_[0]; }
  POP_INLINE constexpr T& back() const { return data_[size_ - 1]; }
  POP_INLINE constexpr span<T> first(size_t count) const { return {data_, count}; }
  POP_INLINE constexpr span<T> last(size_t count) const { return {end() - count, count}; }
  POP_INLINE constexpr span<T> subspan(size_t offset, size_t count = dynamic_extent) const {
    return {data_ + offset, count == dynamic_extent ? size_ - offset : count};
  }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

template <class Range>
span(Range&& range) -> span<remove_pointer_t<decltype(::std::data(range))>>;

}  // namespace cuda::std
