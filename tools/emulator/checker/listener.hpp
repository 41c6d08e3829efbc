// For what wants to hear of all that checked threads do, as the recorder of a report does. Most
// programs have none. "The thread" is running_block->current.
#pragma once

#include "tools/emulator/checker/watch.hpp"

namespace pop_emulator {

struct Listener {
  virtual ~Listener() = default;

  // The next gang to check, which may be another than the budget proposes.
  virtual uint64_t next_to_check(uint64_t gang, uint64_t proposed) = 0;
  virtual bool skims() const = 0;  // if so, the gangs in between do not run at all

  virtual void launch_ends() = 0;               // or is stopped
  virtual int notices(const Draft& draft) = 0;  // returns a number for Draft::noticed_as
  virtual void publishes(const Draft& draft) = 0;

  // These come only while the checker counts.
  virtual void gang_begins(uint64_t number) = 0;
  virtual void step(const void* pc, const char* frame) = 0;  // of the function that takes it
  virtual void passes(const void* pc) = 0;  // a comparison, or a look at threadIdx and its kin
  virtual void access(const Attempt& attempt, bool in_bulk) = 0;  // before it is judged
  virtual void joins(const char* collective, const void* pc) = 0;
  virtual void comes_to_barrier(const void* pc) = 0;
  virtual void signals(const Handoff& handoff) = 0;
  virtual void has_waited(const Handoff& handoff) = 0;
  virtual void thread_ends() = 0;
};

inline Listener* listener = nullptr;
inline bool is_heard() { return hot.counting && listener; }

}  // namespace pop_emulator
