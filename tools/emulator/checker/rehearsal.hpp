// Does an undefined value matter? To tell, we undo the gang that has just ended, run it again with
// absurd values in that one's place, and compare what it stores and prints.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/emulator/checker/findings.hpp"
#include "tools/emulator/checker/write_log.hpp"

namespace pop_emulator {

// Far above and far below all ordinary values, whether read as floats, doubles or integers.
constexpr uint64_t absurd_values[] = {0x7f6f7f6f7f6f7f6f, 0xfe8ffe90fe8ffe90};

struct Outcome {
  bool finished;
  std::vector<LoggedWrite> writes;  // with the bytes that the gang left there
  std::string printed;
};

class Rehearsal {
 public:
  static bool is_possible() { return write_log.count < WriteLog::most; }

  explicit Rehearsal(uint64_t gang);
  Rehearsal(const Rehearsal&) = delete;
  ~Rehearsal();  // puts back what the real run left

  // Runs the gang again. If it does something else, returns a clue of what.
  std::optional<Clue> differs() const;

 private:
  const uint64_t gang_;
  const Outcome real_;
  const bool counting_;
};

void forget_outcome();  // when a gang begins
void undo_writes_of_gang();

// When a gang has ended. Each starts the rehearsal if it needs one, and there is none yet.
void judge_undefined_lanes(uint64_t gang, std::optional<Rehearsal>& rehearsal,
                           std::vector<Draft>& drafts);
void judge_unwritten_shared(uint64_t gang, std::optional<Rehearsal>& rehearsal,
                            std::vector<Draft>& drafts);

}  // namespace pop_emulator
