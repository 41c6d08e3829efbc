// Cooperative groups, libcu++ and CUB: what each thread gets from each operation.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cstdio>
#include <cub/cub.cuh>
#include <cuda/atomic>
#include <cuda/functional>

namespace cg = cooperative_groups;

constexpr int threads = 128, most_rows = 96;

struct Table {
  char names[most_rows][64];
  int values[most_rows][threads];
  int rows;
};

struct Rows {
  Table* table;
  int row = 0;

  __device__ void add(const char* name, int value) {
    table->values[row][threadIdx.y * blockDim.x + threadIdx.x] = value;
    if (threadIdx.x + threadIdx.y == 0) {
      for (int i = 0; i < 63 && name[i]; ++i) table->names[row][i] = name[i];
      table->rows = row + 1;
    }
    ++row;
  }
};
#define SHOW(...) rows.add(#__VA_ARGS__, (__VA_ARGS__))

struct Triple {
  int a;
  short b;
  double c;
};

struct Append {  // associative, and not commutative: it keeps the last four digits
  __host__ __device__ int operator()(int a, int b) const {
    int shift = 1;
    while (shift <= b) shift *= 10;
    return (a * shift + b) % 10000;
  }
};

__global__ void groups(Table* table) {
  __shared__ cg::block_tile_memory<threads> memory;
  const cg::thread_block block = cg::this_thread_block(memory);
  const int i = block.thread_rank(), x = i * 37 % 101 - 20;
  const float f = 1.0f / (i + 1);
  Rows rows{table};

  const auto eight = cg::tiled_partition<8>(block);
  const auto pair = cg::tiled_partition<2>(eight);
  SHOW(eight.meta_group_rank() * 100 + eight.meta_group_size());
  SHOW(pair.meta_group_rank() * 100 + pair.meta_group_size());
  SHOW(eight.shfl(x, 11));
  SHOW(eight.shfl_up(x, 3));
  SHOW(eight.shfl_down(Triple{x, 1, 2.0 * i}, 2).c);
  SHOW(eight.shfl_xor(x, 5));
  SHOW(eight.ballot(x > 30) * 4 + eight.any(x > 75) * 2 + eight.all(x > -15));
  SHOW(eight.match_any(x % 3));
  SHOW(cg::reduce(eight, x, cg::less<int>()));
  SHOW(__float_as_int(cg::reduce(cg::tiled_partition<32>(block), f, cg::plus<float>())));
  SHOW(cg::inclusive_scan(eight, i % 9 + 1, Append()));
  SHOW(cg::exclusive_scan(eight, x, cg::greater<int>()));
  SHOW(cg::invoke_one_broadcast(eight, [&] { return i / 8; }));

  const auto wide = cg::tiled_partition<64>(block);
  SHOW(wide.thread_rank() * 100 + wide.meta_group_rank() * 10 + wide.meta_group_size());
  SHOW(wide.shfl(x, 40));
  SHOW(wide.any(i == 100) * 2 + wide.all(i != 3));
  SHOW(cg::reduce(wide, x, cg::plus<int>()));
  SHOW(cg::exclusive_scan(wide, x));

  const cg::thread_group dynamic = cg::tiled_partition(block, 4);
  SHOW(dynamic.thread_rank() * 10 + dynamic.size());

  const auto warp = cg::tiled_partition<32>(block);
  const cg::coalesced_group side = cg::binary_partition(warp, x > 40);
  SHOW(side.thread_rank() * 100 + side.size());
  SHOW(side.meta_group_rank() * 10 + side.meta_group_size());
  SHOW(side.shfl(x, 1));
  SHOW(side.shfl_up(x, 2));
  SHOW(side.shfl_down(x, 2));
  SHOW(side.ballot(x % 2));
  SHOW(cg::reduce(side, x, cg::plus<int>()));
  SHOW(cg::exclusive_scan(side, x));
  const cg::coalesced_group label = cg::labeled_partition(warp, i * i % 7);
  SHOW(label.thread_rank() * 100 + label.size());
  SHOW(label.meta_group_rank() * 10 + label.meta_group_size());
}

