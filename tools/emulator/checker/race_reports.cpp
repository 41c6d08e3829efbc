// The words for a race between two accesses of kernels, and the advice that fits its cause.
#include "tools/emulator/checker/races.hpp"
#include "tools/emulator/checker/source_lines.hpp"

namespace pop_emulator {
namespace {

// As in `sum += x`.
bool updates_in_place(const Access& a, const Access& b) {
  return is_read(a.touch) != is_read(b.touch) && !is_atomic(a.touch) && !is_atomic(b.touch) &&
         source_line({a.pc}).line == source_line({b.pc}).line;
}

std::string advice(const Access& now, const Access& earlier) {
  const bool between_blocks = !now.in_block_of(earlier);
  const bool both_write = is_write(now.touch) && is_write(earlier.touch);
  if (between_blocks && (now.block_scope || earlier.block_scope)) {
    return "An atomic whose name ends in _block holds only among the threads of one block, and "
           "another block's update can be lost. Drop the _block, or give each block an address of "
           "its own.";
  }
  if (between_blocks && watch->ordering.only_block_fences()) {
    return "__threadfence_block() orders accesses only as its own block sees them. To hand data to "
           "another block, use __threadfence() and then an atomic.";
  }
  if (watch->ordering.has_read_flag(now.number) && !watch->ordering.any_fence() &&
      now.touch == Touch::read && earlier.touch == Touch::write) {
    return "A relaxed atomic does not order the accesses around it. If a flag hands this data "
           "over, raise it with memory_order_release, or after a fence, and read it with "
           "memory_order_acquire.";
  }
  if (watch->ordering.has_used_atomics(now.number) && !is_atomic(now.touch) &&
      !is_atomic(earlier.touch) && between_blocks) {
    return "An atomic alone does not order the accesses around it. If one hands this data over, as "
           "a lock or a counter does, the first thread needs __threadfence() before that atomic.";
  }
  const std::string on_sums = updates_in_place(now, earlier)
                                  ? " If several threads add to one address, use atomicAdd."
                                  : "";
  if (between_blocks && now.gang_start == earlier.gang_start) {
    return words("__syncthreads() reaches no further than its block. Let the whole ",
                 now.launch->shape.cooperative ? "grid" : "cluster",
                 " meet at its barrier between the two.", on_sums);
  }
  if (between_blocks) {
    return "Blocks run in any order, and no barrier reaches across them. Give each thread an "
           "element of its own, or split the work into two kernels." +
           on_sums;
  }
  if (in_one_warp(now, earlier) && watch->ordering.has_exchanged_since(earlier)) {
    return "A shuffle or a vote exchanges registers, and orders no accesses to memory. Put "
           "__syncwarp() between the two, or __syncthreads() if other warps share the data.";
  }
  if (watch->ordering.uses_counting_barriers() && !in_one_warp(now, earlier)) {
    return "No barrier lies between the two that the first thread arrives at and the second waits "
           "for. Before a buffer is filled again, every thread that reads it must have said that "
           "it is done. A named barrier orders only the threads that it counts.";
  }
  if (both_write && now.pc == earlier.pc)
    return "Both store a value, and either may come last. Should their indices differ?";
  if (now.touch == Touch::volatile_read || earlier.touch == Touch::volatile_read) {
    if (!in_one_warp(now, earlier)) {
      return "volatile makes no thread wait for another. Put __syncthreads() between the read and "
             "the write.";
    }
    return "The lanes of a warp need not run in step, and volatile does not make them. Put "
           "__syncwarp() between the read and the write, or use a shuffle.";
  }
  const std::string barrier =
      in_one_warp(now, earlier)
          ? "__syncthreads() (or __syncwarp(), if only one warp shares the data)"
          : "__syncthreads()";
  if (both_write) {
    return "Either store may come last. If one is meant to overwrite the other, as after an array "
           "is cleared, put " +
           barrier + " between the two.";
  }
  if (is_read(earlier.touch)) {
    return "A fast thread can overwrite the value before a slow one has read it. Put " + barrier +
           " after the read. In a loop, that may be at the end of each turn. If the read was meant "
           "to get the new value, put it before the read instead." +
           on_sums;
  }
  return "Nothing makes the second thread wait for the first. Put " + barrier +
         " between the two." + on_sums;
}

const char* past_verb(Touch touch) {
  return is_read(touch) ? "read" : is_write(touch) ? "wrote" : "atomically updated";
}

const BackgroundWork* work_of(const Access& access) {
  return access.background ? watch->ordering.find_work(access.time) : nullptr;
}

std::string agent_name(const Access& access) {
  const BackgroundWork* const work = work_of(access);
  return work ? words("the ", work->kind->name, " of ", thread_name(access)) : thread_name(access);
}

Clue what_it_does(const Access& now, const Collision& collision, CallStack where) {
  return {std::move(where),
          words(agent_name(now), " ", verb(now.touch), " ",
                element_name(*collision.region, collision.address, collision.size)),
          collision.now, collision.address};
}

// A store's finding comes a moment after it, when the stack no longer tells of it.
CallStack stack_if_still_there(const Access& now) {
  return is_read(now.touch) || now.background ? call_stack() : CallStack{now.pc};
}

}  // namespace

void report_race(const Collision& collision) {
  const Access now = watch->history.unpack(collision.now);
  const Access earlier = watch->history.unpack(collision.earlier);
  const bool between_blocks = !now.in_block_of(earlier);
  if (!first_time(Fault::race, now.pc, earlier.pc, between_blocks)) return;

  Draft draft{Fault::race,
              "race on " + memory_name(*collision.region),
              {what_it_does(now, collision, {now.pc}),
               {{earlier.pc}, agent_name(earlier), collision.earlier, collision.address}},
              "",
              2,
              static_cast<int64_t>(now.gang_start << site_shift) + now.number,
              collision.region,
              between_blocks};
  std::string& did = draft.clues[1].what;
  if (now.launch != earlier.launch) {
    draft.fault = Fault::stream_race;
    draft.title = "race between streams";
    did +=
        words(" of ", earlier.launch->kernel, " ", verb(earlier.touch), " it, in another stream");
    draft.explanation = streams_advice;
  } else if (const BackgroundWork* work = work_of(earlier)) {
    draft.fault = Fault::missing_wait;
    draft.title = words("a ", work->kind->name, " that may not be over");
    draft.clues[0].where = stack_if_still_there(now);
    did += is_read(earlier.touch) ? " may still be reading it" : " may still be writing it";
    const Background& kind = *work->kind;
    draft.explanation = work->ended ? kind.not_shared : kind.not_waited;
    if (!work->ended && work->starter != now.number && kind.not_shared != kind.not_waited) {
      draft.explanation += words(" ", kind.not_shared);
    }
  } else {
    if (now.background) draft.clues[0].where = call_stack();
    did += words(" ", past_verb(earlier.touch), " it",
                 between_blocks ? " in the same launch" : ", with no barrier in between");
    draft.explanation = advice(now, earlier);
  }
  report(std::move(draft));
}

void report_missing_proxy_fence(const Collision& collision) {
  const Access now = watch->history.unpack(collision.now);
  const Access earlier = watch->history.unpack(collision.earlier);
  if (!first_time(Fault::missing_fence, now.pc, earlier.pc)) return;
  report({Fault::missing_fence,
          "a store to shared memory without a proxy fence",
          {what_it_does(now, collision, call_stack()),
           {{earlier.pc},
            thread_name(earlier) + " wrote it, with an ordinary store",
            collision.earlier,
            collision.address}},
          "TMA and wgmma reach shared memory by a way of their own, which no barrier orders with "
          "ordinary stores. Each thread that wrote needs fence.proxy.async after its stores, and "
          "before the barrier.",
          2});
}

}  // namespace pop_emulator
