#include "00_popcorn/round_trip.hpp"

#include "00_popcorn/scale.hpp"
#include "common/buffer.hpp"
#include "common/flavour.hpp"

namespace pop {
namespace {

void one_after_another(Context& context, Tensor corn, float factor) {
  const Scratch pan(context, corn.shape);
  copy(pan, corn);
  scale(context, pan, factor);
  copy(corn, pan);
}

}  // namespace

const Versions<RoundTrip>& round_trip_versions() {
  static const Versions<RoundTrip> versions{
      "scale_round_trip",
      {
          {"copy, scale, copy", Path::gpu_plain, one_after_another},
          {"overlapped", Path::gpu_fast, IF_GPU(fast::scale_overlapped)},
      }};
  return versions;
}

std::shared_ptr<float> allocate_pinned(int64_t count) {
  auto* allocate = IF_GPU(fast::allocate_pinned);
  if (!allocate) throw NoGpu("pinned memory needs a program that was built with nvcc");
  return allocate(count);
}

}  // namespace pop
