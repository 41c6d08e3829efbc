// Textures: their address modes, and how finely they blend.
#include <cstdio>
#include <vector>

enum Function { line, plane, volume, layered, gathered, cube, by_index };

__global__ void fetch(float4* out, cudaTextureObject_t t, Function function, const float3* places) {
  const float3 p = places[threadIdx.x];
  float4 v{};
  if (function == line) v.x = tex1D<float>(t, p.x);
  if (function == plane) v.x = tex2D<float>(t, p.x, p.y);
  if (function == volume) v.x = tex3D<float>(t, p.x, p.y, p.z);
  if (function == layered) v.x = tex2DLayered<float>(t, p.x, p.y, (int)p.z);
  if (function == gathered) v = tex2Dgather<float4>(t, p.x, p.y);
  if (function == cube) v.x = texCubemap<float>(t, p.x, p.y, p.z);
  if (function == by_index) v.x = tex1Dfetch<float>(t, (int)p.x);
  out[threadIdx.x] = v;
}

template <class T>
cudaResourceDesc array_of(std::vector<T> values, cudaExtent size, unsigned flags = 0) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  cudaMalloc3DArray(&resource.res.array.array, &format, size, flags);
  cudaMemcpy3DParms copy{};
  copy.extent = make_cudaExtent(size.width, size.height + !size.height, size.depth + !size.depth);
  copy.srcPtr =
      make_cudaPitchedPtr(values.data(), size.width * sizeof(T), size.width, copy.extent.height);
  copy.dstArray = resource.res.array.array;
  copy.kind = cudaMemcpyHostToDevice;
  cudaMemcpy3D(&copy);
  return resource;
}

cudaTextureDesc reading(cudaTextureFilterMode filter,
                        cudaTextureAddressMode mode = cudaAddressModeClamp, bool shares = false) {
  cudaTextureDesc how{{mode, mode, mode}, filter};
  how.normalizedCoords = shares;
  return how;
}

void show(const char* name, const cudaResourceDesc& resource, const cudaTextureDesc& how,
          Function function, const std::vector<float3>& places) {
  cudaTextureObject_t texture;
  float3* in;
  float4* out;
  cudaCreateTextureObject(&texture, &resource, &how, nullptr);
  cudaMallocManaged(&in, places.size() * sizeof *in);
  cudaMallocManaged(&out, places.size() * sizeof *out);
  for (size_t i = 0; i < places.size(); ++i) in[i] = places[i];
  fetch<<<1, places.size()>>>(out, texture, function, in);
  cudaDeviceSynchronize();
  printf("%s:", name);
  for (size_t i = 0; i < places.size(); ++i) {
    printf(" %.9g", out[i].x);
    if (function == gathered) printf(" %g %g %g", out[i].y, out[i].z, out[i].w);
  }
  if (const cudaError_t error = cudaGetLastError()) printf(" %s", cudaGetErrorName(error));
  printf("\n");
}

std::vector<float3> steps(float3 from, float3 step, int count) {
  std::vector<float3> places;
  for (int i = 0; i < count; ++i) {
    places.push_back({from.x + i * step.x, from.y + i * step.y, from.z + i * step.z});
  }
  return places;
}

std::vector<float> counting(int count) {
  std::vector<float> values;
  for (int i = 1; i <= count; ++i) values.push_back(i);
  return values;
}

void show_address_modes() {
  const cudaResourceDesc four = array_of<float>({1, 2, 4, 8}, {4, 0, 0});
  const char* const modes[] = {"wrap", "clamp", "mirror", "border"};
  for (int n = 0; n < 16; ++n) {
    const bool blends = n & 4, shares = n & 8;
    const float unit = shares ? 0.25f : 1;
    char name[64];
    snprintf(name, sizeof name, "%s, %s, %s", modes[n % 4], blends ? "linear" : "point",
             shares ? "normalised" : "in texels");
    show(name, four, reading(cudaTextureFilterMode(blends), cudaTextureAddressMode(n % 4), shares),
         line, steps({-5.125f * unit}, {0.75f * unit}, 20));
  }
}

