// The pitch is in bytes, and is used as a number of floats.
// advice: pitch in bytes
__global__ void clear(float* image, size_t pitch) {
  image[blockIdx.x * pitch + threadIdx.x] = 0;  // <- out-of-bounds
}

int main() {
  float* image;
  size_t pitch;
  cudaMallocPitch(&image, &pitch, 20 * sizeof(float), 8);
  clear<<<8, 20>>>(image, pitch);
  return cudaDeviceSynchronize() != cudaSuccess;
}
