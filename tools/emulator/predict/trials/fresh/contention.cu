// Kernels whose threads queue for a bank of shared memory or for an atomic.
#include "../trial.cuh"

// Multiplies pairs of 32 by 32 matrices, the second transposed. Bound by bank conflicts.
__global__ void small_grams(float* out, const float* a, const float* b) {
  __shared__ float left[32][32], right[32][32];
  const int x = threadIdx.x, y = threadIdx.y, i = blockIdx.x * 1024 + y * 32 + x;
  left[y][x] = a[i];
  right[y][x] = b[i];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 32; ++k) sum += left[y][k] * right[x][k];
  out[i] = sum;
}

// A thread takes the running sum of one row of a staged tile. Bound by bank conflicts.
__global__ void scan_tile_rows(float* out, const float* in, int width) {
  __shared__ float tile[128 * 64];
  const int base = blockIdx.x * 128 * width, t = threadIdx.x;
  for (int i = t; i < 128 * width; i += 128) tile[i] = in[base + i];
  __syncthreads();
  for (int k = 1; k < width; ++k) tile[t * width + k] += tile[t * width + k - 1];
  __syncthreads();
  for (int i = t; i < 128 * width; i += 128) out[base + i] = tile[i];
}

// Blelloch's exclusive scan of 2048 numbers, unpadded. Bound by bank conflicts.
__global__ void blelloch_unpadded(float* out, const float* in) {
  __shared__ float tree[2048];
  const int t = threadIdx.x, base = blockIdx.x * 2048;
  for (int i = t; i < 2048; i += 1024) tree[i] = in[base + i];
  for (int step = 1; step < 2048; step *= 2) {
    __syncthreads();
    const int i = (t + 1) * 2 * step - 1;
    if (i < 2048) tree[i] += tree[i - step];
  }
  if (t == 0) tree[2047] = 0;
  for (int step = 1024; step > 0; step /= 2) {
    __syncthreads();
    const int i = (t + 1) * 2 * step - 1;
    if (i >= 2048) continue;
    const float left = tree[i - step];
    tree[i - step] = tree[i];
    tree[i] += left;
  }
  __syncthreads();
  for (int i = t; i < 2048; i += 1024) out[base + i] = tree[i];
}

// Hashes each number by 64 dependent look-ups in a shared table. Bound by bank conflicts.
__global__ void substitute_bytes(int* out, const int* in, const int* box) {
  __shared__ int table[256];
  table[threadIdx.x] = box[threadIdx.x];
  __syncthreads();
  const int i = blockIdx.x * 256 + threadIdx.x;
  unsigned state = in[i];
  for (int round = 0; round < 64; ++round) state = (state >> 8) ^ table[state & 255];
  out[i] = state;
}

// Filters with 48 taps from shared memory and keeps every eighth sample. Bound by bank conflicts.
__global__ void decimate_by_eight(float* out, const float* in, int taps) {
  __shared__ float window[2048 + 48];
  for (int i = threadIdx.x; i < 2048 + taps; i += 256) window[i] = in[blockIdx.x * 2048 + i];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < taps; ++k) sum = 0.9f * sum + window[8 * threadIdx.x + k];
  out[blockIdx.x * 256 + threadIdx.x] = sum;
}

// Every thread adds its squared error to one total. Bound by atomics.
__global__ void total_squared_error(float* total, const float* a, const float* b) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(total, (a[i] - b[i]) * (a[i] - b[i]));
}

// Counts 26 letters in global memory. Bound by atomics.
__global__ void tally_letters(unsigned* counts, const int* letters) {
  atomicAdd(&counts[letters[blockIdx.x * blockDim.x + threadIdx.x]], 1u);
}

// The update step of k-means: adds points of 16 numbers to 100 centres. Bound by atomics.
__global__ void add_to_centres(float* sums, const float* points, const int* labels) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int d = 0; d < 16; ++d) atomicAdd(&sums[labels[i] * 16 + d], points[i * 16 + d]);
}

// Sums floats by 26 groups in shared memory, then merges them. Bound by atomics.
__global__ void group_totals(float* totals, const float* values, const int* groups, int n) {
  __shared__ float sums[26];
  if (threadIdx.x < 26) sums[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    atomicAdd(&sums[groups[i]], values[i]);
  __syncthreads();
  if (threadIdx.x < 26) atomicAdd(&totals[threadIdx.x], sums[threadIdx.x]);
}

// Spreads each particle's charge over four cells of a grid 512 wide. Bound by atomics.
__global__ void deposit_charge(double* grid, const float* charges, const int* cells) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int corner = 0; corner < 4; ++corner)
    atomicAdd(&grid[cells[i] + corner / 2 * 512 + corner % 2], 0.25 * charges[i]);
}

// Keeps the nearest depth at each pixel of a point cloud. Bound by atomics.
__global__ void splat_depths(int* nearest, const int* depths, const int* pixels) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicMin(&nearest[pixels[i]], depths[i]);
}

int main() {
  constexpr int n = 1 << 24, items = 1 << 22;
  float *a = filled<float>(n + 48), *b = filled<float>(n), *out = filled<float>(n);
  int *numbers = random_ints(items, 1 << 30), *letters = random_ints(items, 26);
  int *labels = random_ints(1 << 18, 100), *cells = random_ints(items, 510 * 512);
  int *hashes = filled<int>(items), *nearest = filled<int>(512 * 512);
  auto* counts = filled<unsigned>(26);
  auto* grid = filled<double>(512 * 512);
  trial("small_grams", [&] { small_grams<<<4096, dim3(32, 32)>>>(out, a, b); });
  trial("scan_tile_rows", [&] { scan_tile_rows<<<n / 8192, 128>>>(out, a, 64); });
  trial("blelloch_unpadded", [&] { blelloch_unpadded<<<4096, 1024>>>(out, a); });
  trial("substitute_bytes",
        [&] { substitute_bytes<<<items / 256, 256>>>(hashes, numbers, numbers); });
  trial("decimate_by_eight", [&] { decimate_by_eight<<<n / 2048, 256>>>(out, a, 48); });
  trial("total_squared_error", [&] { total_squared_error<<<2048, 256>>>(out, a, b); });
  trial("tally_letters", [&] { tally_letters<<<8192, 256>>>(counts, letters); });
  trial("add_to_centres", [&] { add_to_centres<<<2048, 128>>>(out, a, labels); });
  trial("group_totals", [&] { group_totals<<<512, 256>>>(out, a, letters, items); });
  trial("deposit_charge", [&] { deposit_charge<<<8192, 256>>>(grid, a, cells); });
  trial("splat_depths", [&] { splat_depths<<<items / 512, 512>>>(nearest, numbers, cells); });
}
