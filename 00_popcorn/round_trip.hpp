// Scaling corn that lives on the host and must end up there: the copies are then most of the job.
#pragma once

#include <memory>

#include "common/versions.hpp"

namespace pop {

// `corn` is on the host, and the context on a GPU. Returns when the result is back.
using RoundTrip = void(Context&, Tensor corn, float factor);
const Versions<RoundTrip>& round_trip_versions();

// Host memory that the system promises not to move, so that the GPU can read it by itself.
std::shared_ptr<float> allocate_pinned(int64_t count);

namespace fast {
RoundTrip scale_overlapped;
decltype(pop::allocate_pinned) allocate_pinned;
}  // namespace fast

}  // namespace pop
