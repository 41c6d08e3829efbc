#include "common/fast/instructions.hpp"

namespace pop::fast {

// This file has the flags of all in fast/, so its macros tell what they may use. The function
// itself keeps to the instructions that every x86 has.
#ifdef __x86_64__
[[gnu::target("arch=x86-64")]]
#endif
const char*
missing_instructions() {
#ifdef __AVX2__
  if (!__builtin_cpu_supports("avx2")) return "AVX2";
#endif
#ifdef __AVX512F__
  if (!__builtin_cpu_supports("avx512f")) return "AVX-512";
#endif
#ifdef __AVX512VNNI__
  if (!__builtin_cpu_supports("avx512vnni")) return "AVX-512 VNNI";
#endif
  return nullptr;
}

}  // namespace pop::fast
