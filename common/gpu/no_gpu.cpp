// The runtime of a program that was built without nvcc. No GPU opens, so nothing else is called.
#include "common/flavour.hpp"
#include "common/runtime.hpp"

#if !POP_BUILT_GPU
namespace pop::runtime {
namespace {

[[noreturn]] void refuse() { throw NoGpu("this program was built without nvcc"); }

}  // namespace

DeviceProperties open_gpu(int) { refuse(); }
void* allocate(int64_t) { refuse(); }
void release(void*) noexcept {}
int64_t free_bytes() { refuse(); }
void copy(void*, Device, const void*, Device, int64_t) { refuse(); }
void convert(Tensor, Tensor) { refuse(); }
void set_bytes(void*, int, int64_t) { refuse(); }
void synchronize() { refuse(); }
Event record_event() { refuse(); }
double milliseconds_between(Event, Event) { refuse(); }
void push_range(const char*) { refuse(); }
void pop_range() { refuse(); }
double multiply_add_at_peak(const DeviceProperties&) { refuse(); }
void read_at_peak(const void*, int64_t) { refuse(); }

}  // namespace pop::runtime
#endif
