// Making texture and surface objects.
#include "tools/emulator/api/textures.hpp"

#include <deque>

#include "tools/emulator/api/arrays.hpp"
#include "tools/emulator/api/launches.hpp"
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/repeats.hpp"
#include "tools/emulator/runtime/memory.hpp"

using namespace pop_emulator;

namespace {

std::deque<Texture>& textures() {  // by handle, from 1; it changes only between launches
  static auto& all = *new std::deque<Texture>;
  return all;
}

Texture* find_texture(uint64_t handle, Texture::State kind) {
  const bool exists = handle - 1 < textures().size() && textures()[handle - 1].state == kind;
  return exists ? &textures()[handle - 1] : nullptr;
}

cudaError_t refuse_texture(const std::string& what, const std::string& explanation,
                           cudaError_t error = cudaErrorInvalidValue) {
  if (checker::present) {
    report({Fault::bad_texture, "bad texture", {{call_stack(), "the host " + what}}, explanation});
  }
  return error;
}

cudaError_t lay_over_array(Texture& texture, cudaArray_t array) {
  if (!cudaArray::exists(array)) {
    return refuse_texture("names an array that does not exist",
                          "Clear the cudaResourceDesc, and then set resType and res.array.array.",
                          cudaErrorInvalidResourceHandle);
  }
  texture.format = array->format;
  texture.data = static_cast<char*>(array->data);
  texture.texel_bytes = texel_bytes(array->format);
  texture.pitch = array->row_bytes();
  texture.size[0] = static_cast<int64_t>(array->extent.width);
  texture.size[1] = static_cast<int64_t>(array->rows());
  texture.size[2] = static_cast<int64_t>(array->layers());
  return cudaSuccess;
}

cudaError_t lay_over_memory(Texture& texture, const Span& rows, cudaChannelFormatDesc format) {
  texture.format = format;
  texture.data = rows.row(0);
  texture.texel_bytes = texel_bytes(format);
  texture.pitch = rows.pitch;
  if (texture.texel_bytes == 0) {
    return refuse_texture("asks for a format that no texture has",
                          "A texel has 1, 2 or 4 channels, of 8, 16 or 32 bits each.",
                          cudaErrorInvalidChannelDescriptor);
  }
  if (!region_near(rows.begin) && !find_registered(rows.begin, 1)) {
    return refuse_texture("lays a texture over memory that is not the device's",
                          "Pass a pointer from cudaMalloc or cudaMallocPitch.");
  }
  const bool has_rows = texture.resource.resType == cudaResourceTypePitch2D;
  if (has_rows && (reinterpret_cast<uintptr_t>(rows.begin) % 512 || rows.pitch % 32 ||
                   rows.pitch < rows.row_bytes)) {
    return refuse_texture(
        words("lays a texture over rows of ", rows.row_bytes, " bytes, with a pitch of ",
              rows.pitch),
        "The pitch counts bytes, and is a multiple of 32. The start is a multiple of 512. Memory "
        "from cudaMallocPitch has both.");
  }
  texture.size[0] = static_cast<int64_t>(rows.row_bytes / texture.texel_bytes);
  texture.size[1] = static_cast<int64_t>(rows.rows);
  texture.size[2] = 1;
  return texture.size[0] && texture.size[1] ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t lay_over_resource(Texture& texture) {
  const auto& linear = texture.resource.res.linear;
  const auto& rows = texture.resource.res.pitch2D;
  switch (texture.resource.resType) {
    case cudaResourceTypeArray: return lay_over_array(texture, texture.resource.res.array.array);
    case cudaResourceTypeLinear:
      return lay_over_memory(texture, {linear.devPtr, linear.sizeInBytes}, linear.desc);
    case cudaResourceTypePitch2D: {
      const size_t row_bytes = rows.width * texel_bytes(rows.desc);
      return lay_over_memory(texture, {rows.devPtr, row_bytes, rows.height, rows.pitchInBytes},
                             rows.desc);
    }
  }
  return cudaErrorInvalidValue;
}

cudaError_t check_reading(const Texture& texture) {
  if (texture.how.sRGB) not_covered("sRGB textures");
  if (texture.how.seamlessCubemap) not_covered("seamless cubemaps");
  if (texture.how.readMode == cudaReadModeNormalizedFloat && texture.format.x == 32) {
    return refuse_texture("asks for normalised values of 32-bit texels",
                          "cudaReadModeNormalizedFloat is for integers of 8 or 16 bits.",
                          cudaErrorInvalidNormSetting);
  }
  if (texture.how.filterMode == cudaFilterModeLinear && !texture.gives_floats() &&
      texture.resource.resType != cudaResourceTypeLinear) {
    return refuse_texture("asks for linear filtering of integers",
                          "Only floats can be blended. Read them with cudaReadModeNormalizedFloat.",
                          cudaErrorInvalidFilterSetting);
  }
  return cudaSuccess;
}

cudaError_t create_texture(unsigned long long* handle, Texture texture) {
  forget_launches();  // the handle may be that of an earlier texture
  cudaError_t error = lay_over_resource(texture);
  if (!error) error = check_reading(texture);
  if (error) return error;
  textures().push_back(texture);
  return answer(handle, textures().size());
}

template <class Body>
cudaError_t with_texture(uint64_t handle, Texture::State kind, const Body& body) {
  return api_call([&] {
    Texture* const texture = find_texture(handle, kind);
    return texture ? body(*texture) : cudaErrorInvalidValue;
  });
}

cudaError_t destroy_texture(uint64_t handle, Texture::State kind) {
  if (handle == 0) return cudaSuccess;
  return with_texture(handle, kind,
                      [](Texture& t) { return answer(&t.state, Texture::destroyed); });
}

}  // namespace

const Texture& pop_emulator::texture_for(const Call& call, uint64_t handle, Texture::State kind) {
  if (const Texture* texture = find_texture(handle, kind)) return *texture;
  call.refuse(Fault::bad_texture, "bad texture",
              words("uses a ", kind == Texture::texture ? "texture" : "surface",
                    find_texture(handle, Texture::destroyed) ? " that was destroyed"
                                                             : " that was never created"),
              "Pass the kernel the object that the call to create it gave, and destroy that after "
              "its last use.",
              cudaErrorIllegalAddress);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* how, const cudaResourceViewDesc*) {
  return api_call([&] {
    if (!resource || !how) return cudaErrorInvalidValue;
    return create_texture(texture, {Texture::texture, *resource, *how});
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface,
                                    const cudaResourceDesc* resource) {
  return api_call([&] {
    if (!resource) return cudaErrorInvalidValue;
    if (resource->resType != cudaResourceTypeArray) {
      return refuse_texture("lays a surface over plain memory", "A surface needs a CUDA array.");
    }
    return create_texture(surface, {Texture::surface, *resource});
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return destroy_texture(texture, Texture::texture);
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return destroy_texture(surface, Texture::surface);
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaTextureObject_t texture) {
  return with_texture(texture, Texture::texture,
                      [&](Texture& t) { return answer(resource, t.resource); });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* how, cudaTextureObject_t texture) {
  return with_texture(texture, Texture::texture, [&](Texture& t) { return answer(how, t.how); });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource,
                                             cudaSurfaceObject_t surface) {
  return with_texture(surface, Texture::surface,
                      [&](Texture& t) { return answer(resource, t.resource); });
}
