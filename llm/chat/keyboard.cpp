#include "llm/chat/keyboard.hpp"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>

#include "common/support/strings.hpp"

namespace pop {
namespace {

constexpr size_t longest_typed_line = 4095;  // Linux drops the rest

// Some editors begin a file with it, and `cat` may put several files in one pipe.
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

bool arrives_within(int milliseconds) {
  pollfd input = {STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, milliseconds) > 0;
}

// Nobody types this quickly. The terminal holds back a line that has no end yet, as the last of a
// paste may, so we look once more with its line editing off.
bool is_amid_a_paste() {
  if (arrives_within(20)) return true;
  termios usual;
  if (tcgetattr(STDIN_FILENO, &usual) != 0) return false;
  termios raw = usual;
  raw.c_lflag &= ~ICANON;
  tcsetattr(STDIN_FILENO, TCSANOW, &raw);
  const bool waiting = arrives_within(0);
  tcsetattr(STDIN_FILENO, TCSANOW, &usual);
  return waiting;
}

}  // namespace

MessageReader::MessageReader(bool at_keyboard) : at_keyboard_(at_keyboard) {
  if (at_keyboard) std::setvbuf(stdin, nullptr, _IONBF, 0);  // a buffer would hide what is waiting
}

std::optional<std::string> MessageReader::next() const {
  const CtrlC ends_the_input(at_keyboard_);
  if (at_keyboard_) std::fputs("> ", stderr);
  std::optional<std::string> message;
  for (std::string line; std::getline(std::cin, line); *message += '\n') {
    if (at_keyboard_ && line.size() >= longest_typed_line) {
      std::fputs("The terminal may have cut this line. Give a long text with --prompt.\n", stderr);
    }
    if (starts_with(line, byte_order_mark)) line.erase(0, byte_order_mark.size());
    if (ends_with(line, "\r")) line.pop_back();
    message = message.value_or("") + line;
    if (ends_with(line, "\\")) {
      message->pop_back();
      if (at_keyboard_) std::fputs(". ", stderr);
    } else if (!at_keyboard_ || !is_amid_a_paste()) {
      break;
    }
  }
  return CtrlC::pressed() ? std::nullopt : message;
}

}  // namespace pop
