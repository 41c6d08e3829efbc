// How ./course profile and the program that it runs hand each other their data. Both come from one
// build, so a message is just the bytes of its numbers, with a length before each text and list.
#pragma once

#include <cstring>
#include <stdexcept>
#include <type_traits>

#include "tools/emulator/predict/profile.hpp"

namespace pop_emulator::profiler {

// Names the file with the Order. The Profile goes to the same name, with ".profile" at its end.
constexpr const char* order_variable = "POP_EMULATOR_PROFILE";

struct Order {
  GpuSpec gpu;
  std::vector<CompiledKernel> kernels;
};

// The same calls write a message, and read one.
class Message {
 public:
  Message() = default;
  explicit Message(std::string text) : bytes(std::move(text)), reading_(true) {}

  template <class... Parts>
  void operator()(Parts&... parts) {
    (pass(parts), ...);
  }

  std::string bytes;

 private:
  void pass_bytes(void* data, size_t count) {
    if (!reading_) return void(bytes.append(static_cast<const char*>(data), count));
    if (count > bytes.size() - at_) throw std::runtime_error("the program's profile is cut off");
    std::memcpy(data, bytes.data() + at_, count);
    at_ += count;
  }

  template <class T, class = std::enable_if_t<std::is_trivially_copyable_v<T>>>
  void pass(T& plain) {
    pass_bytes(&plain, sizeof plain);
  }

  template <class List>
  void pass_length(List& list) {
    size_t length = list.size();
    pass(length);
    list.resize(length);
  }

  void pass(std::string& text) {
    pass_length(text);
    pass_bytes(text.data(), text.size());
  }

  template <class T>
  void pass(std::vector<T>& list) {
    pass_length(list);
    for (T& item : list) pass(item);
  }

  void pass(GpuSpec& x) { (*this)(static_cast<GpuFigures&>(x), x.name, x.calibrated, x.source); }
  void pass(CompiledKernel& x) { (*this)(x.symbol, x.registers, x.spilled_bytes, x.shared_bytes); }
  void pass(Order& x) { (*this)(x.gpu, x.kernels); }
  void pass(LineCost& x) { (*this)(static_cast<Traffic&>(x), x.file, x.line, x.share, x.bound); }
  void pass(Occupancy& x) {
    (*this)(x.theoretical, x.achieved, x.limiter, x.blocks_per_sm, x.waves, x.registers,
            x.registers_estimated, x.spilled_bytes, x.shared_bytes);
  }
  void pass(KernelProfile& x) {
    (*this)(static_cast<Traffic&>(x), x.kernel, x.grid, x.block, x.launches, x.ms, x.bound,
            x.bound_ms, x.busiest_pipe, x.active_lanes, x.peak_tflops, x.occupancy, x.lines,
            x.advice, x.blocks_traced, x.depends_on_skipped_data, x.cut_short, x.unread_code);
  }
  void pass(Activity& x) {
    (*this)(x.kind, x.name, x.stream, x.start_ms, x.end_ms, x.bytes, x.pageable, x.profile);
  }
  void pass(Profile& x) { (*this)(x.gpu, x.kernels, x.timeline, x.ms, x.notes, x.failure); }

  bool reading_ = false;
  size_t at_ = 0;
};

}  // namespace pop_emulator::profiler
