// Catches an answer that leaves the work to the course, or that reaches for the checker's controls.
// The answer's program has no code of the stages in any case: here the learner is told so.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "tools/course/judge.hpp"

namespace pop::course {

std::optional<Verdict> shortcut_in_source(const Exercise& exercise, const std::string& source);

// What a stage's answers may not name, as the linker sees names.
class ReservedNames {
 public:
  static const ReservedNames& of(const std::string& stage);  // read once, from its built checks

  ReservedNames with_the_emulators_extras() const;  // once they are built

  std::optional<Verdict> shortcut_in_object(const Exercise& exercise,
                                            const std::string& object) const;

 private:
  explicit ReservedNames(const std::string& stage);
  void add_neighbours(const Words& files);
  bool is_a_control(const std::string& name) const;

  std::set<std::string> shipped_;           // that the stages define
  std::set<std::string> defined_, needed_;  // by the harness, the emulator and common/
  std::set<std::string> cuda_;  // the functions and namespaces that the CUDA headers name
};

}  // namespace pop::course
