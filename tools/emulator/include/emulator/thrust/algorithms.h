// The algorithms for which Thrust's sequential ones will not do.
#pragma once

#include <thrust/detail/raw_reference_cast.h>

#include <iterator>
#include <memory>

THRUST_NAMESPACE_BEGIN
namespace system::emulated {

// As a tree, because a long chain of floats would lose far more digits than a GPU does.
template <class Policy, class Input, class T, class Op>
std::enable_if_t<std::is_floating_point_v<T>, T> reduce(execution_policy<Policy>& policy,
                                                        Input first, Input last, T initial, Op op) {
  if (last - first > 32) {
    const Input middle = first + (last - first) / 2;
    T left = emulated::reduce(policy, first, middle, initial, op);
    T right = emulated::reduce(policy, middle + 1, last, static_cast<T>(*middle), op);
    return op(left, right);
  }
  for (; first != last; ++first) {
    typename std::iterator_traits<Input>::value_type value = *first;
    initial = op(initial, value);
  }
  return initial;
}

template <class Iterator>
using Element = typename std::iterator_traits<Iterator>::value_type;

template <class... Iterators>
using IfNumbers = std::enable_if_t<(std::is_arithmetic_v<Element<Iterators>> && ...)>;

// A sort moves each number many times. On a copy, only the first and the last move are checked.
template <class Iterator>
struct HostCopy {
  HostCopy(Iterator first, size_t count)
      : first(first), count(count), numbers(new Element<Iterator>[count]) {
    for (size_t i = 0; i < count; ++i) numbers[i] = thrust::raw_reference_cast(*(first + i));
  }
  ~HostCopy() {
    for (size_t i = 0; i < count; ++i) thrust::raw_reference_cast(*(first + i)) = numbers[i];
  }
  Element<Iterator>* begin() const { return numbers.get(); }
  Element<Iterator>* end() const { return begin() + count; }

  Iterator first;
  size_t count;
  std::unique_ptr<Element<Iterator>[]> numbers;
};

template <class Policy, class Keys, class Less>
IfNumbers<Keys> stable_sort(execution_policy<Policy>&, Keys first, Keys last, Less less) {
  cpp::tag host;
  const HostCopy<Keys> keys(first, last - first);
  stable_sort(host, keys.begin(), keys.end(), less);
}

template <class Policy, class Keys, class Values, class Less>
IfNumbers<Keys, Values> stable_sort_by_key(execution_policy<Policy>&, Keys first, Keys last,
                                           Values first_value, Less less) {
  cpp::tag host;
  const HostCopy<Keys> keys(first, last - first);
  const HostCopy<Values> values(first_value, last - first);
  stable_sort_by_key(host, keys.begin(), keys.end(), values.begin(), less);
}

}  // namespace system::emulated
THRUST_NAMESPACE_END
