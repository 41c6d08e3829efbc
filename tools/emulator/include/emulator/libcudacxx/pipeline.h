// libcu++'s pipelines. A thread's own counts its groups of copies. One that threads share has two
// barriers for each stage: one opens when the stage is filled, the other when it has been used.
#pragma once
#pragma GCC system_header

#include "ptx.h"

namespace cuda {

enum class pipeline_role { producer, consumer };

template <thread_scope Scope>
struct pipeline_stage {
  barrier<Scope> filled, used;
};

template <thread_scope Scope, uint8_t Stages>
struct pipeline_shared_state {
  pipeline_stage<Scope> stages[Stages];
  unsigned members;
};

template <thread_scope Scope>
class pipeline {
 public:
  POP_INLINE pipeline(pipeline_stage<Scope>* stages, int count, unsigned* members)
      : stages_(stages), count_(count), members_(members) {}
  POP_INLINE pipeline(pipeline&& other)
      : stages_(other.stages_),
        count_(other.count_),
        members_(other.members_),
        head_(other.head_),
        tail_(other.tail_) {
    other.members_ = nullptr;
  }
  POP_INLINE ~pipeline() { quit(); }

  POP_INLINE bool quit() {
    const bool last =
        members_ && atomic_ref<unsigned, Scope>(*members_).fetch_sub(1, memory_order_relaxed) == 1;
    members_ = nullptr;
    return last;
  }

  POP_INLINE void producer_acquire() { stage(head_).used.wait_parity(!parity(head_)); }
  POP_INLINE void producer_commit() {
    stage(head_).filled.include_copies();
    stage(head_++).filled.arrive();
  }
  POP_INLINE void consumer_wait() { stage(tail_).filled.wait_parity(parity(tail_)); }
  POP_INLINE void consumer_release() { stage(tail_++).used.arrive(); }

  template <class Time>
  POP_INLINE bool consumer_wait_for(const Time&) {
    return stage(tail_).filled.try_wait_parity(parity(tail_));
  }
  template <class Time>
  POP_INLINE bool consumer_wait_until(const Time& time) {
    return consumer_wait_for(time);
  }

 private:
  POP_INLINE pipeline_stage<Scope>& stage(unsigned n) const { return stages_[n % count_]; }
  POP_INLINE bool parity(unsigned n) const { return n / count_ % 2; }

  pipeline_stage<Scope>* stages_;
  int count_;
  unsigned* members_;
  unsigned head_ = 0, tail_ = 0;
};

template <>
class pipeline<thread_scope_thread> {
 public:
  POP_INLINE bool quit() { return true; }
  POP_INLINE void producer_acquire() {}
  POP_INLINE void producer_commit() {
    pop_emulator::commit_copies();
    ++in_flight_;
  }
  POP_INLINE void consumer_wait() {
    if (in_flight_ > 0) wait_prior(in_flight_ - 1);
  }
  POP_INLINE void consumer_release() {}

  template <class Time>
  POP_INLINE bool consumer_wait_for(const Time&) {
    return consumer_wait(), true;
  }
  template <class Time>
  POP_INLINE bool consumer_wait_until(const Time&) {
    return consumer_wait(), true;
  }

  POP_INLINE void wait_prior(int pending) {
    pop_emulator::wait_for_copies(pending);
    in_flight_ = pending;
  }

 private:
  int in_flight_ = 0;
};

POP_INLINE pipeline<thread_scope_thread> make_pipeline() { return {}; }

template <class Group, thread_scope Scope, uint8_t Stages>
POP_INLINE pipeline<Scope> make_pipeline_for(const Group& group,
                                             pipeline_shared_state<Scope, Stages>* state,
                                             size_t producers, size_t consumers) {
  if (group.thread_rank() == 0) {
    for (pipeline_stage<Scope>& stage : state->stages) {
      init(&stage.filled, producers);
      init(&stage.used, consumers);
    }
    state->members = group.size();
  }
  group.sync();
  return {state->stages, Stages, &state->members};
}

template <class Group, thread_scope Scope, uint8_t Stages>
POP_INLINE pipeline<Scope> make_pipeline(const Group& group,
                                         pipeline_shared_state<Scope, Stages>* state) {
  return cuda::make_pipeline_for(group, state, group.size(), group.size());
}

template <class Group, thread_scope Scope, uint8_t Stages>
POP_INLINE pipeline<Scope> make_pipeline(const Group& group,
                                         pipeline_shared_state<Scope, Stages>* state,
                                         size_t producers) {
  return cuda::make_pipeline_for(group, state, producers, group.size() - producers);
}

template <class Group, thread_scope Scope, uint8_t Stages>
POP_INLINE pipeline<Scope> make_pipeline(const Group& group,
                                         pipeline_shared_state<Scope, Stages>* state,
                                         pipeline_role role) {
  if (group.thread_rank() == 0) state->members = 0;
  group.sync();
  const atomic_ref<unsigned, Scope> producers(state->members);
  if (role == pipeline_role::producer) producers.fetch_add(1, memory_order_relaxed);
  group.sync();
  return cuda::make_pipeline(group, state, group.thread_rank() == 0 ? state->members : 0);
}

template <uint8_t Pending>
POP_INLINE void pipeline_consumer_wait_prior(pipeline<thread_scope_thread>& copies) {
  copies.wait_prior(Pending);
}

template <thread_scope Scope>
POP_INLINE void pipeline_producer_commit(pipeline<thread_scope_thread>&, barrier<Scope>& done) {
  done.include_copies();
}

template <class Group, class Size, thread_scope Scope>
POP_INLINE void memcpy_async(const Group& group, void* to, const void* from, Size bytes,
                             pipeline<Scope>&) {
  pop_emulator::copy_as_group(group, to, from, bytes);
}

template <class Size, thread_scope Scope>
POP_INLINE void memcpy_async(void* to, const void* from, Size bytes, pipeline<Scope>&) {
  pop_emulator::copy_as_group(pop_emulator::OneThread(), to, from, bytes);
}

}  // namespace cuda
