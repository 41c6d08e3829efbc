// Rung 2: equal work for every thread, however skewed the ids. The sorted list is cut into chunks
// of one length, without regard to the runs:
//
//   ids      0 0 0 0 | 0 0 0 0 | 0 0 3 3 | 3 3 8 8
//   goes to  table     carry     carry,    carry,
//                                table     table
//
// The chunk in which a run starts adds its part to the table. A chunk that continues a run sets
// that part aside, as its carry. A second kernel then adds each run's carries, in order.
#include "01_embedding/fast/sorted_ids.hpp"
#include "01_embedding/versions.hpp"
#include "common/gpu/cuda.cuh"
#include "common/gpu/elements.hpp"
#include "common/gpu/packed.cuh"

namespace pop::fast {
namespace {

constexpr int chunk_length = 64;
constexpr int in_flight = 2;  // rows that a thread asks for before it waits for the first
constexpr int carries_in_flight = 16;

// sum += scale * term
template <class Element, int Count>
__device__ void add(Vec<float, Count>& sum, const Vec<Element, Count> term, float scale = 1) {
#pragma unroll
  for (int i = 0; i < Count; ++i) sum[i] += scale * read(&term[i]);
}

struct Chunks {
  const int* ids;     // [count], sorted
  const int* tokens;  // [count]
  int64_t count;
  int64_t packs;  // in a row

  __host__ __device__ int64_t size() const { return (count + chunk_length - 1) / chunk_length; }
  __device__ int first_id(int64_t chunk) const { return ids[chunk * chunk_length]; }
  __device__ bool has_carry(int64_t chunk) const {
    return chunk > 0 && ids[chunk * chunk_length - 1] == first_id(chunk);
  }
};

// [region chunks]
// One thread for each chunk and each pack of columns.
template <class Sum, class Term>
__global__ void add_chunks_kernel(Sum* __restrict__ table, Sum* __restrict__ carries,
                                  const Term* __restrict__ rows, Chunks chunks, float scale) {
  const int64_t thread = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const int64_t chunk = thread / chunks.packs, pack = thread % chunks.packs;
  if (chunk >= chunks.size()) return;
  const int* ids = chunks.ids + chunk * chunk_length;
  const int* tokens = chunks.tokens + chunk * chunk_length;
  const int length = min(int64_t{chunk_length}, chunks.count - chunk * chunk_length);
  const int carried_id = chunks.has_carry(chunk) ? ids[0] : -1;

  Sum sum{};
  for (int first = 0; first < length; first += in_flight) {
    Term terms[in_flight];
    Sum totals[in_flight];
    Sum* targets[in_flight];  // null unless a run ends here
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      const int place = first + i;
      terms[i] = place < length ? rows[tokens[place] * chunks.packs + pack] : Term{};
      totals[i] = {};
      targets[i] = nullptr;
      if (place >= length || (place + 1 < length && ids[place + 1] == ids[place])) continue;
      if (ids[place] == carried_id) {
        targets[i] = &carries[thread];
      } else {
        targets[i] = &table[ids[place] * chunks.packs + pack];
        totals[i] = *targets[i];
      }
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      add(sum, terms[i]);
      if (!targets[i]) continue;
      add(totals[i], sum, scale);
      *targets[i] = totals[i];
      sum = {};
    }
  }
}
// [endregion]

// [region carries]
// The same threads. Those at the first carry of a run add up all of its carries.
template <class Sum>
__global__ void add_carries_kernel(Sum* __restrict__ table, const Sum* __restrict__ carries,
                                   Chunks chunks) {
  const int64_t thread = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const int64_t first = thread / chunks.packs, pack = thread % chunks.packs;
  if (first >= chunks.size() || !chunks.has_carry(first)) return;
  const int id = chunks.first_id(first);
  if (chunks.has_carry(first - 1) && chunks.first_id(first - 1) == id) return;

  // The commonest word has the most carries, and everybody waits for it. So ask for many at once.
  const auto in_run = [&](int64_t c) { return c < chunks.size() && chunks.first_id(c) == id; };
  Sum sum = table[id * chunks.packs + pack];
  for (int64_t chunk = first; in_run(chunk); chunk += carries_in_flight) {
    Sum terms[carries_in_flight] = {};
    bool wanted[carries_in_flight];
#pragma unroll
    for (int i = 0; i < carries_in_flight; ++i) wanted[i] = in_run(chunk + i);
#pragma unroll
    for (int i = 0; i < carries_in_flight; ++i) {
      if (wanted[i]) terms[i] = carries[(chunk + i) * chunks.packs + pack];
    }
#pragma unroll
    for (int i = 0; i < carries_in_flight; ++i) add(sum, terms[i]);
  }
  table[id * chunks.packs + pack] = sum;
}
// [endregion]

template <class Element, int Count>
void launch(Context& context, Tensor table, Tensor rows, Tensor ids, float scale) {
  using Sum = Vec<float, Count>;
  const SortedIds sorted(context, ids, table.size(0));
  const Chunks chunks{sorted.ids.ints(), sorted.tokens.ints(), ids.count(), rows.size(1) / Count};
  const Scratch carries(context, {chunks.size(), rows.size(1)});

  const unsigned blocks = blocks_for(chunks.size() * chunks.packs, 128);
  add_chunks_kernel<<<blocks, 128>>>(table.as<Sum>(), carries.as<Sum>(),
                                     rows.as<Vec<Element, Count>>(), chunks, scale);
  CUDA_CHECK_LAUNCH();
  add_carries_kernel<<<blocks, 128>>>(table.as<Sum>(), carries.as<Sum>(), chunks);
  CUDA_CHECK_LAUNCH();
}

}  // namespace

void scatter_add_chunked(Context& context, Tensor table, Tensor rows, Tensor ids, float scale) {
  if (rows.count() == 0) return;
  const bool wide = rows_aligned(table, 16) && rows_aligned(rows, 4 * size_of(rows.type));
  with_element(rows.type, [&](auto element) {
    using Element = decltype(element);
    (wide ? launch<Element, 4> : launch<Element, 1>)(context, table, rows, ids, scale);
  });
}

}  // namespace pop::fast
