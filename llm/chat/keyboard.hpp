// The messages of a chat, from the keyboard or a pipe, and Ctrl-C.
#pragma once

#include <csignal>
#include <optional>
#include <string>

namespace pop {

// While this lives, a first Ctrl-C is only noted, and breaks off a wait for the keyboard. A second
// ends the program.
class CtrlC {
 public:
  explicit CtrlC(bool catches) {
    pressed_ = 0;
    struct sigaction action = {};
    action.sa_handler = [](int) {
      pressed_ = 1;
      std::signal(SIGINT, SIG_DFL);
    };
    sigaction(SIGINT, catches ? &action : nullptr, &before_);
  }
  CtrlC(const CtrlC&) = delete;
  ~CtrlC() { sigaction(SIGINT, &before_, nullptr); }
  static bool pressed() { return pressed_ != 0; }

 private:
  static inline volatile sig_atomic_t pressed_ = 0;  // a signal's handler can reach nothing else
  struct sigaction before_ = {};
};

class MessageReader {
 public:
  explicit MessageReader(bool at_keyboard);

  // A line, with the next ones for as long as it ends in a backslash. At the keyboard, lines that
  // are pasted together are one message too. None at the end of the input.
  std::optional<std::string> next() const;

 private:
  const bool at_keyboard_;
};

}  // namespace pop
