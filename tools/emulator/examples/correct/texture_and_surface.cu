// A volume goes through pitched memory and a surface into an array, and comes back blended.
#include "../arrays.cuh"

__global__ void store(cudaSurfaceObject_t surface, cudaPitchedPtr in) {
  const int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
  const char* row = static_cast<const char*>(in.ptr) + (z * in.ysize + y) * in.pitch;
  surf3Dwrite(reinterpret_cast<const float*>(row)[x], surface, x * sizeof(float), y, z);
}

__global__ void blend_along_z(float* out, cudaTextureObject_t texture) {
  const int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
  out[(z * blockDim.y + y) * blockDim.x + x] = tex3D<float>(texture, x + 0.5f, y + 0.5f, z + 1.0f);
}

int main() {
  constexpr int width = 8, height = 4, depth = 3, layer = width * height;
  std::vector<float> values = numbers<float>(layer * depth);
  cudaMemcpy3DParms copy{};
  copy.extent = make_cudaExtent(width * sizeof(float), height, depth);
  copy.srcPtr = make_cudaPitchedPtr(values.data(), width * sizeof(float), width, height);
  copy.kind = cudaMemcpyHostToDevice;
  check(cudaMalloc3D(&copy.dstPtr, copy.extent));
  check(cudaMemcpy3D(&copy));

  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  check(cudaMalloc3DArray(&resource.res.array.array, &format, make_cudaExtent(width, height, depth),
                          cudaArraySurfaceLoadStore));
  cudaTextureDesc how{{cudaAddressModeClamp, cudaAddressModeClamp, cudaAddressModeBorder}};
  how.filterMode = cudaFilterModeLinear;
  cudaSurfaceObject_t surface;
  cudaTextureObject_t texture;
  check(cudaCreateSurfaceObject(&surface, &resource));
  check(cudaCreateTextureObject(&texture, &resource, &how, nullptr));

  DeviceArray<float> out(values.size());
  store<<<1, dim3(width, height, depth)>>>(surface, copy.dstPtr);
  blend_along_z<<<1, dim3(width, height, depth)>>>(out.data, texture);
  std::vector<float> expected(values.size());
  values.resize(values.size() + layer);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = (values[i] + values[i + layer]) / 2;
  return compare(out.to_host(), expected);
}
