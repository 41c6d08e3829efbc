// Each kernel adds the mirror images of eight tiles, and waits for its copies in another way.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_pipeline.h>

#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/ptx>
#include <cuda/semaphore>

#include "../arrays.cuh"

namespace cg = cooperative_groups;

constexpr int tile = 64, tiles = 8;
constexpr size_t tile_bytes = tile * sizeof(int);
constexpr auto in_block = cuda::thread_scope_block;

__device__ void use(int* out, const int* staged, int i) { out[i] += staged[tile - 1 - i]; }

__global__ void with_group(int* out, const int* in) {
  const auto block = cg::this_thread_block();
  __shared__ int staged[2][tile];
  cg::memcpy_async(block, staged[0], in, sizeof staged[0]);
  for (int n = 0; n < tiles; ++n) {
    const int next = n + 1 < tiles ? tile : 0;
    cg::memcpy_async(block, staged[(n + 1) % 2], next, in + (n + 1) * tile, next);
    next ? cg::wait_prior<1>(block) : cg::wait(block);
    use(out, staged[n % 2], threadIdx.x);
    block.sync();
  }
}

__global__ void with_barrier(int* out, const int* in) {
  const auto block = cg::this_thread_block();
  __shared__ alignas(16) int staged[tile];
  __shared__ cuda::barrier<in_block> barrier;
  if (threadIdx.x == 0) init(&barrier, tile);
  block.sync();
  for (int n = 0; n < tiles; ++n) {
    cuda::memcpy_async(block, staged, in + n * tile, cuda::aligned_size_t<16>(tile_bytes), barrier);
    barrier.arrive_and_wait();
    use(out, staged, threadIdx.x);
    barrier.wait(barrier.arrive());
  }
}

__global__ void with_own_pipeline(int* out, const int* in) {
  __shared__ int staged[tiles][tile];
  const int i = threadIdx.x;
  auto pipeline = cuda::make_pipeline();
  for (int n = 0; n < tiles; ++n) {
    pipeline.producer_acquire();
    cuda::memcpy_async(&staged[n][i], &in[n * tile + i], sizeof(int), pipeline);
    pipeline.producer_commit();
  }
  for (int n = 0; n < tiles; ++n) {
    pipeline.consumer_wait();
    __syncthreads();
    use(out, staged[n], i);
    pipeline.consumer_release();
  }
}

// The last warp only copies.
__global__ void with_roles(int* out, const int* in) {
  const auto block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<32>(block);
  __shared__ int staged[2][tile];
  __shared__ cuda::pipeline_shared_state<in_block, 2> state;
  const bool copies = threadIdx.x >= tile;
  auto pipeline = cuda::make_pipeline(
      block, &state, copies ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
  for (int n = 0; n < tiles; ++n) {
    if (copies) {
      pipeline.producer_acquire();
      cuda::memcpy_async(warp, staged[n % 2], in + n * tile, tile_bytes, pipeline);
      pipeline.producer_commit();
    } else {
      pipeline.consumer_wait();
      use(out, staged[n % 2], threadIdx.x);
      pipeline.consumer_release();
    }
  }
}

__global__ void with_primitives(int* out, const int* in) {
  __shared__ int staged[tile];
  for (int n = 0; n < tiles; ++n) {
    __pipeline_memcpy_async(&staged[threadIdx.x], &in[n * tile + threadIdx.x], sizeof(int));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    use(out, staged, threadIdx.x);
    __syncthreads();
  }
}

__global__ void with_bulk_copies(int* out, const int* in) {
  namespace ptx = cuda::ptx;
  __shared__ alignas(16) int staged[tile];
  __shared__ alignas(16) int sums[tile];
  __shared__ cuda::barrier<in_block> barrier;
  if (threadIdx.x == 0) init(&barrier, tile);
  sums[threadIdx.x] = out[threadIdx.x];
  ptx::fence_proxy_async(ptx::space_shared);
  __syncthreads();
  for (int n = 0; n < tiles; ++n) {
    const cuda::aligned_size_t<16> bytes(sizeof staged);
    if (threadIdx.x == 0) cuda::device::memcpy_async_tx(staged, in + n * tile, bytes, barrier);
    barrier.wait(cuda::device::barrier_arrive_tx(barrier, 1, threadIdx.x == 0 ? sizeof staged : 0));
    use(sums, staged, threadIdx.x);
    ptx::fence_proxy_async(ptx::space_shared);
    __syncthreads();
  }
  if (threadIdx.x > 0) return;
  ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out, sums, sizeof sums);
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> turn(1);

// A block for each tile. Its barrier is no mbarrier, since it has the scope of the device.
__global__ void with_semaphore(int* out, const int* in) {
  __shared__ int staged[tile];
  __shared__ cuda::barrier<cuda::thread_scope_device> barrier;
  if (threadIdx.x == 0) init(&barrier, tile);
  __syncthreads();
  cuda::memcpy_async(cg::this_thread_block(), staged, in + blockIdx.x * tile, tile_bytes, barrier);
  if (threadIdx.x == 0) turn.acquire();
  barrier.arrive_and_wait();
  use(out, staged, threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) turn.release();
}

int main() {
  const std::vector<int> in = numbers<int>(tiles * tile);
  std::vector<int> expected(tile);
  for (int i = 0; i < tiles * tile; ++i) expected[tile - 1 - i % tile] += 7 * in[i];

  DeviceArray<int> device_in(in), out(std::vector<int>(tile, 0));
  with_group<<<1, tile>>>(out.data, device_in.data);
  with_barrier<<<1, tile>>>(out.data, device_in.data);
  with_own_pipeline<<<1, tile>>>(out.data, device_in.data);
  with_roles<<<1, tile + 32>>>(out.data, device_in.data);
  with_primitives<<<1, tile>>>(out.data, device_in.data);
  with_bulk_copies<<<1, tile>>>(out.data, device_in.data);
  with_semaphore<<<tiles, tile>>>(out.data, device_in.data);
  return compare(out.to_host(), expected);
}
