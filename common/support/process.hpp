// Starts another program and waits for it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace pop {

using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

struct Command {
  Words words;              // the program, then its arguments; no shell sees them
  Words environment = {};   // "NAME=value", on top of our own
  double seconds = 0;       // after which it is killed; 0 for never
  bool capture = true;      // if not, it shares our input and output
  std::string folder = {};  // to run in; empty for ours

  // For streams of any length, if captured. An exception from either kills the program.
  std::function<std::string()> input = {};            // the next piece to send; empty at the end
  std::function<void(std::string_view)> output = {};  // takes each piece, in place of Exit::out

  // Runs in the new process just before the program, to take rights away from it. If it throws, the
  // program is not started.
  std::function<void()> prepare = {};
  std::function<void(int process)> started = {};  // runs in ours, before it begins to wait
};

struct Exit {
  int status = 0;  // as a shell gives it: 128 + signal if a signal ended the program
  int signal = 0;
  bool timed_out = false;
  std::string out, err;  // the first 4 MiB of each, if captured
};

// Throws std::runtime_error if the program cannot be started. Ctrl-C ends the program and not the
// caller, who sees SIGINT as its signal and can tidy up.
Exit run_process(const Command& command);

// This process becomes the program. Returns only if that fails, with the reason in errno.
void replace_process(Words words);

// The start of a command that runs `script` in a Python that has `package`, which may be empty.
// That is the one that `./course get PACKAGE` set up, or else python3. Under `./course run` a
// missing package is installed; otherwise an InputError says that `file` needs it, and how. A
// version before `oldest` counts as missing.
Words python_command(const std::string& script, const std::string& package, const std::string& file,
                     const std::string& oldest = "");

}  // namespace pop
