// Weighs what the emulator found of nvcc's rules against what nvcc itself says.
#pragma once

#include <optional>

#include "tools/emulator/emulate/nvcc.hpp"
#include "tools/emulator/emulate/options.hpp"

namespace pop_emulator {

class Rules {
 public:
  // Starts nvcc, if there is one. It writes only to `folder`.
  Rules(const EmulateOptions& options, const Program& program, const std::string& folder);

  // Each prints what it has not printed yet, and returns false if the program is refused.
  bool allow_start();  // once it is built; waits for nvcc only to confirm a refusal
  bool allow_verdict(bool interrupted);

  bool warned() const { return !told_.empty(); }
  bool nvcc_judged() const { return nvcc_judged_; }

 private:
  bool tell(const Opinion& opinion);

  const Program& program_;
  std::optional<Nvcc> nvcc_;
  Breaches told_;
  bool nvcc_judged_ = false;
};

}  // namespace pop_emulator
