// CUB's iterators, which compute their elements.
#pragma once

#include <iterator>

#include "basics.h"

namespace cub {
namespace detail {

// Self::at(i) is the element that lies i places after the one it was made with.
template <class Self, class T>
class Computed {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using difference_type = ptrdiff_t;
  using value_type = T;
  using reference = T;
  using pointer = T*;

  POP_INLINE auto operator[](ptrdiff_t i) const { return self().at(place_ + i); }
  POP_INLINE auto operator*() const { return (*this)[0]; }
  POP_INLINE Self& operator+=(ptrdiff_t n) { return place_ += n, static_cast<Self&>(*this); }
  POP_INLINE Self& operator-=(ptrdiff_t n) { return *this += -n; }
  POP_INLINE Self& operator++() { return *this += 1; }
  POP_INLINE Self operator++(int) { return (*this += 1) - 1; }
  POP_INLINE Self operator+(ptrdiff_t n) const { return Self(self()) += n; }
  POP_INLINE Self operator-(ptrdiff_t n) const { return *this + -n; }
  POP_INLINE ptrdiff_t operator-(const Self& other) const { return place_ - other.place_; }
  POP_INLINE bool operator==(const Self& other) const { return place_ == other.place_; }
  POP_INLINE bool operator!=(const Self& other) const { return place_ != other.place_; }

 protected:
  POP_INLINE const Self& self() const { return static_cast<const Self&>(*this); }
  ptrdiff_t place_ = 0;
};

template <class Iterator>
using Value = std::remove_cv_t<typename std::iterator_traits<Iterator>::value_type>;

}  // namespace detail

template <class T, class Offset = ptrdiff_t>
struct CountingInputIterator : detail::Computed<CountingInputIterator<T, Offset>, T> {
  POP_INLINE CountingInputIterator(T first) { this->place_ = first; }
  POP_INLINE T at(ptrdiff_t i) const { return i; }
};

template <class T, class Offset = ptrdiff_t>
struct ConstantInputIterator : detail::Computed<ConstantInputIterator<T, Offset>, T> {
  POP_INLINE ConstantInputIterator(T value) : value(value) {}
  POP_INLINE T at(ptrdiff_t) const { return value; }
  T value;
};

template <class T, class Op, class Input, class Offset = ptrdiff_t>
struct TransformInputIterator : detail::Computed<TransformInputIterator<T, Op, Input, Offset>, T> {
  POP_INLINE TransformInputIterator(Input input, Op op) : input(input), op(op) {}
  POP_INLINE T at(ptrdiff_t i) const { return op(input[i]); }
  Input input;
  Op op;
};

template <class Input, class Offset = ptrdiff_t, class T = detail::Value<Input>>
struct ArgIndexInputIterator
    : detail::Computed<ArgIndexInputIterator<Input, Offset, T>, KeyValuePair<Offset, T>> {
  POP_INLINE ArgIndexInputIterator(Input input) : input(input) {}
  POP_INLINE KeyValuePair<Offset, T> at(ptrdiff_t i) const { return {Offset(i), input[i]}; }
  Input input;
};

template <class Offset = ptrdiff_t>
struct DiscardOutputIterator : detail::Computed<DiscardOutputIterator<Offset>, NullType> {
  using value_type = void;
  struct Sink {
    template <class T>
    POP_INLINE void operator=(const T&) const {}
  };
  POP_INLINE Sink at(ptrdiff_t) const { return {}; }
};

}  // namespace cub
