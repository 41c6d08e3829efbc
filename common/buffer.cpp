#include "common/buffer.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "common/gpu/elements.hpp"
#include "common/support/allocated.hpp"

namespace pop {
namespace {

constexpr int64_t host_alignment = 64;  // a cache line

std::atomic<int64_t> gpu_bytes{0}, most_gpu_bytes{0};  // like the memory, they are the process's

void set_bytes(Tensor tensor, int value) {
  expect(tensor.dense(), "only a dense tensor can be filled");
  if (tensor.count() == 0) return;
  if (tensor.device == Device::gpu) return runtime::set_bytes(tensor.data, value, tensor.bytes());
  std::memset(tensor.data, value, tensor.bytes());
}

// On the CPU, a row at a time.
void convert(Tensor to, Tensor from) {
  for (int64_t i = 0, count = to.size(0); i < count; ++i) {
    if (to.rank() > 1) {
      copy(to[i], from[i]);
      continue;
    }
    const float value = load_float(from.data, i * from.strides[0], from.type);
    store_float(to.data, i * to.strides[0], to.type, value);
  }
}

// Fetches the whole stretch of memory that a view touches, and picks its elements out in order.
template <class Element>
std::vector<Element> gather(Tensor tensor, Type type) {
  std::vector<Element> values(tensor.count());
  if (values.empty()) return values;
  int64_t span = 1;
  for (int d = 0; d < tensor.rank(); ++d) span += (tensor.size(d) - 1) * tensor.stride(d);
  std::vector<char> stretch;
  if (tensor.device == Device::gpu && !(tensor.dense() && tensor.type == type)) {
    stretch.resize(span * size_of(tensor.type));
    runtime::copy(stretch.data(), Device::cpu, tensor.data, Device::gpu, stretch.size());
    tensor.data = stretch.data();
    tensor.device = Device::cpu;
  }
  copy({values.data(), tensor.shape, type, Device::cpu}, tensor);
  return values;
}

template <class Element>
Tensor view_as(const std::vector<Element>& values, Type type) {
  const auto count = static_cast<int64_t>(values.size());
  return {const_cast<Element*>(values.data()), {count}, type, Device::cpu};
}

Buffer upload_view(const Context& context, Tensor values, Shape shape) {
  Buffer buffer(context, "uploaded values", shape, values.type);
  copy(buffer, values);
  return buffer;
}

}  // namespace

Buffer::Buffer(const Context& context, const std::string& name, Shape shape, Type type)
    : Tensor(nullptr, shape, type, context.device()) {
  if (bytes() == 0) return;
  if (context.on_gpu()) {
    data = runtime::allocate(bytes());
  } else if (posix_memalign(&data, host_alignment, bytes()) != 0) {
    data = nullptr;
  }
  if (!data) {
    throw std::runtime_error(concat("out of ", context.on_gpu() ? "GPU " : "",
                                    "memory: ", in_bytes(bytes()), " are needed for ", name,
                                    ", and ", in_bytes(context.free_bytes()), " are free"));
  }
  if (context.on_gpu() && (gpu_bytes += bytes()) > most_gpu_bytes)
    most_gpu_bytes = gpu_bytes.load();
}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  std::swap<Tensor>(*this, other);
  return *this;
}

Buffer::~Buffer() {
  if (device == Device::gpu) gpu_bytes -= bytes();
  device == Device::gpu ? runtime::release(data) : std::free(data);
}

int64_t gpu_bytes_allocated() { return gpu_bytes; }
int64_t most_gpu_bytes_allocated() { return most_gpu_bytes; }

Tensor Arena::allocate(const std::string& name, Shape shape, Type type) {
  const Tensor planned(nullptr, shape, type, Device::cpu);
  bytes_ += planned.bytes();
  if (!context_) return planned;
  return buffers_.emplace_back(*context_, name, shape, type);
}

struct ScratchStack {
  std::vector<Buffer> levels;       // one for each Scratch that has been alive at the same time
  std::vector<int64_t> most_bytes;  // that each level was asked for
  size_t borrowed = 0;
  bool keep_addresses = false;
  std::vector<Buffer> outgrown;
};

static ScratchStack& stack_of(Context& context) {
  if (!context.scratch) context.scratch = std::make_shared<ScratchStack>();
  return *context.scratch;
}

Scratch::Scratch(Context& context, Shape shape, Type type)
    : Tensor(nullptr, shape, type, context.device()), context_(context) {
  auto& stack = stack_of(context);
  if (stack.borrowed == stack.levels.size()) stack.levels.emplace_back();
  stack.most_bytes.resize(stack.levels.size());
  stack.most_bytes[stack.borrowed] = std::max(stack.most_bytes[stack.borrowed], bytes());
  Buffer& level = stack.levels[stack.borrowed];
  // The emulator gets fresh memory of the exact size, so that it sees stale reads and overruns.
  if (level.bytes() < bytes() || (context.emulated() && !stack.keep_addresses)) {
    if (stack.keep_addresses) stack.outgrown.push_back(std::move(level));
    level = Buffer();  // frees the old memory before taking the new
    level = Buffer(context, "an operation's scratch space", {bytes()}, Type::byte);
  }
  data = level.data;
  ++stack.borrowed;
}

Scratch::~Scratch() { --stack_of(context_).borrowed; }

void Scratch::keep_addresses(Context& context) {
  auto& stack = stack_of(context);
  for (size_t i = stack.borrowed; i < stack.levels.size(); ++i) {
    if (stack.levels[i].bytes() >= stack.most_bytes[i]) continue;  // as always on a GPU
    stack.levels[i] = Buffer(context, "scratch space", {stack.most_bytes[i]}, Type::byte);
  }
  stack.keep_addresses = true;
}

void copy(Tensor to, Tensor from) {
  const bool dense = to.dense() && from.dense(), same = to.type == from.type;
  const bool convertible = same ? to.type != Type::byte : is_float(to.type) && is_float(from.type);
  expect(dense ? to.count() == from.count() : to.shape == from.shape, "cannot copy ", from.shape,
         " to ", to.shape);
  expect((dense && same) || (convertible && to.device == from.device), "cannot copy ", from.type,
         " to ", to.type,
         ": only on one device can a copy change the layout, or the type of float");
  if (to.count() == 0 || (dense && same && to.data == from.data)) return;

  if (dense) to = to.flat(), from = from.flat();
  if (!dense || !same) return (to.device == Device::cpu ? convert : runtime::convert)(to, from);
  if (to.device == Device::cpu && from.device == Device::cpu) {
    std::memmove(to.data, from.data, to.bytes());
  } else {
    runtime::copy(to.data, to.device, from.data, from.device, to.bytes());
  }
}

void zero(Tensor tensor) { set_bytes(tensor, 0); }
void poison(Tensor tensor) { set_bytes(tensor, 0xff); }

Tensor view(const std::vector<float>& values) { return view_as(values, Type::f32); }
Tensor view(const std::vector<int>& values) { return view_as(values, Type::i32); }

Buffer upload(const Context& context, const std::vector<float>& values, Shape shape, Type type) {
  if (type == Type::f32) return upload_view(context, view(values), shape);
  std::vector<uint16_t> rounded(values.size());
  copy(view_as(rounded, type), view(values));
  return upload_view(context, view_as(rounded, type), shape);
}

Buffer upload(const Context& context, const std::vector<int>& values, Shape shape) {
  return upload_view(context, view(values), shape);
}

std::vector<float> download(Tensor tensor) { return gather<float>(tensor, Type::f32); }
std::vector<int> download_ints(Tensor tensor) { return gather<int>(tensor, Type::i32); }

}  // namespace pop
