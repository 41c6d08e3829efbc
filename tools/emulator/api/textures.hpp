// What a texture or surface object stands for.
#pragma once

#include "tools/emulator/runtime/block.hpp"

namespace pop_emulator {

struct Texture {
  enum State { destroyed, texture, surface } state;
  cudaResourceDesc resource;
  cudaTextureDesc how;

  cudaChannelFormatDesc format;
  char* data;
  size_t texel_bytes, pitch;
  int64_t size[3];  // in texels; the last may count layers

  char* texel(int64_t x, int64_t y, int64_t z) const {
    return data + (z * size[1] + y) * pitch + x * texel_bytes;
  }
  bool gives_floats() const {
    return format.f == cudaChannelFormatKindFloat || how.readMode == cudaReadModeNormalizedFloat;
  }
};

// Stops the kernel if there is no such object.
const Texture& texture_for(const Call& call, uint64_t handle, Texture::State kind);

}  // namespace pop_emulator
