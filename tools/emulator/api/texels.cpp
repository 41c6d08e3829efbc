// A kernel's use of textures and surfaces, by the programming guide's "Texture Fetching".
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include <emulator/small_floats.h>

#include "tools/emulator/api/textures.hpp"
#include "tools/emulator/checker/events.hpp"

namespace pop_emulator {
namespace {

using Texel = std::array<double, 4>;  // which holds any channel exactly

constexpr int one_texel = 256;  // a place between two texels has 8 bits

double read_channel(const Texture& texture, const char* at) {
  const int bits = texture.format.x;
  uint32_t word = 0;
  memcpy(&word, at, bits / 8);
  if (texture.format.f == cudaChannelFormatKindFloat) {
    return bits == 16 ? from_f16(word) : __builtin_bit_cast(float, word);
  }
  const bool is_signed = texture.format.f == cudaChannelFormatKindSigned;
  const double range = std::ldexp(1, bits);
  const double value = is_signed && word >= range / 2 ? word - range : word;
  if (texture.how.readMode == cudaReadModeElementType) return value;
  return std::max(value / ((is_signed ? range / 2 : range) - 1), -1.0);
}

class Sampler {
 public:
  Sampler(const Call& call, const Texture& texture) : call_(call), texture_(texture) {}

  Texel at_index(int index) const {
    return index >= 0 && index < texture_.size[0] ? read(texture_.texel(index, 0, 0)) : Texel{};
  }

  // In so many dimensions. With fewer than three, in this layer.
  Texel sample(int dimensions, std::array<float, 3> place, int layer) const {
    int64_t corner[3] = {0, 0, std::clamp<int64_t>(layer, 0, texture_.size[2] - 1)};
    double beyond[3] = {};
    const bool blends = texture_.how.filterMode == cudaFilterModeLinear;
    for (int d = 0; d < dimensions; ++d) {
      const double x = in_texels(place[d], d);
      const int64_t fixed = to_fixed_point(x);
      corner[d] = blends ? fixed >> 8 : static_cast<int64_t>(std::floor(x));
      beyond[d] = blends ? static_cast<double>(fixed & (one_texel - 1)) / one_texel : 0;
    }
    if (!blends) return at(corner[0], corner[1], corner[2]);

    // A line is a plane of one row, which the GPU reads at y = 0: on that row's edge.
    if (dimensions == 1 && texture_.how.addressMode[1] == cudaAddressModeBorder) {
      dimensions = 2;
      corner[1] = -1;
      beyond[1] = 0.5;
    }
    // In a plane it rounds the far corner's weight to 256ths too, and the others make up for that.
    const double far = beyond[0] * beyond[1];
    const double excess = dimensions == 2 ? std::floor(far * one_texel + 0.5) / one_texel - far : 0;

    Texel sum{};
    for (int n = 0; n < 1 << dimensions; ++n) {
      double weight = 1;
      for (int d = 0; d < dimensions; ++d) weight *= n >> d & 1 ? beyond[d] : 1 - beyond[d];
      weight += n == 0 || n == 3 ? excess : -excess;
      if (weight == 0) continue;
      const Texel texel = at(corner[0] + (n & 1), corner[1] + (n >> 1 & 1), corner[2] + (n >> 2));
      for (size_t c = 0; c < sum.size(); ++c) sum[c] += weight * texel[c];
    }
    return sum;
  }

  // One channel of the four texels that a blend would use.
  Texel gather(float x, float y, int channel) const {
    const int64_t i = to_fixed_point(in_texels(x, 0)) >> 8;
    const int64_t j = to_fixed_point(in_texels(y, 1)) >> 8;
    const int c = channel & 3;
    return {at(i, j + 1, 0)[c], at(i + 1, j + 1, 0)[c], at(i + 1, j, 0)[c], at(i, j, 0)[c]};
  }

  // The direction's longest part chooses the face.
  Texel on_cube(float x, float y, float z, int cube) {
    const float ax = std::abs(x), ay = std::abs(y), az = std::abs(z);
    const int axis = ax > ay && ax > az ? 0 : ay > az ? 1 : 2;
    const float along[] = {x, y, z};
    const int face = 2 * axis + (along[axis] < 0);
    const float s[] = {-z, z, x, x, x, -x}, t[] = {-y, -y, z, -z, -y, -y};
    const auto scaled = [&](float part) { return (part / std::abs(along[axis]) + 1) / 2; };
    on_face_ = true;
    return sample(2, {scaled(s[face]), scaled(t[face]), 0}, 6 * cube + face);
  }

 private:
  static int64_t to_fixed_point(double x) {
    return static_cast<int64_t>(std::floor((x - 0.5) * one_texel + 0.5));
  }

  double in_texels(float x, int d) const {
    constexpr double far = 1e12;
    const bool is_share = on_face_ || texture_.how.normalizedCoords;
    const double scaled = is_share ? double{x} * static_cast<double>(texture_.size[d]) : x;
    return std::isnan(x) ? 0 : std::clamp(scaled, -far, far);
  }

  // Wrapping and mirroring need normalised coordinates. Without them, a GPU clamps.
  std::optional<int64_t> within_bounds(int64_t i, int d) const {
    const int64_t n = texture_.size[d];
    if (i >= 0 && i < n) return i;
    const cudaTextureAddressMode mode =
        on_face_ ? cudaAddressModeClamp : texture_.how.addressMode[d];
    if (mode == cudaAddressModeBorder) return {};
    if (mode == cudaAddressModeClamp || !texture_.how.normalizedCoords) return i < 0 ? 0 : n - 1;
    const int64_t in_two = (i % (2 * n) + 2 * n) % (2 * n);
    return mode == cudaAddressModeWrap || in_two < n ? in_two % n : 2 * n - 1 - in_two;
  }

