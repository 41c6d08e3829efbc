// Prints what the intrinsics give, also at their edges, to be compared with what a GPU prints.
#include <cstdio>

__device__ unsigned counter = 5;

__global__ void intrinsics() {
  const int lane = threadIdx.x;
  const int up = __shfl_up_sync(~0u, lane, 3, 8), down = __shfl_down_sync(~0u, lane, 5, 16);
  const int across = __shfl_xor_sync(~0u, lane, 9, 8), named = __shfl_sync(~0u, lane, lane + 3, 4);
  const unsigned same = __match_any_sync(~0u, lane % 5), thirds = __ballot_sync(~0u, lane % 3 == 0);
  const int any = __any_sync(~0u, lane == 7), all = __all_sync(~0u, lane < 31);
  const int odd = __syncthreads_count(lane % 2), everyone = __syncthreads_and(lane < 32);
  if (lane != 13) return;

  printf("shuffles %d %d %d %d\n", up, down, across, named);
  printf("votes %x %x %d %d %d %d\n", same, thirds, any, all, odd, everyone != 0);
  printf("bits %d %d %d %d %x %x\n", __popc(thirds), __ffs(same), __clz(lane), __clz(lane - 13),
         __brev(same), __byte_perm(0x03020100, 0x07060504, 0x2761));
  printf("products %d %u %d\n", __mulhi(-lane << 20, 1 << 20), __umulhi(same, same),
         __mul24(0xffffff, lane));
  printf("rounding %d %d %d %u %d %g\n", __float2int_rn(lane - 0.5f), __float2int_rd(-lane / 2.f),
         __float2int_rz(1e30f * lane), __float2uint_rn(-lane), __float_as_int(lane),
         __saturatef(lane));
  for (int turn = 0; turn < 3; ++turn) printf("increment %u\n", atomicInc(&counter, 6));
  for (int turn = 0; turn < 3; ++turn) printf("decrement %u\n", atomicDec(&counter, 9));
}

int main() {
  intrinsics<<<1, 32>>>();
  return cudaDeviceSynchronize();
}
