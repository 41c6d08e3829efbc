// The struct is copied to the GPU, and the array that it points to is not.
// advice: inside a struct
struct Samples {
  float* values;
};

__global__ void halve(const Samples* samples) {
  samples->values[threadIdx.x] /= 2;  // <- host-pointer
}

int main() {
  const Samples on_host{new float[1 << 22]()};
  Samples* on_gpu;
  cudaMalloc(&on_gpu, sizeof on_host);
  cudaMemcpy(on_gpu, &on_host, sizeof on_host, cudaMemcpyHostToDevice);
  halve<<<1, 32>>>(on_gpu);
  return cudaDeviceSynchronize() != cudaSuccess;
}
