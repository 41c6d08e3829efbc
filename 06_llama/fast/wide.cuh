// A kernel that is written once for `Size` numbers at a time. That is 16 bytes of them where the
// sizes and addresses allow it, and else a single one.
#pragma once

#include "05_gpt_mini/fast/versions.hpp"
#include "common/gpu/packed.cuh"

namespace pop::fast {

template <int Size, class Element>
__device__ Vec<float, Size> load_floats(const Element* from) {
  if constexpr (Size == 1) {
    return {{float(*from)}};
  } else if constexpr (std::is_same_v<Element, float>) {  // eight of them take two loads
    return *reinterpret_cast<const Vec<float, Size>*>(from);
  } else {
    return Packed128<Element>::load(from).floats();
  }
}

template <class Element, int Size>
__device__ void store_floats(Element* to, const Vec<float, Size>& values) {
  if constexpr (Size == 1) {
    *to = Element(values[0]);
  } else {
    Packed128<Element>::of(values).store(to);
  }
}

// Calls launch(Element(), size), where the type of `size` holds that number. No thread's numbers
// may span the end of a `run` of so many elements, and `aligned` says whether all tensors start on
// a pack.
template <class Launch>
void launch_wide(Type type, int64_t run, bool aligned, const Launch& launch) {
  launch_for(type, [&](auto element) {
    constexpr int size = 16 / sizeof element;
    if (aligned && run % size == 0) {
      launch(element, std::integral_constant<int, size>());
    } else {
      launch(element, std::integral_constant<int, 1>());
    }
  });
}

}  // namespace pop::fast
