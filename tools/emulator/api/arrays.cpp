#include "tools/emulator/api/arrays.hpp"

#include <optional>

#include "tools/emulator/runtime/block.hpp"
#include "tools/emulator/runtime/memory.hpp"

using namespace pop_emulator;

namespace {

struct Box {  // one end of a copy in three dimensions
  char* corner;
  size_t pitch, layer_bytes;
};

// `x` and the extent's width are in bytes.
std::optional<Box> box_in(const cudaArray& array, cudaPos at, cudaExtent extent) {
  const size_t pitch = array.row_bytes(), layer_bytes = pitch * array.rows();
  if (at.x + extent.width > pitch || at.y + extent.height > array.rows() ||
      at.z + extent.depth > array.layers()) {
    refuse_call(Fault::bad_copy,
                words("copies up to byte ", at.x + extent.width, " of a row, row ",
                      at.y + extent.height, " and layer ", at.z + extent.depth,
                      " of an array that has ", pitch, ", ", array.rows(), " and ", array.layers()),
                "An array is allocated in elements. cudaMemcpy3D counts its width in elements too, "
                "and the other copies in bytes.",
                region_near(array.data));
    return {};
  }
  return Box{static_cast<char*>(array.data) + at.z * layer_bytes + at.y * pitch + at.x, pitch,
             layer_bytes};
}

std::optional<Box> box_in(const cudaPitchedPtr& memory, cudaPos at, cudaExtent extent) {
  if (extent.depth > 1 && at.y + extent.height > memory.ysize) {
    refuse_call(
        Fault::bad_copy,
        words("goes up to row ", at.y + extent.height, " of layers that have ", memory.ysize),
        "The last argument of make_cudaPitchedPtr is the number of rows in a layer.");
    return {};
  }
  const size_t pitch =
      extent.height == 1 && extent.depth == 1 ? std::max(memory.pitch, extent.width) : memory.pitch;
  const size_t layer_bytes = pitch * memory.ysize;
  return Box{static_cast<char*>(memory.ptr) + at.z * layer_bytes + at.y * pitch + at.x, pitch,
             layer_bytes};
}

// Rows between an array and plain memory, or another array.
struct RowsEnd {
  cudaArray_const_t array;
  size_t x, y;
  const void* memory;
  size_t pitch;

  std::optional<Span> span(size_t row_bytes, size_t rows) const {
    if (!array) return Span{memory, row_bytes, rows, pitch};
    const std::optional<Box> box = box_in(*array, {x, y, 0}, {row_bytes, rows, 1});
    return box ? std::optional(Span{box->corner, row_bytes, rows, box->pitch}) : std::nullopt;
  }

  // Bytes that run on from row to row.
  const void* start() const {
    return array ? static_cast<char*>(array->data) + y * array->row_bytes() + x : memory;
  }

