// Where nvcc is installed, it is asked whether it takes the program, while the emulator goes on.
#pragma once

#include <future>
#include <mutex>

#include "tools/emulator/runner/program.hpp"

namespace pop_emulator {

struct Opinion {
  bool given = false;  // not by an nvcc that is broken, too old or too slow
  bool accepted = false;
  Breaches breaches = {};
  std::string excuse = {};  // why it was not given
};

std::string find_nvcc();  // empty if there is none

class Nvcc {
 public:
  // `command` is the compiler and any flags of its own. It writes only to `folder`.
  Nvcc(Words command, const Program& program, bool architecture_is_open, std::string folder);
  Nvcc(const Nvcc&) = delete;
  ~Nvcc();  // stops it

  // Waits at most so long.
  Opinion opinion(double seconds) const;

 private:
  Opinion judge_all();
  Opinion judge(const std::string& source);
  Opinion ask(const std::string& source, const Words& flags);

  const Words command_, sources_, own_files_;
  const CompileSettings settings_;
  const bool architecture_is_open_;
  const std::string folder_;

  std::mutex mutex_;
  int process_ = 0;
  bool stopped_ = false;
  std::shared_future<Opinion> opinion_;
};

}  // namespace pop_emulator