// One texel is 256 or 65536 and the rest are 0, so each number is that texel's weight.
void show_weights() {
  const cudaTextureDesc blend = reading(cudaFilterModeLinear);
  const cudaResourceDesc ramp = array_of<float>({0, 256}, {2, 0, 0});
  show("1D weight, by 1024ths from 0", ramp, blend, line, steps({0.5f}, {1.0f / 1024}, 20));
  show("1D weight, by 1024ths up to 1", ramp, blend, line, steps({1.5f}, {-1.0f / 1024}, 20));
  for (int corner = 0; corner < 4; ++corner) {
    std::vector<float> values(4);
    values[corner] = 65536;
    const cudaResourceDesc square = array_of(values, {2, 2, 0});
    char name[96];
    snprintf(name, sizeof name, "2D weight of corner %d, at (1 + i, 15 - i) 16ths", corner);
    show(name, square, blend, plane, steps({0.5625f, 1.4375f}, {0.0625f, -0.0625f}, 14));
    snprintf(name, sizeof name, "2D weight of corner %d, at (3 + 17 i, 250 - 13 i) 256ths", corner);
    show(name, square, blend, plane,
         steps({0.5f + 3 / 256.0f, 0.5f + 250 / 256.0f}, {17 / 256.0f, -13 / 256.0f}, 14));
  }
  show("3D blend, at quarters", array_of(counting(8), {2, 2, 2}), blend, volume,
       steps({0.5f, 1.5f, 0.75f}, {0.25f, -0.25f, 0.25f}, 5));
}

void show_formats() {
  cudaTextureDesc how = reading(cudaFilterModePoint);
  how.readMode = cudaReadModeNormalizedFloat;
  const std::vector<float3> centres = steps({0.5f}, {1}, 4);
  const cudaResourceDesc bytes = array_of<unsigned char>({0, 1, 128, 255}, {4, 0, 0});
  show("unsigned 8 bits ~1e-6", bytes, how, line, centres);
  show("signed 8 bits ~1e-6", array_of<signed char>({-128, -127, 1, 127}, {4, 0, 0}), how, line,
       centres);
  show("unsigned 16 bits ~1e-6", array_of<unsigned short>({0, 1, 40000, 65535}, {4, 0, 0}), how,
       line, centres);
  how.filterMode = cudaFilterModeLinear;
  show("unsigned 8 bits, blended to 16 ~0+1.6e-5", bytes, how, line, steps({0.5f}, {0.375f}, 9));
}

int main() {
  show_address_modes();
  show_weights();
  show_formats();
  const cudaTextureDesc nearest = reading(cudaFilterModePoint);
  show("layers 0 to 3 of 3", array_of(counting(12), {2, 2, 3}, cudaArrayLayered), nearest, layered,
       steps({1.5f, 0.5f, 0}, {0, 0, 1}, 4));
  show("gather", array_of(counting(9), {3, 3, 0}, cudaArrayTextureGather), nearest, gathered,
       {{1, 1}, {1.75f, 1.25f}, {0.25f, 2.75f}});
  show("cube", array_of(counting(24), {2, 2, 6}, cudaArrayCubemap),
       reading(cudaFilterModePoint, cudaAddressModeClamp, true), cube,
       {{2, 1, -1}, {-2, 1, -1}, {1, 2, -1}, {1, -2, -1}, {1, -1, 2}, {1, -1, -2}});

  cudaResourceDesc linear{cudaResourceTypeLinear};
  linear.res.linear = {nullptr, cudaCreateChannelDesc<float>(), 4 * sizeof(float)};
  cudaMalloc(&linear.res.linear.devPtr, 8 * sizeof(float));
  cudaMemcpy(linear.res.linear.devPtr, counting(8).data(), 8 * sizeof(float), cudaMemcpyDefault);
  show("indices -1 to 5 of 4", linear, nearest, by_index, steps({-1}, {1}, 7));
}
