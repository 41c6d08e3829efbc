// What the forms of memcpy_async share: the size that promises an alignment, and the copy itself.
#pragma once

#include "../groups/support.h"

namespace cuda {

template <size_t Alignment>
struct aligned_size_t {
  static constexpr size_t align = Alignment;
  size_t value;

  POP_INLINE constexpr explicit aligned_size_t(size_t bytes) : value(bytes) {}
  POP_INLINE constexpr operator size_t() const { return value; }
};

}  // namespace cuda

namespace pop_emulator {

struct OneThread {
  POP_INLINE unsigned thread_rank() const { return 0; }
  POP_INLINE unsigned size() const { return 1; }
  POP_INLINE void sync() const {}
};

template <class Size>
constexpr size_t promised_alignment = 1;
template <size_t Alignment>
constexpr size_t promised_alignment<cuda::aligned_size_t<Alignment>> = Alignment;

template <class Group, class Size>
POP_INLINE void copy_as_group(const Group& group, void* to, const void* from, Size bytes) {
  copy_share_async(to, from, bytes, promised_alignment<Size>, group.thread_rank(), group.size());
}

}  // namespace pop_emulator
