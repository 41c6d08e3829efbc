#include "common/support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <stdexcept>
#include <utility>

namespace pop {
namespace {

constexpr size_t most_captured_bytes = 4 << 20;

[[noreturn]] void cannot_start(const Command& command, int error) {
  throw std::runtime_error("cannot start " + command.words[0] + ": " + std::strerror(error));
}

class Pipe {
 public:
  // With sockets, send() can report that the reader has gone, where write() would raise SIGPIPE.
  explicit Pipe(const Command& command, bool sockets = false) {
    const int failed = sockets ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends_)
                               : pipe2(ends_, O_CLOEXEC);
    if (failed) cannot_start(command, errno);
  }
  Pipe(const Pipe&) = delete;
  ~Pipe() {
    for (const int end : ends_) close(end);
  }

  int reader() const { return ends_[0]; }
  int writer() const { return ends_[1]; }
  void close_reader() { close(std::exchange(ends_[0], -1)); }
  void close_writer() { close(std::exchange(ends_[1], -1)); }

 private:
  int ends_[2];
};

// In the child. Returns only if it fails.
void become(const Command& command, const Pipe& in, const Pipe& out, const Pipe& err) {
  if (command.capture) {
    dup2(command.input ? in.reader() : open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(out.writer(), STDOUT_FILENO);
    dup2(err.writer(), STDERR_FILENO);
  }
  if (!command.folder.empty() && chdir(command.folder.c_str()) != 0) return;
  for (const std::string& entry : command.environment) putenv(const_cast<char*>(entry.c_str()));
  try {
    if (command.prepare) command.prepare();
  } catch (const std::exception&) {
    return;
  }
  replace_process(command.words);
}

// Our ends of a running program's three standard streams.
class Streams {
 public:
  Streams(const Command& command, Pipe& in, const Pipe& out, const Pipe& err)
      : command_(command),
        in_(in),
        ends_{{command.input ? in.writer() : -1, POLLOUT, 0},
              {out.reader(), POLLIN, 0},
              {err.reader(), POLLIN, 0}} {}

  // Moves what can be moved, waiting a moment for it. Returns false if there was nothing.
  bool pump(Exit& exit, int milliseconds) {
    if (poll(ends_, 3, milliseconds) <= 0) return false;
    if (ends_[STDIN_FILENO].revents) give();
    if (ends_[STDOUT_FILENO].revents) take(STDOUT_FILENO, exit.out);
    if (ends_[STDERR_FILENO].revents) take(STDERR_FILENO, exit.err);
    return true;
  }

 private:
  void give() {
    if (unsent_.empty()) unsent_ = piece_ = command_.input();
    const ssize_t bytes =
        send(in_.writer(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (bytes > 0) {
      unsent_.remove_prefix(bytes);
    } else if (bytes == 0 || errno != EAGAIN) {
      in_.close_writer();
      ends_[STDIN_FILENO].fd = -1;
    }
  }

  void take(int stream, std::string& text) {
    char piece[1 << 14];
    const ssize_t bytes = read(ends_[stream].fd, piece, sizeof piece);
    if (bytes <= 0) {
      ends_[stream].fd = -1;
    } else if (stream == STDOUT_FILENO && command_.output) {
      command_.output({piece, static_cast<size_t>(bytes)});
    } else if (text.size() < most_captured_bytes) {
      text.append(piece, bytes);
    }
  }

  const Command& command_;
  Pipe& in_;
  pollfd ends_[3];
  std::string piece_;
  std::string_view unsent_;
};

Exit wait_for(pid_t child, double seconds, Streams streams) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + std::chrono::duration<double>(seconds);
  Exit exit;
  int status = 0;
  try {
    while (waitpid(child, &status, WNOHANG) == 0) {
      streams.pump(exit, 5);
      if (seconds > 0 && !exit.timed_out && Clock::now() > deadline) {
        exit.timed_out = true;
        kill(child, SIGKILL);
      }
    }
  } catch (...) {
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    throw;
  }
  // What is left in the pipes. A child of the child may hold them open, so we do not wait.
  for (int pieces = 0; pieces < 64 && streams.pump(exit, 0);) ++pieces;

  exit.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  exit.status = exit.signal ? 128 + exit.signal : WEXITSTATUS(status);
  return exit;
}

// For as long as any thread waits for a program.
class CtrlCIgnored {
 public:
  CtrlCIgnored() {
    const std::lock_guard lock(mutex_);
    if (count_++ == 0) old_handler_ = std::signal(SIGINT, SIG_IGN);
  }
  CtrlCIgnored(const CtrlCIgnored&) = delete;
  ~CtrlCIgnored() {
    const std::lock_guard lock(mutex_);
    if (--count_ == 0) undo();
  }

  static void undo() { std::signal(SIGINT, old_handler_); }

 private:
  static inline std::mutex mutex_;
  static inline int count_ = 0;
  static inline void (*old_handler_)(int) = SIG_DFL;
};

}  // namespace

void replace_process(Words words) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
}

Exit run_process(const Command& command) {
  Pipe in(command, true), out(command), err(command), failure(command);
  std::fflush(nullptr);
  const CtrlCIgnored ignored;
  const pid_t child = fork();
  if (child < 0) cannot_start(command, errno);
  if (child == 0) {
    CtrlCIgnored::undo();
    become(command, in, out, err);
    const int error = errno;
    _exit(write(failure.writer(), &error, sizeof error) < 0 ? 126 : 127);
  }

  in.close_reader();
  for (Pipe* pipe : {&out, &err, &failure}) pipe->close_writer();
  int error = 0;
  const bool started = read(failure.reader(), &error, sizeof error) <= 0;
  if (started && command.started) command.started(child);
  const Exit exit = wait_for(child, command.seconds, Streams(command, in, out, err));
  if (!started) cannot_start(command, error);
  return exit;
}

}  // namespace pop