__global__ void atomics(Table* table) {
  __shared__ int ints[threads];
  __shared__ float floats[threads];
  const int i = threadIdx.x;
  Rows rows{table};
  ints[i] = floats[i] = i - 60;
  cuda::atomic_ref<int, cuda::thread_scope_block> number(ints[i]);
  cuda::atomic_ref<float, cuda::thread_scope_device> real(floats[i]);
  int expected = 7;
  SHOW(number.fetch_max(-3));
  SHOW(number.fetch_min(40, cuda::memory_order_relaxed));
  SHOW(number.compare_exchange_strong(expected, 99) * 1000);
  SHOW(expected);
  SHOW(number ^= 5);
  SHOW(number-- * 2);
  SHOW(number.exchange(1));
  SHOW(real.fetch_sub(0.5f) * 2);
  SHOW(real.load() * 2);
}

struct Running {
  int total;
  __device__ int operator()(int more) { return (total += more) - more; }
};

__global__ void primitives(Table* table, const int* in) {
  using WarpReduce = cub::WarpReduce<int, 16>;
  using WarpScan = cub::WarpScan<int, 8>;
  using Reduce = cub::BlockReduce<int, threads>;
  using Scan = cub::BlockScan<int, threads>;
  using Load = cub::BlockLoad<int, threads, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Store = cub::BlockStore<int, threads, 2, cub::BLOCK_STORE_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<float, threads, 2, int>;
  __shared__ WarpReduce::TempStorage of_sixteen[threads / 16][2];
  __shared__ WarpScan::TempStorage of_eight[threads / 8][2];
  __shared__ Reduce::TempStorage reduce[2];
  __shared__ Scan::TempStorage scan[3];
  __shared__ Load::TempStorage load;
  __shared__ Store::TempStorage store;
  __shared__ Sort::TempStorage sort;
  __shared__ int stored[2 * threads];
  const int i = threadIdx.x, x = in[i], digit = i % 9 + 1;
  Rows rows{table};
  int result, total, items[2];

  result = WarpReduce(of_sixteen[i / 16][0]).Sum(x, 11);
  rows.add("WarpReduce", i % 16 ? 0 : result);
  result = WarpReduce(of_sixteen[i / 16][1]).HeadSegmentedSum(x, i % 16 % 5 == 0);
  rows.add("HeadSegmentedSum", i % 16 % 5 ? 0 : result);
  WarpScan(of_eight[i / 8][0]).InclusiveScan(digit, result, Append());
  rows.add("WarpScan", result);
  WarpScan(of_eight[i / 8][1]).ExclusiveSum(x, result, total);
  rows.add("WarpScan, exclusive", result * 1000 + total);

  result = Reduce(reduce[0]).Reduce(digit, Append(), 70);
  rows.add("BlockReduce", i ? 0 : result);
  Load(load).Load(in, items, 200, -1);
  rows.add("BlockLoad", items[0] * 1000 + items[1]);
  result = Reduce(reduce[1]).Reduce(items, cuda::maximum<>());
  rows.add("BlockReduce, items", i ? 0 : result);
  Scan(scan[0]).InclusiveScan(digit, result, Append(), total);
  rows.add("BlockScan", result * 10000 + total);
  Scan(scan[1]).ExclusiveScan(x, result, 50, cuda::maximum<>());
  rows.add("BlockScan, from 50", result);

  float keys[2] = {items[0] / 4.0f, -items[1] / 4.0f};
  int origins[2] = {2 * i, 2 * i + 1};
  Sort(sort).SortDescendingBlockedToStriped(keys, origins);
  rows.add("BlockRadixSort", origins[0] * 1000 + origins[1]);

  Running running{1000};
  Scan(scan[2]).ExclusiveSum(items, items, running);
  Store(store).Store(stored, items);
  __syncthreads();
  rows.add("BlockScan, BlockStore", stored[i] + stored[threads + i]);
}

template <class T>
T* managed(int count) {
  T* data;
  cudaMallocManaged(&data, count * sizeof(T));
  memset((void*)data, 0, count * sizeof(T));
  return data;
}

void print(const char* name, const int* values, int count) {
  if (cudaDeviceSynchronize() != cudaSuccess) exit(1);
  printf("%s:", name);
  for (int i = 0; i < count; ++i) printf(" %d", values[i]);
  printf("\n");
}

void print(const Table* table) {
  if (cudaDeviceSynchronize() != cudaSuccess) exit(1);
  for (int row = 0; row < table->rows; ++row) print(table->names[row], table->values[row], threads);
}

