// Conversions and shifts that overflow in a kernel, and that the rewriter did not see: one without
// a cast, or within a macro. See include/emulator/arithmetic.h.
#include "tools/emulator/checker/sanitizer.hpp"
#include "tools/emulator/checker/session.hpp"
#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {
namespace {

template <class From>
uint64_t converted_on_gpu(From x, const sanitizer::Type& to) {
  if (to.integer_bits() > 32) {
    return to.is_signed() ? to_integer<int64_t>(x) : to_integer<uint64_t>(x);
  }
  return to.is_signed() ? static_cast<uint32_t>(to_integer<int32_t>(x)) : to_integer<uint32_t>(x);
}

struct Conversion {
  double from;
  uint64_t result;

  Conversion(const sanitizer::TwoTypes& types, uintptr_t bits) {
    const bool single = types.first->info == 32;
    const float narrow = __uint_as_float(static_cast<unsigned>(bits));
    from = single ? narrow : __longlong_as_double(static_cast<long long>(bits));
    result =
        single ? converted_on_gpu(narrow, *types.second) : converted_on_gpu(from, *types.second);
  }
};

void may_differ(const sanitizer::Place& place, const char* what, const char* remedy) {
  const Unwatched unwatched;
  if (!first_time(Fault::none, &place)) return;
  leave_unchecked(words(place.file, ":", place.line, " ", what,
                        ", and a GPU's result may differ from this one. ", remedy));
}

}  // namespace
}  // namespace pop_emulator

using namespace pop_emulator;

extern "C" {

__thread bool pop_emulator_correction_waits;
__thread uint64_t pop_emulator_correction;

void pop_emulator_correct_conversion(const sanitizer::TwoTypes* types, uintptr_t bits) {
  if (!running_block || !running_block->checked || types->first->info > 64 ||
      types->second->integer_bits() > 64)
    return;
  const Conversion conversion(*types, bits);
  // x86 converts only to signed numbers, so g++ takes 2^63 off first, and flips that bit after.
  const bool flips = types->second->integer_bits() == 64 && !types->second->is_signed() &&
                     conversion.from >= 0x1p63;
  pop_emulator_correction = conversion.result ^ uint64_t { flips } << 63;
  pop_emulator_correction_waits = true;
}

void __ubsan_handle_float_cast_overflow(const sanitizer::TwoTypes* types, uintptr_t bits) {
  if (!watched || tracer) return;
  const double x = Conversion(*types, bits).from;
#ifdef __aarch64__
  if (x == x) return;  // it clamps as a GPU does
#endif
  const bool only_narrowed = x < INT_MAX && x > (types->second->is_signed() ? INT_MIN : -1);
  if (only_narrowed) return;
  may_differ(types->place, "turns a float into an integer that cannot hold it",
             "Write the cast, as in (int)x, in the kernel itself.");
}

void __ubsan_handle_shift_out_of_bounds(const sanitizer::TwoTypes* types, uintptr_t value,
                                        uintptr_t) {
  if (!watched || tracer || value == 0) return;
  may_differ(types->place, "shifts a number by all its bits or more",
             "Write the shift in the kernel itself, outside any macro.");
}

}  // extern "C"
