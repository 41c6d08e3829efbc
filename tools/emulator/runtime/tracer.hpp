// What the runtime tells the predictor about the running thread, while a block is traced.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/checker/stamp.hpp"

namespace pop_emulator {

class Gang;

// Up to bulk_store, a deed has an address, and its amount is in bytes.
enum class Deed : uint8_t {
  load,
  store,
  poll,  // a volatile or atomic load, which L1 cannot serve
  integer_atomic,
  float_atomic,
  compare_and_swap,
  exchange,
  copy_load,  // of cp.async
  copy_store,
  bulk_load,  // of TMA
  bulk_store,

  step,  // a stretch of code without a branch begins
  shuffle,
  vote,  // or __syncwarp()
  barrier,
  cluster_barrier,
  grid_barrier,
  fence,
  commit_copies,
  await_copies,    // but for `amount` groups
  await_mbarrier,  // at the address
  mma,             // the amount comes from tensor_work()
  wgmma,
  wgmma_operands,  // `amount` bytes of shared memory, for each warp
  commit_wgmma,
  await_wgmma,
};

inline Deed deed_of(Touch touch) {
  return touch == Touch::read ? Deed::load : is_read(touch) ? Deed::poll : Deed::store;
}

inline Deed deed_of(AtomicOp op, bool on_floats) {
  if (op == AtomicOp::swap_if) return Deed::compare_and_swap;
  if (op == AtomicOp::exchange) return Deed::exchange;
  return on_floats ? Deed::float_atomic : Deed::integer_atomic;
}

// The type of a matmul's factors. f32 is the one that the tensor cores do not take.
enum class Factors { fp16, bf16, tf32, fp8, int8, fp64, f32 };

inline size_t tensor_work(Factors type, size_t flops_of_a_warp) {
  return 8 * flops_of_a_warp + static_cast<size_t>(type);
}

class Tracer {
 public:
  virtual void step(const void* pc, const void* frame_of_hook) = 0;
  virtual void note(const void* pc, Deed deed, const void* address, size_t amount) = 0;
  virtual void enters(const KernelTraits& kernel, const void* pc) = 0;
  virtual void fails(Fault fault, const std::string& what) = 0;

  // When no thread can run. Returns true if it has woken one, or has stopped the gang.
  virtual bool send_scout(Gang& gang) = 0;

  bool scouting = false;     // a thread runs on alone: it waits for no other
  bool cooperative = false;  // the launch is, though its blocks are traced one by one

 protected:
  ~Tracer() = default;
};

extern Tracer* tracer;

inline bool is_scouting() { return tracer && tracer->scouting; }

}  // namespace pop_emulator
