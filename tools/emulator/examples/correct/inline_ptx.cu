// The ways in which programs write inline PTX: through macros, in several statements, with loops.
#include "../arrays.cuh"

#define PTX asm volatile
#define FORWARD(...) asm(__VA_ARGS__)
#define TWO(x) "+r"(x[0]), "+r"(x[1])
#define BINARY(opcode, to, a, b) asm(#opcode " %0, %1, %2;" : "=r"(to) : "r"(a), "r"(b))

template <int shift>
__device__ int scaled(int x) {
  asm("shl.b32 %0, %0, %1 + 1;" : "+r"(x) : "n"(shift));
  return x;
}

__global__ void compute(int* out) {
  int pair[2] = {3, 4};
  PTX("add.s32 %0, %0, %1;  // a comment; and no instruction\n\t"
#if __CUDA_ARCH__ >= 700
      "mul.lo.s32 %1, %1, %1;"
#else
      "mov.s32 %1, 0;"
#endif
      : TWO(pair));
  FORWARD("sub.s32 %0, %1, %2;" : "=r"(out[0]) : "r"(pair[1]), "r"(pair[0] > 0 ? pair[0] : 0));
  BINARY(max.s32, out[1], -5, scaled<2>(out[0]));

  // A register lives until its brace is closed, even in another statement.
  asm volatile("{ .reg .u32 kept;");
  asm volatile("mov.u32 kept, %ntid.x;");
  asm volatile("add.u32 %0, kept, 10; }" : "=r"(out[2]));

  asm("{ .reg .s32 n<2>; .reg .pred more;\n"
      "  mov.s32 n0, %1; mov.s32 n1, 1;\n"
      "again: mul.lo.s32 n1, n1, n0; sub.s32 n0, n0, 1; setp.gt.s32 more, n0, 0;\n"
      "  @more bra again;\n"
      "  st.global.s32 [%2 + 4 * 4], n1; mov.s32 %0, n0; }"
      : "=r"(out[3])
      : "r"(5), "l"(out)
      : "memory");
}

int main() {
  asm volatile("nop");  // the host's own
  DeviceArray<int> out(5);
  compute<<<1, 1>>>(out.data);
  return compare(out.to_host(), {9, 72, 11, 0, 120});
}
