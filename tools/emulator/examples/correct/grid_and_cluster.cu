// Sums that pass from tiles to blocks, through a cluster's shared memory, and across the grid.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <cuda/atomic>

#include "../arrays.cuh"

namespace cg = cooperative_groups;

template <class Group>
__device__ int sum_in(const Group& group, int* scratch, int value) {
  const int rank = group.thread_rank();
  for (int half = group.size() / 2; half > 0; half /= 2) {
    scratch[rank] = value;
    group.sync();
    if (rank < half) value += scratch[rank + half];
    group.sync();
  }
  return value;
}

__global__ void __cluster_dims__(2, 1, 1) sum_clusters(int* sums, const int* in) {
  const cg::cluster_group cluster = cg::this_cluster();
  const auto tile = cg::tiled_partition<32>(cg::this_thread_block());
  __shared__ int scratch[4][32], total;
  if (threadIdx.x == 0) total = 0;
  cluster.sync();
  const int sum = sum_in(tile, scratch[tile.meta_group_rank()], in[cg::this_grid().thread_rank()]);
  if (tile.thread_rank() == 0) atomicAdd(cluster.map_shared_rank(&total, 0), sum);
  cluster.sync();
  if (cluster.thread_rank() == 0) sums[cg::this_grid().cluster_rank()] = total;
}

__global__ void sum_grid(int* total, int* doubled, const int* sums) {
  const cg::grid_group grid = cg::this_grid();
  if (threadIdx.x == 0) doubled[blockIdx.x] = 2 * sums[blockIdx.x];
  grid.sync();
  const int next = doubled[(blockIdx.x + 1) % gridDim.x] / 2;
  grid.barrier_wait(grid.barrier_arrive());
  if (threadIdx.x == 0) doubled[blockIdx.x] = 0;
  if (threadIdx.x % 3 == 1) {
    const cuda::atomic_ref<int, cuda::thread_scope_device> all(*total);
    const int share = threadIdx.x == 4 ? next : 0;
    cg::reduce_update_async(cg::coalesced_threads(), all, share, cg::plus<int>());
  }
}

int main() {
  const std::vector<int> in = numbers<int>(6 * 128);
  DeviceArray<int> device_in(in), sums(3), doubled(3), total(std::vector<int>{0});
  sum_clusters<<<6, 128>>>(sums.data, device_in.data);
  void* arguments[] = {&total.data, &doubled.data, &sums.data};
  check(cudaLaunchCooperativeKernel(sum_grid, 3, 32, arguments));
  return compare(total.to_host(), sum_of(in));
}
