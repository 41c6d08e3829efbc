// Kernels that wait for DRAM or for L2.
#include "../trial.cuh"

// One step of SGD with momentum, in place. Bound by DRAM.
__global__ void momentum_step(float* weight, float* velocity, const float* gradient, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  velocity[i] = 0.9f * velocity[i] + gradient[i];
  weight[i] -= 0.01f * velocity[i];
}

// Turns RGBA pixels grey, in a grid-stride loop. Bound by DRAM.
__global__ void rgba_to_grey(uint8_t* grey, const uchar4* pixels, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const uchar4 p = pixels[i];
    grey[i] = (77 * p.x + 150 * p.y + 29 * p.z) >> 8;
  }
}

// One explicit step of the heat equation in a cube. Bound by DRAM.
__global__ void heat_cube(float* out, const float* in, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const int z = blockIdx.z, i = (z * n + y) * n + x;
  if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1) return;
  out[i] = 0.4f * in[i] +
           0.1f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n]);
}

struct Particle {
  float x, y, z, vx, vy, vz, mass, charge;
};

// Updates one field in an array of structs. Bound by DRAM.
__global__ void drop_particles(Particle* particles) {
  Particle& p = particles[blockIdx.x * blockDim.x + threadIdx.x];
  p.z -= 0.01f * p.vz;
}

// Max pooling over 2 by 2 pixels. Bound by DRAM.
__global__ void pool_maxima(float* out, const float* in, int width) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  const float* p = in + 2 * y * width + 2 * x;
  out[y * (width / 2) + x] = fmaxf(fmaxf(p[0], p[1]), fmaxf(p[width], p[width + 1]));
}

// Looks up random entries of a table of 512 MB. Bound by DRAM.
__global__ void fetch_records(double* out, const double* table, const int* ids) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = table[ids[i]];
}

// PageRank's pull step, 16 random neighbours to a node, with ranks of 2 MB. Bound by L2.
__global__ void pull_ranks(float* out, const float* rank, const int* neighbours, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < 16; ++k) sum += rank[neighbours[k * n + i]];
  out[i] = 0.15f / n + 0.85f * sum / 16;
}

// A block sums 40 random rows of an embedding table of 8 MB. Bound by L2.
__global__ void sum_word_bags(float* out, const float* table, const int* words) {
  float sum = 0;
  for (int k = 0; k < 40; ++k) sum += table[words[blockIdx.x * 40 + k] * 256 + threadIdx.x];
  out[blockIdx.x * 256 + threadIdx.x] = sum;
}

// Each row of blocks mixes the same 48 signals of 256 KB with weights of its own. Bound by L2.
__global__ void mix_signals(float2* out, const float2* signals, const float* weights, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float2 sum = {0, 0};
  for (int k = 0; k < 48; ++k) {
    const float2 signal = signals[k * n + i];
    sum.x += weights[blockIdx.y * 48 + k] * signal.x;
    sum.y += weights[blockIdx.y * 48 + k] * signal.y;
  }
  out[blockIdx.y * n + i] = sum;
}

// A warp scores one edge of a graph by the dot product of its ends' features. Bound by L2.
__global__ void score_edges(float* out, const float4* features, const int* ends) {
  const int edge = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  const float4 a = features[ends[2 * edge] * 32 + lane],
               b = features[ends[2 * edge + 1] * 32 + lane];
  float sum = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (lane == 0) out[edge] = sum;
}

// Transposes a matrix of 9 MB with scattered writes. Bound by L2.
__global__ void flip_small_matrix(float* out, const float* in, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

int main() {
  constexpr int million = 1 << 20;
  float *a = filled<float>(64 * million), *b = filled<float>(64 * million),
        *c = filled<float>(64 * million);
  auto* grey = filled<uint8_t>(48 * million);
  auto* pixels = filled<uchar4>(48 * million);
  auto* particles = filled<Particle>(6 * million);
  double *records = filled<double>(64 * million), *found = filled<double>(4 * million);
  float2 *signals = filled<float2>(48 * 32768), *mixes = filled<float2>(64 * 32768);
  auto* features = filled<float4>(20000 * 32);
  int *ids = random_ints(4 * million, 64 * million),
      *neighbours = random_ints(8 * million, million / 2);
  int *words = random_ints(16384 * 40, 8192), *ends = random_ints(2 * 600000, 20000);
  trial("momentum_step", [&] { momentum_step<<<97657, 256>>>(a, b, c, 25000000); });
  trial("rgba_to_grey", [&] { rgba_to_grey<<<4096, 256>>>(grey, pixels, 48 * million); });
  trial("heat_cube", [&] { heat_cube<<<dim3(10, 40, 320), dim3(32, 8)>>>(a, c, 320); });
  trial("drop_particles", [&] { drop_particles<<<6 * million / 256, 256>>>(particles); });
  trial("pool_maxima", [&] { pool_maxima<<<dim3(256, 256), dim3(16, 16)>>>(a, c, 8192); });
  trial("fetch_records", [&] { fetch_records<<<4 * million / 256, 256>>>(found, records, ids); });
  trial("pull_ranks", [&] { pull_ranks<<<million / 512, 256>>>(a, c, neighbours, million / 2); });
  trial("sum_word_bags", [&] { sum_word_bags<<<16384, 256>>>(a, c, words); });
  trial("mix_signals", [&] { mix_signals<<<dim3(128, 64), 256>>>(mixes, signals, c, 32768); });
  trial("score_edges", [&] { score_edges<<<600000 / 8, 256>>>(a, features, ends); });
  trial("flip_small_matrix",
        [&] { flip_small_matrix<<<dim3(48, 192), dim3(32, 8)>>>(a, c, 1536); });
}
