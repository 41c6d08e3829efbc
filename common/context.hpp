// A context says where and how operations run. Every operation takes one as its first argument.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "common/runtime.hpp"
#include "common/support/host/threads.hpp"
#include "common/tensor.hpp"

namespace pop {

enum class Kernels { plain, fast };
// fp8 is bf16 with its large matmuls in eight bits. fp16 is for the GPUs that have no bf16.
enum class Precision { fp32, bf16, fp8, fp16 };

// The four ways to run an operation.
enum class Path { cpu_plain, cpu_fast, gpu_plain, gpu_fast };

inline Device device_of(Path path) { return path < Path::gpu_plain ? Device::cpu : Device::gpu; }
inline Kernels kernels_of(Path path) {
  return path == Path::cpu_plain || path == Path::gpu_plain ? Kernels::plain : Kernels::fast;
}

struct Settings {
  Device device = Device::cpu;
  Kernels kernels = Kernels::plain;
  Precision precision = Precision::fp32;
  uint64_t seed = 1;
  bool nondeterministic = false;  // allows faster kernels whose sums come in no fixed order
  int max_architecture = 1000;    // treats a newer GPU as this one, to try the fallbacks
  int gpu_index = 0;
};

class Profile;
struct Limits;
struct ScratchStack;

class Context {
 public:
  explicit Context(const Settings& settings = {});  // throws NoGpu
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  const Settings& settings() const { return settings_; }
  Device device() const { return settings_.device; }
  bool on_gpu() const { return device() == Device::gpu; }  // real or emulated
  bool emulated() const { return properties_.emulated; }
  bool predicted() const { return properties_.predicted; }
  bool fast() const { return settings_.kernels == Kernels::fast; }
  uint64_t seed() const { return settings_.seed; }

  // The type of activations, and of the weights that the matmuls read.
  Type type() const;

  const DeviceProperties& properties() const { return properties_; }
  int architecture() const;  // the newest whose instructions a kernel may use; 0 on the CPU
  bool hopper() const { return properties_.architecture == 90 && architecture() == 90; }

  std::string device_name() const;  // "cpu", "gpu" or "emulated", as --device spells it
  std::string describe() const;     // "NVIDIA H100, fast kernels, bf16"
  int64_t free_bytes() const;
  void synchronize() const;

  // Whether the tuned versions of an operation may run; and whether one row of its table may.
  bool tuned(std::string_view operation) const;
  bool allows(const char* operation, Path path, const void* row) const;

  // For tuned code: a library's handle or a set of streams, made on first use.
  template <class State>
  State& state() {
    static constexpr char key = 0;  // its address is different for every State
    for (const auto& [owner, object] : states_) {
      if (owner == &key) return *static_cast<State*>(object.get());
    }
    auto object = std::make_shared<State>();
    states_.emplace_back(&key, object);
    return *object;
  }

  Profile* profile = nullptr;         // while set, it is told how long each operation takes
  std::vector<const void*> left_out;  // versions of operations to do without, to see what they buy
  std::vector<std::string> stepped_aside;  // operations whose tuned versions have proved different

  int64_t memory_limit = INT64_MAX;       // for what takes memory only because some is free
  std::shared_ptr<ScratchStack> scratch;  // see buffer.hpp
  std::shared_ptr<Limits> limits;         // see timing.hpp

 private:
  Settings settings_;
  DeviceProperties properties_;
  std::vector<std::pair<const void*, std::shared_ptr<void>>> states_;
};

std::string to_string(Precision precision);
int architecture_for(Precision precision);  // the oldest that has it

}  // namespace pop