  bool is_stale() const { return array && !cudaArray::exists(array); }
};

RowsEnd in_array(cudaArray_const_t array, size_t x, size_t y) { return {array, x, y, nullptr, 0}; }
RowsEnd in_memory(const void* memory, size_t pitch = 0) { return {nullptr, 0, 0, memory, pitch}; }

cudaError_t copy_array_rows(RowsEnd to, RowsEnd from, size_t row_bytes, size_t rows,
                            cudaMemcpyKind kind, cudaStream_t stream, bool async) {
  return api_call([&] {
    if (to.is_stale() || from.is_stale()) return cudaErrorInvalidResourceHandle;
    const std::optional<Span> target = to.span(row_bytes, rows);
    const std::optional<Span> source = target ? from.span(row_bytes, rows) : target;
    return source ? submit(stream, CopyTask{*target, *source, kind, async}) : cudaErrorInvalidValue;
  });
}

cudaError_t copy_array_bytes(RowsEnd to, RowsEnd from, size_t bytes, cudaMemcpyKind kind,
                             cudaStream_t stream, bool async) {
  return api_call([&] {
    if (to.is_stale() || from.is_stale()) return cudaErrorInvalidResourceHandle;
    return submit(stream, CopyTask{{to.start(), bytes}, {from.start(), bytes}, kind, async});
  });
}

cudaError_t fill_layers(cudaPitchedPtr memory, int value, cudaExtent extent, cudaStream_t stream,
                        bool async) {
  return api_call([&] {
    const std::optional<Box> box = box_in(memory, {}, extent);
    cudaError_t error = box ? cudaSuccess : cudaErrorInvalidValue;
    for (size_t z = 0; !error && z < extent.depth; ++z) {
      const Span layer{box->corner + z * box->layer_bytes, extent.width, extent.height, box->pitch};
      error = submit(stream, FillTask{layer, value & 0xffu, 1, async});
    }
    return error;
  });
}

cudaError_t allocate_array(cudaArray_t* result, const cudaChannelFormatDesc* format,
                           cudaExtent extent, unsigned flags, const void* caller) {
  return api_call([&] {
    if (!result || !format || extent.width == 0) return cudaErrorInvalidValue;
    if (texel_bytes(*format) == 0) return cudaErrorInvalidChannelDescriptor;
    const bool layered = flags & cudaArrayLayered;
    if (layered ? extent.depth == 0 : extent.height == 0 && extent.depth > 0) {
      return cudaErrorInvalidValue;
    }
    const bool is_cube =
        extent.width == extent.height && (layered ? extent.depth % 6 == 0 : extent.depth == 6);
    if (flags & cudaArrayCubemap && !is_cube) return cudaErrorInvalidValue;

    std::unique_ptr<cudaArray> array(new cudaArray{{}, *format, extent, flags, nullptr});
    const size_t bytes = array->row_bytes() * array->rows() * array->layers();
    const cudaError_t error = allocate(&array->data, Space::global, bytes, caller);
    return error ? error : answer(result, array.release());
  });
}

}  // namespace

size_t pop_emulator::texel_bytes(const cudaChannelFormatDesc& format) {
  const int bits = format.x, channels = 1 + (format.y > 0) + (format.z > 0) + (format.w > 0);
  const bool known_bits =
      bits == 32 || bits == 16 || (bits == 8 && format.f != cudaChannelFormatKindFloat);
  const bool alike = format.y == (channels > 1 ? bits : 0) && format.z == format.w &&
                     format.z == (channels > 2 ? bits : 0);
  return known_bits && alike && format.f < cudaChannelFormatKindNone ? channels * bits / 8 : 0;
}

cudaError_t Copy3DTask::operator()(Stream& stream) const {
  if (!copy.srcArray == !copy.srcPtr.ptr || !copy.dstArray == !copy.dstPtr.ptr) {
    return refuse_call(Fault::bad_copy, "copies without one source and one destination",
                       "Clear the cudaMemcpy3DParms first. Then give each end either an array or a "
                       "pointer.");
  }
  size_t unit = 1;
  for (const cudaArray_t array : {copy.srcArray, copy.dstArray}) {
    if (array && !cudaArray::exists(array)) return cudaErrorInvalidResourceHandle;
    if (array) unit = texel_bytes(array->format);
  }
  const cudaExtent extent{copy.extent.width * unit, copy.extent.height, copy.extent.depth};
  const auto box = [&](cudaArray_t array, const cudaPitchedPtr& memory, cudaPos at) {
    return array ? box_in(*array, {at.x * unit, at.y, at.z}, extent) : box_in(memory, at, extent);
  };
  const std::optional<Box> to = box(copy.dstArray, copy.dstPtr, copy.dstPos);
  const std::optional<Box> from = to ? box(copy.srcArray, copy.srcPtr, copy.srcPos) : to;
  if (!from) return cudaErrorInvalidValue;

  for (size_t z = 0; z < extent.depth; ++z) {
    const auto layer = [&](const Box& end) {
      return Span{end.corner + z * end.layer_bytes, extent.width, extent.height, end.pitch};
    };
    const cudaError_t error = CopyTask{layer(*to), layer(*from), copy.kind, async}(stream);
    if (error) return error;
  }
  return cudaSuccess;
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* memory, cudaExtent extent) {
  return api_call([&, caller = POP_CALLER] {
    if (!memory) return cudaErrorInvalidValue;
    *memory = {nullptr, 0, extent.width, extent.height};
    const cudaError_t error =
        cudaMallocPitch(&memory->ptr, &memory->pitch, extent.width, extent.height * extent.depth);
    if (memory->ptr) region_near(memory->ptr)->allocated_at = caller;
    return error;
  });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return copy ? submit(nullptr, Copy3DTask{*copy, false}) : remember_error(cudaErrorInvalidValue);
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return copy ? submit(stream, Copy3DTask{*copy, true}) : remember_error(cudaErrorInvalidValue);
}