  Texel at(int64_t x, int64_t y, int64_t z) const {
    const auto i = within_bounds(x, 0), j = within_bounds(y, 1), k = within_bounds(z, 2);
    if (i && j && k) return read(texture_.texel(*i, *j, *k));
    const float* const border = texture_.how.borderColor;
    return {border[0], border[1], border[2], border[3]};
  }

  Texel read(const char* address) const {
    trace(Deed::load, address, texture_.texel_bytes);
    if (call_.block.checked) checker::access(address, texture_.texel_bytes, Touch::read);
    Texel texel{};
    const size_t bytes = texture_.format.x / 8;
    for (size_t c = 0; c * bytes < texture_.texel_bytes; ++c) {
      texel[c] = read_channel(texture_, address + c * bytes);
    }
    return texel;
  }

  const Call& call_;
  const Texture& texture_;
  bool on_face_ = false;
};

// A GPU gives some value for each of these mistakes, and no error.
void check_fetch(const Call& call, const Texture& texture, const Channels& wanted, Lookup lookup) {
  const auto complain = [&](const char* what, const char* explanation) {
    if (!first_time(Fault::bad_texture, call.pc())) return;
    checker::thread_fails(Fault::bad_texture, "bad texture", what, explanation);
  };
  if ((lookup == Lookup::by_index) != (texture.resource.resType == cudaResourceTypeLinear)) {
    complain(
        "fetches from a texture with the wrong function",
        "tex1Dfetch is for cudaResourceTypeLinear, and only for that. The others need an array, "
        "or cudaResourceTypePitch2D.");
  } else if (wanted.kind == cudaChannelFormatKindFloat && !texture.gives_floats()) {
    complain("asks for floats from a texture that gives integers",
             "A fetch converts nothing, so it gets the integer's bits. Ask for the texture's own "
             "type, or create it with cudaReadModeNormalizedFloat.");
  }
}

}  // namespace

// The texture unit fills a register for each channel, of which a narrow type takes the lowest
// bytes.
void fetch_texel(void* value, const Channels& wanted, cudaTextureObject_t handle, Lookup lookup,
                 float x, float y, float z, int number) {
  const Call call(POP_CALLER);
  const Texture& texture = texture_for(call, handle, Texture::texture);
  if (call.block.checked) check_fetch(call, texture, wanted, lookup);

  Sampler sampler(call, texture);
  Texel texel{};
  switch (lookup) {
    case Lookup::by_index: texel = sampler.at_index(number); break;
    case Lookup::line: texel = sampler.sample(1, {x}, number); break;
    case Lookup::plane: texel = sampler.sample(2, {x, y}, number); break;
    case Lookup::volume: texel = sampler.sample(3, {x, y, z}, 0); break;
    case Lookup::gather: texel = sampler.gather(x, y, number); break;
    case Lookup::cube: texel = sampler.on_cube(x, y, z, number); break;
  }
  for (int c = 0; c < wanted.count; ++c) {
    const uint64_t bits = texture.gives_floats()
                              ? __builtin_bit_cast(uint32_t, static_cast<float>(texel[c]))
                              : static_cast<int64_t>(texel[c]);
    memcpy(static_cast<char*>(value) + static_cast<size_t>(c * wanted.bytes), &bits, wanted.bytes);
  }
}

void touch_surface(void* value, size_t bytes, bool writes, cudaSurfaceObject_t handle, int x, int y,
                   int z, cudaSurfaceBoundaryMode mode) {
  const Call call(POP_CALLER);
  const Texture& surface = texture_for(call, handle, Texture::surface);
  const auto size = static_cast<int64_t>(bytes);
  const auto deed = [&] {
    return words(writes ? "writes " : "reads ", bytes, " bytes of a surface at (", x, ",", y, ",",
                 z, ")");
  };
  if (x % size != 0) {
    call.refuse(Fault::misaligned, "misaligned address", deed(),
                "A surface's x counts bytes. Multiply the column by the size of an element.",
                cudaErrorMisalignedAddress);
  }

  const int64_t last[] = {static_cast<int64_t>(surface.pitch) - size, surface.size[1] - 1,
                          surface.size[2] - 1};
  int64_t place[] = {x, y, z};
  for (int d = 0; d < 3; ++d) {
    if (place[d] >= 0 && place[d] <= last[d]) continue;
    if (mode == cudaBoundaryModeTrap) {
      call.refuse(Fault::out_of_bounds, "out-of-bounds access to a surface", deed(),
                  words("It has ", surface.size[1], " rows of ", surface.pitch,
                        " bytes, in each of ", surface.size[2],
                        " layers. Test the coordinates first, or pass cudaBoundaryModeClamp or "
                        "cudaBoundaryModeZero."),
                  cudaErrorIllegalAddress);
    }
    if (mode == cudaBoundaryModeZero || last[d] < 0) {
      if (!writes) memset(value, 0, bytes);
      return;
    }
    place[d] = std::clamp<int64_t>(place[d], 0, last[d]);
  }

  char* const address = surface.texel(0, place[1], place[2]) + place[0];
  trace(writes ? Deed::store : Deed::load, address, bytes);
  if (call.block.checked) checker::access(address, bytes, writes ? Touch::write : Touch::read);
  writes ? memcpy(address, value, bytes) : memcpy(value, address, bytes);
}

}  // namespace pop_emulator
