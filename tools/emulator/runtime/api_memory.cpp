// The runtime's calls that allocate, copy and fill.
#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/checker/host_heap.hpp"
#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/memory.hpp"
#include "tools/emulator/runtime/tasks.hpp"

namespace pop_emulator {

cudaError_t refuse_call(Fault fault, const std::string& what, const std::string& explanation,
                        const Region* region) {
  checker::bad_call(fault, what, explanation, region);
  return cudaErrorInvalidValue;
}

cudaError_t allocate(void** pointer, Space space, size_t bytes, const void* caller) {
  return api_call([&] {
    if (!pointer) return cudaErrorInvalidValue;
    *pointer = nullptr;
    if (bytes == 0) return cudaSuccess;
    Region* region = allocate_region(space, bytes);
    if (!region) {
      checker::allocation_failed(bytes);
      return cudaErrorMemoryAllocation;
    }
    region->allocated_at = caller;
    checker::allocated(*region);
    *pointer = region->begin;
    return cudaSuccess;
  });
}

cudaError_t release(void* pointer, Space space, const void* caller, Stream* stream) {
  return api_call([&] {
    if (!stream && !running_block) {
      if (const cudaError_t error = capturer ? capturer->may("frees memory") : cudaSuccess) {
        return error;
      }
      wait_for_device();
    }
    if (!pointer) return cudaSuccess;
    Region* region = region_near(pointer);
    if (!region || region->begin != pointer || region->variable.name) {
      return refuse_call(Fault::bad_free, "frees a pointer that no CUDA allocation returned",
                         "Pass exactly the pointer that cudaMalloc gave. Memory from malloc or new "
                         "goes back through free or delete.");
    }
    if (region->in_heap) {
      return refuse_call(Fault::bad_free, "frees memory that a kernel allocated",
                         "Only a kernel can free that, with free or delete.", region);
    }
    if (region->freed_at) {
      return refuse_call(Fault::bad_free, "frees memory that is already free",
                         "Each allocation is freed once.", region);
    }
    if ((space == Space::pinned) != (region->space == Space::pinned)) {
      return refuse_call(Fault::bad_free, "frees memory with the wrong call",
                         "cudaFree goes with cudaMalloc, and cudaFreeHost with cudaMallocHost.",
                         region);
    }
    if (stream) Work(*stream, "cudaFreeAsync").writes({region->begin, region->bytes});
    free_region(*region, caller);
    return cudaSuccess;
  });
}

cudaError_t check_range(const char* action, const void* pointer, size_t bytes, Side side) {
  const Region* region = region_near(pointer);
  if (!pointer) {
    return refuse_call(Fault::bad_copy, words(action, " a null pointer"),
                       "Was it allocated? cudaMalloc takes the address of the pointer: &p.");
  }
  const bool on_device = region && !region->host_may_touch();
  const bool mapped = region || find_registered(pointer, bytes);
  if ((side == Side::device && !mapped) || (side == Side::host && on_device)) {
    return refuse_call(Fault::bad_copy,
                       words(action, region ? " device memory as if it were the host's"
                                            : " host memory as if it were the device's"),
                       "The destination comes first. In a copy, the last argument names the "
                       "source and then the destination: cudaMemcpyHostToDevice.",
                       region);
  }
  if (const size_t room = host_block_bytes(pointer).value_or(bytes); bytes > room) {
    return refuse_call(Fault::bad_copy,
                       words(action, " ", bytes, " bytes of its own buffer, which has ", room),
                       "Is it as long as the one on the device? malloc counts bytes, while new and "
                       "std::vector count elements.");
  }
  if (region && region->in_heap && !runs_task_of_kernel()) {
    return refuse_call(Fault::bad_copy, words(action, " memory that a kernel allocated"),
                       "The host's calls cannot reach the kernels' heap. Let a kernel copy between "
                       "that and memory from cudaMalloc.",
                       region);
  }
  if (region && region->freed_at) {
    return refuse_call(Fault::use_after_free, words(action, " memory that was freed"),
                       "Free it after its last use.", region);
  }
  if (region && !region->holds(pointer, bytes)) {
    const ptrdiff_t offset = static_cast<const char*>(pointer) - region->begin;
    return refuse_call(Fault::bad_copy,
                       words(action, " bytes ", offset, " to ", offset + bytes - 1,
                             " of a buffer that has ", region->bytes),
                       "Sizes are in bytes, both here and in cudaMalloc: n * sizeof(float).",
                       region);
  }
  return cudaSuccess;
}

namespace {

bool host_can_reach(const void* pointer) {
  const Region* region = region_near(pointer);
  return !region || region->host_may_touch();
}

// Which copies make the host wait is set out in the runtime's manual, under "API synchronization
// behavior". A source in pageable memory is always put aside before the call returns.
bool host_waits_for_copy(const void* to, const void* from, cudaMemcpyKind kind, bool async) {
  if (!async) return host_can_reach(to) || host_can_reach(from);
  return !is_device_address(to) || kind == cudaMemcpyHostToHost;
}

cudaError_t copy_rows(const Span& to, const Span& from, cudaMemcpyKind kind, cudaStream_t stream,
                      bool async) {
  return api_call([&] { return submit(stream, CopyTask{to, from, kind, async}); });
}

cudaError_t fill_rows(const Span& to, int value, cudaStream_t stream, bool async) {
  return api_call([&] { return submit(stream, FillTask{to, value & 0xffu, 1, async}); });
}

cudaError_t allocate_now(void** pointer, Space space, size_t bytes, const void* caller) {
  return api_call([&] {
    const cudaError_t error = capturer ? capturer->may("allocates memory") : cudaSuccess;
    return error ? error : allocate(pointer, space, bytes, caller);
  });
}

cudaError_t allocate_pinned(void** pointer, size_t bytes, unsigned flags, const void* caller) {
  const cudaError_t error = allocate_now(pointer, Space::pinned, bytes, caller);
  if (!error && *pointer) region_near(*pointer)->flags = flags;
  return error;
}

}  // namespace

cudaError_t CopyTask::operator()(Stream& stream) const {
  if (static_cast<unsigned>(kind) > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
  if (to.row_bytes > to.pitch || from.row_bytes > from.pitch) return cudaErrorInvalidPitchValue;
  if (to.row_bytes == 0 || to.rows == 0) return cudaSuccess;
  if (to.rows > 1 && to.pitch == to.row_bytes && from.pitch == to.row_bytes) {
    return CopyTask{{to.begin, to.extent()}, {from.begin, to.extent()}, kind, async}(stream);
  }

  const auto side = [&](int bit) {  // of the direction: 1 for the destination, 2 for the source
    return kind == cudaMemcpyDefault ? Side::either : kind & bit ? Side::device : Side::host;
  };
  cudaError_t error = check_range("copies to", to.begin, to.extent(), side(1));
  if (!error) error = check_range("copies from", from.begin, from.extent(), side(2));
  if (error) return error;

  Work work(stream, async ? "cudaMemcpyAsync" : "cudaMemcpy", true);
  work.reads(from);
  work.writes(to);
  for (size_t row = 0; row < to.rows; ++row) {
    memmove(to.row(row), from.row(row), to.row_bytes);
    checker::host_wrote(to.row(row), to.row_bytes, from.row(row));
  }
  if (host_waits_for_copy(to.begin, from.begin, kind, async)) wait_for_stream(stream);
  return cudaSuccess;
}

cudaError_t FillTask::operator()(Stream& stream) const {
  if (to.row_bytes == 0 || to.rows == 0) return cudaSuccess;
  if (const cudaError_t error = check_range("fills", to.begin, to.extent(), Side::device)) {
    return error;
  }
  Work(stream, async ? "cudaMemsetAsync" : "cudaMemset", true).writes(to);
  for (size_t row = 0; row < to.rows; ++row) {
    memset(to.row(row), static_cast<int>(value), to.row_bytes);
    for (size_t at = 0; element_bytes > 1 && at < to.row_bytes; at += element_bytes) {
      memcpy(to.row(row) + at, &value, element_bytes);
    }
    checker::host_wrote(to.row(row), to.row_bytes, nullptr);
  }
  if (!async && host_can_reach(to.begin)) wait_for_stream(stream);
  return cudaSuccess;
}

}  // namespace pop_emulator

using namespace pop_emulator;

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return allocate_now(pointer, Space::global, bytes, POP_CALLER);
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t row_bytes, size_t rows) {
  if (!pitch) return remember_error(cudaErrorInvalidValue);
  *pitch = (row_bytes + 511) / 512 * 512;
  const cudaError_t error = allocate_now(pointer, Space::global, *pitch * rows, POP_CALLER);
  if (!error && *pointer) region_near(*pointer)->pitch = *pitch;
  return error;
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
  return allocate_now(pointer, Space::managed, bytes, POP_CALLER);
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes, unsigned flags) {
  return allocate_pinned(pointer, bytes, flags, POP_CALLER);
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return allocate_pinned(pointer, bytes, flags, POP_CALLER);
}