cudaError_t cudaMemset3D(cudaPitchedPtr memory, int value, cudaExtent extent) {
  return fill_layers(memory, value, extent, nullptr, false);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr memory, int value, cudaExtent extent,
                              cudaStream_t stream) {
  return fill_layers(memory, value, extent, stream, true);
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* format, size_t width,
                            size_t height, unsigned flags) {
  return allocate_array(array, format, {width, height, 0}, flags, POP_CALLER);
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* format,
                              cudaExtent extent, unsigned flags) {
  return allocate_array(array, format, extent, flags, POP_CALLER);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return api_call([&, caller = POP_CALLER] {
    if (!array) return cudaSuccess;
    if (!cudaArray::exists(array)) {
      return refuse_call(Fault::bad_free, "frees an array that does not exist",
                         "Each array from cudaMallocArray is freed once.");
    }
    const cudaError_t error = release(array->data, Space::global, caller);
    if (!error) delete array;
    return error;
  });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* format, cudaExtent* extent, unsigned* flags,
                             cudaArray_t array) {
  return api_call([&] {
    if (!cudaArray::exists(array)) return cudaErrorInvalidResourceHandle;
    if (format) *format = array->format;
    if (extent) *extent = array->extent;
    if (flags) *flags = array->flags;
    return cudaSuccess;
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* format, cudaArray_const_t array) {
  return cudaArrayGetInfo(format, nullptr, nullptr, const_cast<cudaArray_t>(array));
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                size_t row_bytes, size_t rows, cudaMemcpyKind kind) {
  return copy_array_rows(in_array(to, x, y), in_memory(from, pitch), row_bytes, rows, kind, nullptr,
                         false);
}

cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                     size_t pitch, size_t row_bytes, size_t rows,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_array_rows(in_array(to, x, y), in_memory(from, pitch), row_bytes, rows, kind, stream,
                         true);
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                  size_t y, size_t row_bytes, size_t rows, cudaMemcpyKind kind) {
  return copy_array_rows(in_memory(to, pitch), in_array(from, x, y), row_bytes, rows, kind, nullptr,
                         false);
}

cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                       size_t y, size_t row_bytes, size_t rows, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return copy_array_rows(in_memory(to, pitch), in_array(from, x, y), row_bytes, rows, kind, stream,
                         true);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y,
                                     cudaArray_const_t from, size_t from_x, size_t from_y,
                                     size_t row_bytes, size_t rows, cudaMemcpyKind kind) {
  return copy_array_rows(in_array(to, to_x, to_y), in_array(from, from_x, from_y), row_bytes, rows,
                         kind, nullptr, false);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                              cudaMemcpyKind kind) {
  return copy_array_bytes(in_array(to, x, y), in_memory(from), bytes, kind, nullptr, false);
}

cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                   size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_array_bytes(in_array(to, x, y), in_memory(from), bytes, kind, stream, true);
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return copy_array_bytes(in_memory(to), in_array(from, x, y), bytes, kind, nullptr, false);
}

cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y,
                                     size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_array_bytes(in_memory(to), in_array(from, x, y), bytes, kind, stream, true);
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t from_x, size_t from_y, size_t bytes,
                                   cudaMemcpyKind kind) {
  return copy_array_bytes(in_array(to, to_x, to_y), in_array(from, from_x, from_y), bytes, kind,
                          nullptr, false);
}
