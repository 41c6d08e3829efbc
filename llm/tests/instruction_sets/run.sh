#!/usr/bin/env bash
# Tests the 8-bit vector code on each instruction set that it serves, from an x86 machine with AVX2.
# Arm's runs under qemu-user. qemu has no AVX-512 or VNNI, so SIMDe imitates those instructions.
# It needs the packages g++-aarch64-linux-gnu, qemu-user and libsimde-dev.
set -euo pipefail
cd "$(dirname "$0")/../../.."
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

here=llm/tests/instruction_sets
flags=(-std=c++17 -I. -fopenmp -Wall -Wextra -Wno-psabi -Werror -ffunction-sections)
tuned=(-O3 -fno-math-errno -fno-trapping-math -ffp-contract=fast)
plain=("$here/main.cpp" llm/int8/cpu/int8.cpp common/{buffer,compare,context,random,tensor}.cpp
  common/fast/instructions.cpp common/gpu/no_{emulator,gpu}.cpp common/support/{files,profile,strings}.cpp
  common/support/host/{limits,threads}.cpp)

for compiler in g++ aarch64-linux-gnu-g++; do
  "$compiler" "${flags[@]}" -DPOP_BUILT_{NVCC,GPU,CUDA,HOPPER}=0 -r -nostdlib \
    "${plain[@]}" -o "$out/$compiler.o"
done

# try NAME FMA COMPILER RUNNER FLAGS...
try() {
  printf '%-32s' "$1:"
  "$3" "${flags[@]}" "${tuned[@]}" "${@:5}" llm/int8/fast/*.cpp "$out/$3.o" -Wl,--gc-sections \
    -o "$out/program"
  QEMU_LD_PREFIX=/usr/aarch64-linux-gnu OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive \
    "$4" "$out/program" "$2"
}
imitated=(-mavx2 -mfma -include "$here/simde.h")
try "any CPU" no-fma g++ env
try "AVX2" fma g++ env -mavx2 -mfma
try "AVX-VNNI, through SIMDe" fma g++ env "${imitated[@]}" -DIMITATE_VNNI
try "AVX-512, through SIMDe" fma g++ env "${imitated[@]}" -DIMITATE_AVX512
try "AVX-512 VNNI, through SIMDe" fma g++ env "${imitated[@]}" -DIMITATE_AVX512 -DIMITATE_VNNI
try "NEON, under qemu" fma aarch64-linux-gnu-g++ qemu-aarch64
try "NEON dotprod, under qemu" fma aarch64-linux-gnu-g++ qemu-aarch64 -march=armv8.2-a+dotprod

for cpu in alderlake skylake-avx512 icelake-server; do
  g++ "${flags[@]}" "${tuned[@]}" -march=$cpu -c llm/int8/fast/linear_2*.cpp -o "$out/real.o"
  echo "The real instructions compile for $cpu"
done
