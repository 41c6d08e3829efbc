#include "tools/emulator/checker/events.hpp"
#include "tools/emulator/runtime/gang.hpp"

namespace pop_emulator {
namespace {

constexpr const char* not_all_reach = "an instruction that not all of its threads reach";

std::string all_must(const char* name, int threads) {
  return words(
      name, " is one instruction of a whole ", threads > warpSize ? "warpgroup" : "warp", ": all ",
      threads,
      " threads must make the same call. Launch that many, and keep the call out of any if "
      "on which they differ. At the edge of the data, pad with zeros instead.");
}

}  // namespace

void Collective::join(const Call& call, const char* name, int threads, void* mine,
                      Perform perform) {
  if (call.block.checked) checker::joins_collective(name, call.pc());
  if (arrived_ == 0) {
    name_ = name;
    pc_ = call.pc();
    threads_ = threads;
    first_ = call.thread.id;
  } else if (call.block.checked && call.pc() != pc_) {
    report({Fault::collective,
            not_all_reach,
            {{call_stack(), words("thread ", call.thread.index, " comes to this ", name)},
             {{pc_}, words("thread ", call.block.threads[first_].index, " waits at this ", name_)}},
            all_must(name_, threads),
            2});
    call.block.stop(cudaErrorIllegalInstruction);
  }
  brought_[call.thread.id & (threads - 1)] = mine;
  if (++arrived_ < threads) return void(wait(call));
  arrived_ = 0;
  perform(brought_);
  wake_all(call.block.gang, true);
}

Awaited::Trouble Collective::trouble() const {
  return {Fault::collective, not_all_reach,
          words(name_, ", to which ", arrived_, " of ", threads_, " threads have come"),
          all_must(name_, threads_), 3};
}

void run_collective(const char* name, int threads, void* mine, Collective::Perform perform,
                    bool touches_memory) {
  const Call call(POP_CALLER);
  if (is_scouting()) return;
  if (tracer) perform = [](void* const*) {};  // a trace has no use for the numbers
  struct Brought {
    void* mine;
    Collective::Perform perform;
    int threads;
  } brought{mine, perform, threads};
  const auto with_syncs = [](void* const* all) {
    const Brought& first = *static_cast<const Brought*>(all[0]);
    void* theirs[4 * warpSize];
    for (int i = 0; i < first.threads; ++i) theirs[i] = static_cast<const Brought*>(all[i])->mine;
    checker::warps_sync(first.threads);
    first.perform(theirs);
    checker::warps_sync(first.threads);
  };
  Collective& collective = call.block.gang.meetings().collective(call.thread, threads);
  if (touches_memory && call.block.checked) {
    collective.join(call, name, threads, &brought, with_syncs);
  } else {
    collective.join(call, name, threads, mine, perform);
  }
}

}  // namespace pop_emulator
