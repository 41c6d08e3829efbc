// The event is recorded before the work that it should stand for.
__global__ void produce(float* data) {
  data[threadIdx.x] = 1;  // <- stream-race
}

__global__ void consume(float* out, const float* data) {
  out[threadIdx.x] = data[threadIdx.x];  // <- stream-race
}

int main() {
  float *data, *out;
  cudaMalloc(&data, 64 * sizeof(float));
  cudaMalloc(&out, 64 * sizeof(float));
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaEvent_t produced;
  cudaEventCreate(&produced);
  cudaEventRecord(produced, first);
  produce<<<1, 64, 0, first>>>(data);
  cudaStreamWaitEvent(second, produced);
  consume<<<1, 64, 0, second>>>(out, data);
  return cudaDeviceSynchronize() != cudaSuccess;
}
