// Texture and surface objects: making them on the host, and using them in kernels.
#pragma once

#include "arrays.h"

using cudaTextureObject_t = unsigned long long;
using cudaSurfaceObject_t = unsigned long long;

enum cudaResourceType {
  cudaResourceTypeArray,
  cudaResourceTypeLinear = 2,
  cudaResourceTypePitch2D
};

struct cudaResourceDesc {
  cudaResourceType resType;
  union {
    struct {
      cudaArray_t array;
    } array;
    struct {
      void* devPtr;
      cudaChannelFormatDesc desc;
      size_t sizeInBytes;
    } linear;
    struct {
      void* devPtr;
      cudaChannelFormatDesc desc;
      size_t width, height, pitchInBytes;
    } pitch2D;
  } res;
  unsigned flags;
};

enum cudaTextureAddressMode {
  cudaAddressModeWrap,
  cudaAddressModeClamp,
  cudaAddressModeMirror,
  cudaAddressModeBorder
};

enum cudaTextureFilterMode { cudaFilterModePoint, cudaFilterModeLinear };
enum cudaTextureReadMode { cudaReadModeElementType, cudaReadModeNormalizedFloat };
enum cudaSurfaceBoundaryMode { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };

struct cudaTextureDesc {
  cudaTextureAddressMode addressMode[3];
  cudaTextureFilterMode filterMode;
  cudaTextureReadMode readMode;
  int sRGB;
  float borderColor[4];
  int normalizedCoords;
  unsigned maxAnisotropy;
  cudaTextureFilterMode mipmapFilterMode;
  float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
  int disableTrilinearOptimization, seamlessCubemap;
};

struct cudaResourceViewDesc;

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* how, const cudaResourceViewDesc* view);
cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture);
cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaTextureObject_t texture);
cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* how, cudaTextureObject_t texture);
cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource);
cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface);
cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaSurfaceObject_t surface);

namespace pop_emulator {

template <class T, class = void>
struct ChannelOf {
  using Type = T;
};
template <class T>
struct ChannelOf<T, std::void_t<decltype(T::x)>> {
  using Type = decltype(T::x);
};

struct Channels {  // of a type such as float or uchar4
  int count, bytes;
  cudaChannelFormatKind kind;
};

template <class T, class Channel = typename ChannelOf<T>::Type>
constexpr Channels channels_of{sizeof(T) / sizeof(Channel), sizeof(Channel),
                               !std::is_integral_v<Channel> ? cudaChannelFormatKindFloat
                               : std::is_signed_v<Channel>  ? cudaChannelFormatKindSigned
                                                            : cudaChannelFormatKindUnsigned};

enum class Lookup { by_index, line, plane, volume, gather, cube };

// `number` is the index, the layer, the channel to gather, or the cube.
void fetch_texel(void* value, const Channels& wanted, cudaTextureObject_t texture, Lookup lookup,
                 float x, float y, float z, int number);
void touch_surface(void* value, size_t bytes, bool writes, cudaSurfaceObject_t surface, int x,
                   int y, int z, cudaSurfaceBoundaryMode mode);

}  // namespace pop_emulator

inline cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

template <class T>
cudaChannelFormatDesc cudaCreateChannelDesc() {
  constexpr pop_emulator::Channels c = pop_emulator::channels_of<T>;
  const auto bits = [&](int channel) { return channel < c.count ? 8 * c.bytes : 0; };
  return {bits(0), bits(1), bits(2), bits(3), c.kind};
}

inline cudaChannelFormatDesc cudaCreateChannelDescHalf() {
  return {16, 0, 0, 0, cudaChannelFormatKindFloat};
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf1() { return cudaCreateChannelDescHalf(); }
inline cudaChannelFormatDesc cudaCreateChannelDescHalf2() {
  return {16, 16, 0, 0, cudaChannelFormatKindFloat};
}
inline cudaChannelFormatDesc cudaCreateChannelDescHalf4() {
  return {16, 16, 16, 16, cudaChannelFormatKindFloat};
}

// Each has two forms: one returns the value, and one stores it.
#define POP_LIST(...) __VA_ARGS__
#define POP_FETCH(name, lookup, parameters, place)                                    \
  template <class T>                                                                  \
  POP_INLINE T name(cudaTextureObject_t texture, POP_LIST parameters) {               \
    T value;                                                                          \
    pop_emulator::fetch_texel(&value, pop_emulator::channels_of<T>, texture,          \
                              pop_emulator::Lookup::lookup, POP_LIST place);          \
    return value;                                                                     \
  }                                                                                   \
  template <class T>                                                                  \
  POP_INLINE void name(T* result, cudaTextureObject_t texture, POP_LIST parameters) { \
    T value;                                                                          \
    pop_emulator::fetch_texel(&value, pop_emulator::channels_of<T>, texture,          \
                              pop_emulator::Lookup::lookup, POP_LIST place);          \
    *result = value;                                                                  \
  }
POP_FETCH(tex1Dfetch, by_index, (int index), (0, 0, 0, index))
POP_FETCH(tex1D, line, (float x), (x, 0, 0, 0))
POP_FETCH(tex2D, plane, (float x, float y), (x, y, 0, 0))
POP_FETCH(tex3D, volume, (float x, float y, float z), (x, y, z, 0))
POP_FETCH(tex1DLayered, line, (float x, int layer), (x, 0, 0, layer))
POP_FETCH(tex2DLayered, plane, (float x, float y, int layer), (x, y, 0, layer))
POP_FETCH(tex2Dgather, gather, (float x, float y, int channel = 0), (x, y, 0, channel))
POP_FETCH(texCubemap, cube, (float x, float y, float z), (x, y, z, 0))
POP_FETCH(texCubemapLayered, cube, (float x, float y, float z, int layer), (x, y, z, layer))
#undef POP_FETCH

// A surface's x counts bytes.
#define POP_SURFACE(name, parameters, place)                                                 \
  template <class T>                                                                         \
  POP_INLINE T name##read(cudaSurfaceObject_t surface, POP_LIST parameters,                  \
                          cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {             \
    T value;                                                                                 \
    pop_emulator::touch_surface(&value, sizeof value, false, surface, POP_LIST place, mode); \
    return value;                                                                            \
  }                                                                                          \
  template <class T>                                                                         \
  POP_INLINE void name##read(T* result, cudaSurfaceObject_t surface, POP_LIST parameters,    \
                             cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {          \
    T value;                                                                                 \
    pop_emulator::touch_surface(&value, sizeof value, false, surface, POP_LIST place, mode); \
    *result = value;                                                                         \
  }                                                                                          \
  template <class T>                                                                         \
  POP_INLINE void name##write(T value, cudaSurfaceObject_t surface, POP_LIST parameters,     \
                              cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {         \
    pop_emulator::touch_surface(&value, sizeof value, true, surface, POP_LIST place, mode);  \
  }
POP_SURFACE(surf1D, (int x), (x, 0, 0))
POP_SURFACE(surf2D, (int x, int y), (x, y, 0))
POP_SURFACE(surf3D, (int x, int y, int z), (x, y, z))
POP_SURFACE(surf1DLayered, (int x, int layer), (x, 0, layer))
POP_SURFACE(surf2DLayered, (int x, int y, int layer), (x, y, layer))
POP_SURFACE(surfCubemap, (int x, int y, int face), (x, y, face))
POP_SURFACE(surfCubemapLayered, (int x, int y, int layer_and_face), (x, y, layer_and_face))
#undef POP_SURFACE
#undef POP_LIST
