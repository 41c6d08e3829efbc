// Kernels with too few threads to hide latency, or too little work to hide the launch.
#include "../trial.cuh"

// Adds two vectors with a single block. Bound by latency.
__global__ void add_in_one_block(float* out, const float* a, const float* b, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = a[i] + b[i];
}

// A single thread takes a moving average. Bound by latency.
__global__ void lone_moving_average(float* out, const float* in, int n) {
  float average = 0;
  for (int i = 0; i < n; ++i) {
    average += 0.1f * (in[i] - average);
    out[i] = average;
  }
}

// A few walkers follow random edges of a graph with four to a node. Bound by latency.
__global__ void walk_graph(int* out, const int* edges, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int node = i;
  for (int step = 0; step < steps; ++step) node = edges[4 * node + (step + i) % 4];
  out[i] = node;
}

// A thread finds the mean of one column of a tall matrix. Bound by low occupancy.
__global__ void feature_means(float* out, const float* in, int rows, int columns) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int row = 0; row < rows; ++row) sum += in[row * columns + column];
  out[column] = sum / rows;
}

// One block relaxes a rod in shared memory, with two barriers to a step. Bound by latency.
__global__ void relax_rod(float* out, const float* in, int steps) {
  __shared__ float rod[512];
  const int t = threadIdx.x;
  rod[t] = in[t];
  for (int step = 0; step < steps; ++step) {
    __syncthreads();
    const float mean = t > 0 && t < 511 ? 0.5f * (rod[t - 1] + rod[t + 1]) : 1;
    __syncthreads();
    rod[t] = mean;
  }
  out[t] = rod[t];
}

// Swings a few pendulums in doubles for many steps. Bound by low occupancy.
__global__ void swing_pendulums(double* out, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  double angle = 0.001 * i, speed = 0;
  for (int step = 0; step < steps; ++step) {
    speed -= 0.01 * sin(angle);
    angle += 0.01 * speed;
  }
  out[i] = angle;
}

// Adds a bias to a small batch. Bound by the launch.
__global__ void bias_small_batch(float* out, const float* in, const float* bias) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] + bias[threadIdx.x];
}

// Writes a small identity matrix. Bound by the launch.
__global__ void write_identity(float* out) {
  out[threadIdx.y * blockDim.x + threadIdx.x] = threadIdx.x == threadIdx.y;
}

int main() {
  constexpr int n = 1 << 20;
  float *a = filled<float>(8192 * 2048), *b = filled<float>(n), *out = filled<float>(n);
  int *edges = random_ints(2 * n, n / 2), *nodes = filled<int>(2048);
  auto* angles = filled<double>(1024);
  trial("add_in_one_block", [&] { add_in_one_block<<<1, 256>>>(out, a, b, n); });
  trial("lone_moving_average", [&] { lone_moving_average<<<1, 1>>>(out, a, 20000); });
  trial("walk_graph", [&] { walk_graph<<<32, 64>>>(nodes, edges, 1000); });
  trial("feature_means", [&] { feature_means<<<16, 128>>>(out, a, 8192, 2048); });
  trial("relax_rod", [&] { relax_rod<<<1, 512>>>(out, a, 5000); });
  trial("swing_pendulums", [&] { swing_pendulums<<<8, 128>>>(angles, 4000); });
  trial("bias_small_batch", [&] { bias_small_batch<<<32, 128>>>(out, a, b); });
  trial("write_identity", [&] { write_identity<<<1, dim3(16, 16)>>>(out); });
}
