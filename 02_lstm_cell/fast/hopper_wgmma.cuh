// The largest matmul that Hopper's tensor cores take as one instruction.
#pragma once

#include "common/gpu/hopper.cuh"

namespace pop::fast {

#define EIGHT_SUMS(i)                                                                        \
  "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), "+f"(sums[i + 4]), \
      "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])

#define WGMMA(shape_and_types, layouts)                                                   \
  asm volatile(                                                                           \
      "{ .reg .pred add; setp.ne.b32 add, %130, 0;\n"                                     \
      "wgmma.mma_async.sync.aligned." shape_and_types                                     \
      " "                                                                                 \
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11,"                                \
      " %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23,"                      \
      " %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35,"                      \
      " %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47,"                      \
      " %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59,"                      \
      " %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, %70, %71,"                      \
      " %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83,"                      \
      " %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95,"                      \
      " %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107,"              \
      " %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, %118, %119,"          \
      " %120, %121, %122, %123, %124, %125, %126, %127},"                                 \
      " %128, %129, add, 1, 1" layouts "; }"                                              \
      : EIGHT_SUMS(0), EIGHT_SUMS(8), EIGHT_SUMS(16), EIGHT_SUMS(24), EIGHT_SUMS(32),     \
        EIGHT_SUMS(40), EIGHT_SUMS(48), EIGHT_SUMS(56), EIGHT_SUMS(64), EIGHT_SUMS(72),   \
        EIGHT_SUMS(80), EIGHT_SUMS(88), EIGHT_SUMS(96), EIGHT_SUMS(104), EIGHT_SUMS(112), \
        EIGHT_SUMS(120)                                                                   \
      : "l"(a), "l"(b), "r"(int{add}))

// In shared memory, k runs along the rows of a and of b. Only for `plain` does it run down b.
enum class Operands { plain, b_transposed, e4m3, e5m2_by_e4m3 };

// A warpgroup starts sums[64, 256] (+)= a[64, k] · b[k, 256], with a and b in shared memory. k is
// 32 bytes long: 16 numbers in bf16, 32 in fp8. Warp w holds rows 16 w to 16 w + 15, as 32 results
// of mma_16x8x16 side by side.
template <Operands operands>
__device__ inline void wgmma_64x256(float (&sums)[128], uint64_t a, uint64_t b, bool add) {
  if constexpr (operands == Operands::plain) WGMMA("m64n256k16.f32.bf16.bf16", ", 0, 1");
  if constexpr (operands == Operands::b_transposed) WGMMA("m64n256k16.f32.bf16.bf16", ", 0, 0");
  if constexpr (operands == Operands::e4m3) WGMMA("m64n256k32.f32.e4m3.e4m3", "");
  if constexpr (operands == Operands::e5m2_by_e4m3) WGMMA("m64n256k32.f32.e5m2.e4m3", "");
}

#undef WGMMA
#undef EIGHT_SUMS

}  // namespace pop::fast