cudaError_t cudaFree(void* pointer) { return release(pointer, Space::global, POP_CALLER); }
cudaError_t cudaFreeHost(void* pointer) { return release(pointer, Space::pinned, POP_CALLER); }

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return api_call([&] {
    *free = free_memory_bytes();
    *total = memory_bytes();
    return cudaSuccess;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api_call([&] {
    void* const address = const_cast<void*>(pointer);
    const Region* region = region_near(pointer);
    *attributes = {cudaMemoryTypeUnregistered, -2, nullptr, address};
    if (find_registered(pointer, 1)) *attributes = {cudaMemoryTypeHost, 0, address, address};
    if (!region || region->freed_at || !region->holds(pointer, 1)) return cudaSuccess;
    *attributes = {cudaMemoryTypeDevice, 0, address, region->host_may_touch() ? address : nullptr};
    if (region->space == Space::managed) attributes->type = cudaMemoryTypeManaged;
    if (region->space == Space::pinned) attributes->type = cudaMemoryTypeHost;
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t row_bytes, size_t rows, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  return copy_rows({to, row_bytes, rows, to_pitch}, {from, row_bytes, rows, from_pitch}, kind,
                   stream, true);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t row_bytes, size_t rows, cudaMemcpyKind kind) {
  return copy_rows({to, row_bytes, rows, to_pitch}, {from, row_bytes, rows, from_pitch}, kind,
                   nullptr, false);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copy_rows({to, bytes}, {from, bytes}, kind, nullptr, false);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy_rows({to, bytes}, {from, bytes}, kind, stream, true);
}

cudaError_t cudaMemset2DAsync(void* pointer, size_t pitch, int value, size_t row_bytes, size_t rows,
                              cudaStream_t stream) {
  return fill_rows({pointer, row_bytes, rows, pitch}, value, stream, true);
}

cudaError_t cudaMemset2D(void* pointer, size_t pitch, int value, size_t row_bytes, size_t rows) {
  return fill_rows({pointer, row_bytes, rows, pitch}, value, nullptr, false);
}

cudaError_t cudaMemset(void* pointer, int value, size_t bytes) {
  return fill_rows({pointer, bytes}, value, nullptr, false);
}

cudaError_t cudaMemsetAsync(void* pointer, int value, size_t bytes, cudaStream_t stream) {
  return fill_rows({pointer, bytes}, value, stream, true);
}

cudaError_t pop_emulator::find_symbol(void** address, size_t* bytes, const volatile void* symbol) {
  return api_call([&] {
    const Region* region = region_near(const_cast<const void*>(symbol));
    if (!region || !region->variable.name || region->begin != symbol) {
      refuse_call(Fault::bad_copy, "names something that is not a symbol",
                  "Pass a __device__ or __constant__ variable itself, without & or quotes.");
      return cudaErrorInvalidSymbol;
    }
    *address = region->begin;
    *bytes = region->bytes;
    return cudaSuccess;
  });
}
