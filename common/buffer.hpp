// Memory on the CPU or the GPU: who owns it, and how numbers get in and out.
#pragma once

#include <string>
#include <vector>

#include "common/context.hpp"
#include "common/tensor.hpp"

namespace pop {

// A tensor that owns its memory, on the context's device. It starts out unwritten. The name lets
// "out of memory" say what for.
class Buffer : public Tensor {
 public:
  Buffer() = default;
  Buffer(const Context& context, const std::string& name, Shape shape, Type type = Type::f32);
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();
};

// Owns all the buffers of a model. Without a context it only adds up their sizes, so the code that
// lays a model out also tells, beforehand, whether it will fit.
class Arena {
 public:
  Arena() = default;
  explicit Arena(const Context& context) : context_(&context) {}

  Tensor allocate(const std::string& name, Shape shape, Type type = Type::f32);
  int64_t bytes() const { return bytes_; }

 private:
  const Context* context_ = nullptr;
  std::vector<Buffer> buffers_;
  int64_t bytes_ = 0;
};

// Working memory inside one operation, as a local variable. It is borrowed from the context, which
// keeps it for the next borrower: so only the first of many equal steps allocates.
class Scratch : public Tensor {
 public:
  Scratch(Context& context, Shape shape, Type type = Type::f32);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  // From now on, memory that was lent stays valid. A recorded CUDA graph relies on that.
  static void keep_addresses(Context& context);

 private:
  Context& context_;
};

// Between dense tensors of one type and count, on any devices. On one device it also takes views
// of one shape, and converts between f32, bf16 and f16.
void copy(Tensor to, Tensor from);
void zero(Tensor tensor);
void poison(Tensor tensor);  // NaN in every float, so that an element that nobody writes shows

// A view of a vector as a tensor on the CPU.
Tensor view(const std::vector<float>& values);
Tensor view(const std::vector<int>& values);

// Host values to the context's device, rounded to `type`; and any tensor's values back.
Buffer upload(const Context& context, const std::vector<float>& values, Shape shape,
              Type type = Type::f32);
Buffer upload(const Context& context, const std::vector<int>& values, Shape shape);
std::vector<float> download(Tensor tensor);
std::vector<int> download_ints(Tensor tensor);

}  // namespace pop
