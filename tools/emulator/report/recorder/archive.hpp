// Which blocks a report gets: one of each launch that is wanted, and those that findings name.
// They go to a file as lines of JSON, at once, since the program may yet crash.
#pragma once

#include <cstdio>
#include <deque>
#include <memory>

#include "tools/emulator/report/recorder/choice.hpp"
#include "tools/emulator/report/recorder/script.hpp"

namespace pop_emulator::recorder {

struct Sighting {  // of a finding's clue, on a tape
  std::string what;
  std::shared_ptr<Tape> tape;
  size_t deed;
};

class Archive {
 public:
  Archive(FILE* file, Choice& choice) : file_(file), choice_(choice) {}

  void gang_begins(const std::shared_ptr<Tape>& tape);
  void launch_ends();
  std::shared_ptr<Tape> tape_begun_at(Time start) const;  // null if it is gone

  // For every finding, in their order.
  void write_finding(const std::vector<Sighting>& sightings);

 private:
  struct Block {
    std::shared_ptr<Tape> tape;
    int slot = 0;
  };

  int id_of(const Block& block, const Script& script);  // writes it, unless that has been done
  std::string spell(const Sighting& sighting);
  void write(const std::string& line);

  FILE* const file_;
  Choice& choice_;

  std::deque<std::shared_ptr<Tape>> recent_;  // a race may yet be found with any of them
  size_t recent_bytes_ = 0;
  Block chosen_;                             // of the present launch
  std::map<std::pair<Time, int>, int> ids_;  // by the tape's start and the slot
  int written_ = 0, written_for_findings_ = 0;
};

// A tape of one deed of another.
std::shared_ptr<Tape> excerpt_of(const Tape& tape, Deed deed);

}  // namespace pop_emulator::recorder
