// The layouts in which UndefinedBehaviorSanitizer describes a check.
#pragma once

#include <cstdint>

namespace pop_emulator::sanitizer {

struct Place {
  const char* file;
  uint32_t line, column;
};

struct Type {
  uint16_t kind, info;  // info is 2 * log2(bits) + is_signed for an integer, and bits for a float
  char name[1];

  int integer_bits() const { return 1 << (info >> 1); }
  bool is_signed() const { return info & 1; }
  int64_t integer(uintptr_t value) const {
    const int unused = is_signed() && integer_bits() < 64 ? 64 - integer_bits() : 0;
    return static_cast<int64_t>(value << unused) >> unused;
  }
};

struct TwoTypes {  // an array and its index, a shift's operands, or a conversion's from and to
  Place place;
  const Type *first, *second;
};

struct Alignment {
  Place place;
  const Type* type;
  uint8_t log_alignment;
};

}  // namespace pop_emulator::sanitizer
