#include "tools/emulator/ptx/spaces.hpp"

#include "tools/emulator/checker/source_lines.hpp"
#include "tools/emulator/runtime/memory.hpp"

namespace pop_emulator::ptx {

StateSpace take_space(Decoder& decoder) {
  if (decoder.take("global")) return StateSpace::global;
  if (decoder.take_one_of("shared shared::cta") >= 0) return StateSpace::shared;
  if (decoder.take("shared::cluster")) return StateSpace::cluster;
  return decoder.take_one_of("local const") >= 0 ? StateSpace::other : StateSpace::generic;
}

bool take_cache_hints(Decoder& decoder) {
  decoder.ignore(
      "ca cg cs lu cv wb wt nc L1::evict_normal L1::evict_unchanged L1::evict_first "
      "L1::evict_last L1::no_allocate L2::evict_normal L2::evict_first L2::evict_last L2::64B "
      "L2::128B L2::256B");
  return decoder.take("L2::cache_hint");
}

Scope take_scope(Decoder& decoder) {
  return decoder.take_one_of("cta cluster gpu gl sys") == 0 ? Scope::block : Scope::device;
}

char* pointer_in(const Call& call, StateSpace space, uint64_t address) {
  char* const pointer = as_pointer(address);
  if (space == StateSpace::shared || space == StateSpace::cluster) {
    if (is_device_address(pointer)) {
      call.refuse(Fault::wrong_space, "a pointer where PTX wants an address in shared memory",
                  "hands it to an instruction with .shared",
                  "Such an address is an offset of 32 bits. __cvta_generic_to_shared() makes one "
                  "of a pointer to a __shared__ variable.",
                  cudaErrorIllegalAddress);
    }
    return static_cast<char*>(
        shared_pointer(static_cast<uint32_t>(address), space == StateSpace::cluster));
  }
  if (space == StateSpace::global && is_shared(pointer)) {
    call.refuse(Fault::wrong_space, "shared memory where PTX wants global memory",
                "hands its address to an instruction with .global",
                "Leave out the .global, and the instruction takes any pointer. In a copy, are "
                "source and destination swapped?",
                cudaErrorIllegalAddress);
  }
  return pointer;
}

void check_operand(const Call& call, const void* pointer, size_t size, Touch touch) {
  if (!is_device_address(pointer)) {
    const Launch& launch = *call.block.launch;
    const size_t offset =
        static_cast<const char*>(pointer) - static_cast<const char*>(launch.arguments);
    if (is_local(call, pointer) || offset < launch.argument_bytes) return;
    if (touch == Touch::read && is_in_static_storage(pointer)) return;
  }
  (size <= 32 ? checker::access : checker::bulk_access)(pointer, size, touch, 0);
}

void need_alignment(const Call& call, uint64_t address, size_t alignment, const char* what,
                    const char* advice) {
  if (address % alignment == 0) return;
  call.refuse(
      Fault::misaligned, words("misaligned ", what),
      words("gives one that is ", address % alignment, " bytes past a multiple of ", alignment),
      advice, cudaErrorMisalignedAddress);
}

}  // namespace pop_emulator::ptx
