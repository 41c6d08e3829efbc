// Kernels that move more bytes than any cache holds, in good and bad patterns.
#include "../trial.cuh"

__global__ void vector_add(float* out, const float* a, const float* b, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = a[i] + b[i];
}

__global__ void copy_float4(float4* out, const float4* in, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    out[i] = in[i];
  }
}

__global__ void fill(float* out, float value) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void invert_bytes(unsigned char* out, const unsigned char* in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = 255 - in[i];
}

__global__ void read_every_eighth(float* out, const float* in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i * 8];
}

__global__ void read_every_32nd(float* out, const float* in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i * 32];
}

struct Particle {
  float x, y, z, vx, vy, vz;
};

__global__ void move_particles(Particle* particles, float dt) {
  Particle& p = particles[blockIdx.x * blockDim.x + threadIdx.x];
  p.x += p.vx * dt;
  p.y += p.vy * dt;
  p.z += p.vz * dt;
}

__global__ void gather(float* out, const float* in, const int* index) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[index[i]];
}

__global__ void scatter(float* out, const int* index) {
  out[index[blockIdx.x * blockDim.x + threadIdx.x]] = 1;
}

__global__ void lookup_rows(float* out, const float* table, const int* ids, int width) {
  const float* row = table + ids[blockIdx.x] * width;
  for (int i = threadIdx.x; i < width; i += blockDim.x) out[blockIdx.x * width + i] = row[i];
}

__global__ void transpose_naive(float* out, const float* in, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  out[x * side + y] = in[y * side + x];
}

__global__ void stencil_5_points(float* out, const float* in, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x == 0 || y == 0 || x == side - 1 || y == side - 1) return;
  const int i = y * side + x;
  out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - side] + in[i + side]);
}

int main() {
  constexpr int n = 1 << 26, side = 8192, picks = 1 << 22;
  float *a = filled<float>(n), *b = filled<float>(n), *out = filled<float>(n);
  const int *index = random_ints(picks, n), *ids = random_ints(65536, 65536);
  const dim3 block(32, 8), grid(side / 32, side / 8);

  trial("vector_add", [&] { vector_add<<<n / 256, 256>>>(out, a, b, n); });
  trial("copy_float4", [&] { copy_float4<<<2048, 256>>>((float4*)out, (float4*)a, n / 4); });
  trial("fill", [&] { fill<<<n / 512, 512>>>(out, 1); });
  trial("invert_bytes",
        [&] { invert_bytes<<<n / 128, 256>>>((unsigned char*)out, (unsigned char*)a); });
  trial("read_every_eighth", [&] { read_every_eighth<<<n / 8 / 256, 256>>>(out, a); });
  trial("read_every_32nd", [&] { read_every_32nd<<<n / 32 / 256, 256>>>(out, a); });
  trial("move_particles", [&] { move_particles<<<n / 8 / 256, 256>>>((Particle*)b, 0.1f); });
  trial("gather", [&] { gather<<<picks / 256, 256>>>(out, a, index); });
  trial("scatter", [&] { scatter<<<picks / 256, 256>>>(out, index); });
  trial("lookup_rows", [&] { lookup_rows<<<65536, 128>>>(out, a, ids, 768); });
  trial("transpose_naive", [&] { transpose_naive<<<grid, block>>>(out, a, side); });
  trial("stencil_5_points", [&] { stencil_5_points<<<grid, block>>>(out, a, side); });
}
