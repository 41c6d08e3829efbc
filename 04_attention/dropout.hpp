// Dropout: while training, each element is zeroed with probability `rate`, and the others grow so
// that the average stays. No mask is ever stored. It is a hash of
//
//   seed, step, site, the sequence's number in the global batch, head, element
//
// so backward makes it again, and every device and every split of the batch gets the same one.
#pragma once

#include "common/random.hpp"

namespace pop {

// The mask of one sequence, or of one head of it. Making one takes a few 64-bit hashes, so do
// that outside the inner loop. Asking it then takes two multiplications for two elements.
// [region mask]
struct DropoutMask {
  uint64_t key = 0;
  uint32_t threshold = 0;  // an element is dropped if its 16 bits are below this
  float scale = 1;         // of the others

  // The low 16 bits decide element 2 * pair, and the high 16 bits element 2 * pair + 1.
  HOST_DEVICE uint32_t bits(uint32_t pair) const {
    return fold(fold(pair * uint64_t{0x9e3779b1} + key) * uint64_t{0xd2511f53});
  }
  HOST_DEVICE bool keeps_even(uint32_t bits) const { return (bits & 0xffff) >= threshold; }
  HOST_DEVICE bool keeps_odd(uint32_t bits) const { return bits >= threshold << 16; }

  // What to multiply an element by, forward and backward: 0 or `scale`.
  HOST_DEVICE float factor(uint32_t element) const {
    if (threshold == 0) return 1;
    const uint32_t both = bits(element / 2);
    return (element % 2 ? keeps_odd(both) : keeps_even(both)) ? scale : 0;
  }

  HOST_DEVICE static uint32_t fold(uint64_t x) { return static_cast<uint32_t>(x ^ x >> 32); }
};
// [endregion]

// Passed to a kernel by value. The default drops nothing.
struct Dropout {
  float rate = 0;  // in [0, 1); it is rounded to a multiple of 1/65,536
  uint64_t seed = 0;
  const int* step = nullptr;   // in the device's memory
  int site = 0;                // a number of its own for each place in the model that drops
  int64_t first_sequence = 0;  // of this batch, within the step's global batch

  HOST_DEVICE bool active() const { return rate > 0; }

  // `sequence` counts from the start of this batch.
  HOST_DEVICE DropoutMask mask(int64_t sequence, int head = 0) const {
    if (!active()) return {};
    constexpr uint64_t purpose = 0x64726f70;  // "drop": apart from the seed's other uses
    const Random random = Random(seed).stream(purpose).stream(step ? *step : 0).stream(site);
    const uint32_t rounded = (static_cast<uint32_t>(rate * 131072) + 1) / 2;
    const uint32_t threshold = rounded < 65535 ? rounded : 65535;
    return {random.stream(first_sequence + sequence).bits(head), threshold,
            65536.0f / static_cast<float>(65536 - threshold)};
  }
};

// The number of attention's p[query][key] within its head's mask. Each of the two has 16 bits.
HOST_DEVICE inline uint32_t dropout_element(uint32_t query, uint32_t key) {
  return (query << 16) + key;
}

}  // namespace pop
