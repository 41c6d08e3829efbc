// The texture holds bytes and gives them as they are, and the kernel asks for floats.
// advice: cudaReadModeNormalizedFloat
__global__ void sample(float* out, cudaTextureObject_t texture) {
  out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x);  // <- bad-texture
}

int main() {
  float* out;
  cudaMalloc(&out, 64 * sizeof(float));
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear.desc = cudaCreateChannelDesc<unsigned char>();
  resource.res.linear.sizeInBytes = 64;
  cudaMalloc(&resource.res.linear.devPtr, 64);
  cudaMemset(resource.res.linear.devPtr, 7, 64);
  const cudaTextureDesc how{};
  cudaTextureObject_t texture;
  cudaCreateTextureObject(&texture, &resource, &how, nullptr);
  sample<<<1, 64>>>(out, texture);
  return cudaDeviceSynchronize() != cudaSuccess;
}
