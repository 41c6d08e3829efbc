// From a fault that was noticed to a report that is printed, once for each cause.
#pragma once

#include <cuda_runtime.h>

#include <initializer_list>
#include <string>
#include <vector>

#include "tools/emulator/checker/stamp.hpp"

namespace pop_emulator {

enum class Fault {
  out_of_bounds,
  use_after_free,
  misaligned,
  host_pointer,
  device_pointer,
  bad_copy,
  bad_free,
  uninitialised,
  race,
  missing_synchronize,
  barrier,
  shuffle,
  illegal_launch,
  endless_loop,
  assertion,
  division_by_zero,
  stream_race,
  missing_wait,
  missing_fence,
  collective,
  wrong_space,
  instruction,
  illegal_capture,
  bad_texture,
  bad_argument,
  none,  // for first_time() alone
};

using CallStack = std::vector<const void*>;  // return addresses, innermost first
CallStack call_stack();

// While one of these lives, the host does work that was asked for earlier, as by a graph's node.
// Its findings name that place.
struct OnBehalfOf {
  static inline __thread const CallStack* place = nullptr;
  const CallStack* const outer = place;
  explicit OnBehalfOf(const CallStack& where) { place = where.empty() ? outer : &where; }
  ~OnBehalfOf() { place = outer; }
};

struct Clue {
  CallStack where;
  std::string what;
  Stamp by = 0;                   // the thread that does it, and when, if that is known
  const void* address = nullptr;  // if it is an access
};

struct Draft {
  Fault fault;
  std::string title;
  std::vector<Clue> clues;
  std::string explanation;
  int culprits = 1;  // the first so many clues are the faulty lines; the rest give background

  // Faults of one kind are taken to have one cause, if they share either of these.
  int64_t thread = -1;
  const void* memory = nullptr;

  bool between_blocks = false;  // of a race
  int noticed_as = -1;          // by the listener
};

// A quick test, to make before the work of a draft. True once for each fault and place in the code.
bool first_time(Fault fault, const void* pc, const void* other_pc = nullptr,
                bool between_blocks = false);

bool was_seen(Fault fault, const void* pc);
void note_seen(Fault fault, const void* pc);

// During a launch, drafts wait for a moment, until it shows which merely follow from others.
void report(Draft draft);
void publish_reports(const std::string& kernel, bool launch_is_over = true);
void publish_reports_if_due(const std::string& kernel);
// After a finding on the host that nothing can follow. Ends collect_findings' job, or the program.
[[noreturn]] void give_up();

// A piece of a sentence. Not a template, to keep the checker quick to compile.
struct Word {
  Word(std::string text) : text(std::move(text)) {}
  Word(const char* text) : text(text) {}
  Word(int number);
  Word(unsigned number);
  Word(long number);
  Word(unsigned long number);
  Word(long long number);
  Word(unsigned long long number);
  Word(dim3 size);
  Word(uint3 index);
  std::string text;
};
std::string join_words(std::initializer_list<Word> parts);

template <class... Parts>
std::string words(const Parts&... parts) {
  return join_words({Word(parts)...});
}

}  // namespace pop_emulator
