// The barrier in shared memory that counts both threads and bytes.
#include "tools/emulator/runtime/gang.hpp"
#include "tools/emulator/runtime/memory.hpp"

namespace pop_emulator {
namespace {

constexpr int mbarrier_limit = (1 << 20) - 1;  // of arrivals, and of bytes

std::pair<int, const void*> mbarrier_key(const Call& call, const void* address, Touch touch) {
  if (!is_shared(address)) {
    call.refuse(Fault::wrong_space, "an mbarrier that is not in shared memory", "uses it",
                "Declare the barrier __shared__.", cudaErrorIllegalAddress);
  }
  if (call.block.checked) checker::mbarrier_access(address, touch, call.pc());
  const Region& region = *region_near(address);
  if (!region.home) return {call.block.slot, address};
  return {region.slot, region.home->begin + (static_cast<const char*>(address) - region.begin)};
}

}  // namespace

void Mbarrier::init(int arrivals) {
  arrivals_ = missing_ = arrivals;
  bytes_ = 0;
  phase_ = 0;
}

uint64_t Mbarrier::arrive(const Call& call, int arrivals, bool drop_out, bool release) {
  if (is_scouting()) return phase_;
  if (arrivals > missing_) {
    call.refuse(Fault::barrier, "an mbarrier with too many arrivals",
                words("arrives, when the phase already has ", arrivals_ - missing_, " of its ",
                      arrivals_, " arrivals"),
                "The count given to init must be the number of arrivals in each phase. If one "
                "thread orders the copies, only that one arrives with the expected bytes.",
                cudaErrorLaunchFailure);
  }
  if (call.block.checked && release) checker::release(handoff_, true);
  missing_ -= arrivals;
  if (drop_out) arrivals_ -= arrivals;
  const uint64_t phase = phase_;
  end_phase_if_due(call.block.gang);
  return phase;
}

void Mbarrier::expect(const Call& call, int bytes) {
  bytes_ += bytes;
  end_phase_if_due(call.block.gang);
}

void Mbarrier::carry(Ticket work) {
  if (work) checker::background_ends_with(work, handoff_);
}

void Mbarrier::end_phase_if_due(Gang& gang) {
  gang.meetings().note_progress();
  if (missing_ != 0 || bytes_ != 0) return;
  missing_ = arrivals_;
  ++phase_;
  handoff_.complete();
  wake_all(gang);
}

bool Mbarrier::test(const Call& call, int parity, bool may_wait) {
  if (is_scouting()) return true;
  const auto over = [&] { return static_cast<int>(phase_ % 2) != (parity & 1); };
  if (!over() && !may_wait) call.block.yield();  // the caller may ask again and again
  if (!over() && !(may_wait && wait(call, true))) return false;
  if (call.block.checked) checker::acquire(handoff_, call.pc());
  return true;
}

Awaited::Trouble Mbarrier::trouble() const {
  Trouble trouble{Fault::barrier, "an mbarrier whose phase never ends",
                  words("mbarrier, whose phase ", phase_, " has ", arrivals_ - missing_, " of ",
                        arrivals_, " arrivals"),
                  "Nobody has arrived in this phase. Is the parity right? It flips each time that "
                  "the same barrier is used again, and a wait for parity 1 passes at once on a new "
                  "barrier.",
                  1};
  if (bytes_ != 0) {
    trouble.state += bytes_ > 0 ? words(" and lacks ", bytes_, " bytes")
                                : words(" and got ", -bytes_, " bytes that nobody expected");
    trouble.advice =
        "The bytes that expect_tx announces must be exactly those of the copies that name this "
        "barrier. A box counts whole, even where it lies outside the tensor.";
    trouble.suspicion = 5;
  } else if (missing_ < arrivals_) {
    trouble.advice = "The count given to init must be the number of arrivals in each phase.";
    trouble.suspicion = 4;
  }
  return trouble;
}

Mbarrier& mbarrier_at(const Call& call, const void* address) {
  auto& all = call.block.gang.meetings().mbarriers;
  const auto found = all.find(mbarrier_key(call, address, Touch::conditional_atomic));
  if (found != all.end()) return found->second;
  call.refuse(Fault::barrier, "an mbarrier that is used before its init", "uses it",
              "One thread must init it, and all others must wait for that: at __syncthreads(), or "
              "at the cluster's barrier if other blocks use it.",
              cudaErrorLaunchFailure);
}

void mbarrier_init(void* barrier, int arrivals) {
  const Call call(POP_CALLER);
  if (arrivals < 1 || arrivals > mbarrier_limit) {
    call.refuse(Fault::barrier, "an mbarrier with an impossible count",
                words("sets it up for ", arrivals, " arrivals"),
                words("The count runs from 1 to ", mbarrier_limit, "."), cudaErrorLaunchFailure);
  }
  call.block.gang.meetings().mbarriers[mbarrier_key(call, barrier, Touch::write)].init(arrivals);
}

// Its entry stays, since a thread may be waiting there. Any arrival is then one too many.
void mbarrier_invalidate(void* barrier) {
  const Call call(POP_CALLER);
  mbarrier_at(call, barrier).init(0);
}

uint64_t mbarrier_arrive(void* barrier, int arrivals, bool drop_out) {
  const Call call(POP_CALLER);
  return mbarrier_at(call, barrier).arrive(call, arrivals, drop_out);
}

void mbarrier_expect(void* barrier, int bytes) {
  const Call call(POP_CALLER);
  mbarrier_at(call, barrier).expect(call, bytes);
}

bool mbarrier_test(void* barrier, int parity) {
  const Call call(POP_CALLER);
  trace(Deed::await_mbarrier, barrier);
  return mbarrier_at(call, barrier).test(call, parity, false);
}

bool mbarrier_try_wait(void* barrier, int parity) {
  const Call call(POP_CALLER);
  trace(Deed::await_mbarrier, barrier);
  return mbarrier_at(call, barrier).test(call, parity, true);
}

}  // namespace pop_emulator