struct IsOdd {
  __host__ __device__ bool operator()(int n) const { return n % 2 != 0; }
};
struct ByTens {
  __host__ __device__ bool operator()(int a, int b) const { return a / 10 < b / 10; }
};

#define RUN(function, ...)                                   \
  do {                                                       \
    void* storage = nullptr;                                 \
    size_t bytes = 0;                                        \
    cub::function(storage, bytes, __VA_ARGS__);              \
    cudaMalloc(&storage, bytes);                             \
    if (cub::function(storage, bytes, __VA_ARGS__)) exit(1); \
    cudaDeviceSynchronize();                                 \
    cudaFree(storage);                                       \
  } while (false)

void device_wide(const int* in) {
  constexpr int n = 40;
  int *out = managed<int>(n), *more = managed<int>(n), *count = managed<int>(1);
  int *keys = managed<int>(n), *offsets = managed<int>(4);
  for (int i = 0; i < n; ++i) keys[i] = i * i / 90;
  for (int i = 0; i < 4; ++i) offsets[i] = i / 2 * 25 + i / 3 * 15;

  RUN(DeviceReduce::Sum, in, out, n);
  RUN(DeviceReduce::Min, in, out + 1, 0);
  RUN(DeviceReduce::ArgMax, keys, out + 2, out + 3, 38);
  print("DeviceReduce", out, 4);
  RUN(DeviceReduce::ReduceByKey, keys, more, in, out, count, cuda::minimum<>(), n);
  print("ReduceByKey", out, *count);
  RUN(DeviceSegmentedReduce::Max, in, out, 3, offsets, offsets + 1);
  print("DeviceSegmentedReduce", out, 3);
  RUN(DeviceScan::InclusiveSum, in, out, n);
  RUN(DeviceScan::ExclusiveSum, out, n);
  print("DeviceScan", out, n);
  RUN(DeviceScan::ExclusiveScanByKey, keys, in, out, cuda::maximum<>(), 10, n);
  print("ExclusiveScanByKey", out, n);
  RUN(DeviceRadixSort::SortKeysDescending, in, out, n);
  print("SortKeysDescending", out, n);
  RUN(DeviceRadixSort::SortPairs, in, out, keys, more, n, 1, 4);
  print("SortPairs, bits 1 to 3", out, n);
  print("its values", more, n);
  cub::DoubleBuffer<int> both(out, more);
  RUN(DeviceRadixSort::SortKeys, both, n);
  print("SortKeys, two buffers", both.Current(), n);
  RUN(DeviceSegmentedRadixSort::SortKeys, in, out, n, 3, offsets, offsets + 1);
  print("DeviceSegmentedRadixSort", out, n);
  RUN(DeviceMergeSort::StableSortKeysCopy, in, out, n, ByTens());
  print("DeviceMergeSort", out, n);
  RUN(DeviceSelect::If, in, out, count, n, IsOdd());
  const int odd = *count;
  RUN(DeviceSelect::Flagged, out, keys, count, odd);
  print("DeviceSelect", out, *count);
  RUN(DeviceSelect::Unique, keys, out, count, n);
  print("Unique", out, *count);
  RUN(DevicePartition::If, in, out, count, n, IsOdd());
  print("DevicePartition", out, n);
  RUN(DeviceRunLengthEncode::Encode, keys, more, out, count, n);
  print("Encode", out, *count);
  RUN(DeviceRunLengthEncode::NonTrivialRuns, keys, out, more, count, n);
  print("NonTrivialRuns", out, *count);
  RUN(DeviceHistogram::HistogramEven, in, out, 8, -10, 60, n);
  print("HistogramEven", out, 7);
  RUN(DeviceHistogram::HistogramRange, in, out, 3, offsets + 1, n);
  print("HistogramRange", out, 2);
}

int main() {
  int* in = managed<int>(2 * threads);
  for (int i = 0; i < 2 * threads; ++i) in[i] = i * 37 % 101 - 20;
  Table* tables = managed<Table>(3);
  groups<<<1, dim3(16, threads / 16)>>>(tables);
  atomics<<<1, threads>>>(tables + 1);
  primitives<<<1, threads>>>(tables + 2, in);
  for (int i = 0; i < 3; ++i) print(tables + i);
  device_wide(in);
}
