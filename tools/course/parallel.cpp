#include "tools/course/parallel.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <thread>

#include "common/error.hpp"
#include "tools/course/interrupt.hpp"
#include "tools/emulator/runner/scratch.hpp"

namespace pop::course {
namespace {

[[noreturn]] void perform(const std::function<Verdict()>& work, double seconds, int result) {
  const auto microseconds = static_cast<long>(seconds * 1e6);
  const itimerval alarm = {{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  std::signal(SIGALRM, SIG_DFL);
  setitimer(ITIMER_REAL, &alarm, nullptr);
  std::string packed;
  try {
    packed = work().packed();
  } catch (const std::exception& error) {
    packed = concat("error\n", error.what(), '\n');
  }
  _exit(write(result, packed.data(), packed.size()) == static_cast<ssize_t>(packed.size()) ? 0 : 1);
}

// A task with a process group and a temporary folder of its own, so that whatever it leaves behind
// can be ended and deleted with it.
struct Job {
  size_t number;
  pop_emulator::Scratch folder;
  Task task;
  pid_t group = task.process();

  Job(size_t number, const std::function<Verdict(size_t)>& work)
      : number(number), task([&] {
          setpgid(0, 0);
          const rlimit no_core_files = {0, 0};
          setrlimit(RLIMIT_CORE, &no_core_files);
          setenv("TMPDIR", (folder / "").c_str(), 1);
          return work(number);
        }) {}
  ~Job() { kill(-group, SIGKILL); }
};

}  // namespace

int cores() { return static_cast<int>(std::max(1u, std::thread::hardware_concurrency())); }

Task::Task(const std::function<Verdict()>& work, double seconds)
    : result_(memfd_create("verdict", MFD_CLOEXEC)) {
  std::fflush(nullptr);
  process_ = result_ < 0 ? -1 : fork();
  expect(process_ >= 0, "cannot start another process");
  if (process_ == 0) perform(work, seconds, result_);
}

Task::~Task() {
  if (process_ > 0 && kill(process_, SIGKILL) == 0) waitpid(process_, nullptr, 0);
  close(result_);
}

Verdict Task::verdict() {
  int status = 0;
  while (waitpid(process_, &status, 0) < 0) expect(errno == EINTR, "a task's process is lost");
  process_ = 0;
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) return {"timeout", ""};
  if (status != 0) return {"error", "The check was killed. Did it run out of memory?\n"};
  std::string packed(lseek(result_, 0, SEEK_END), '\0');
  expect(pread(result_, packed.data(), packed.size(), 0) > 0, "a task's verdict is lost");
  return Verdict::unpack(packed);
}

std::vector<Verdict> in_parallel(size_t tasks, int jobs, const std::function<Verdict(size_t)>& task,
                                 const std::function<void(size_t)>& done) {
  const Interrupt interrupt;
  std::vector<Verdict> verdicts(tasks);
  std::list<Job> running;
  for (size_t started = 0, ended = 0; ended < tasks;) {
    if (interrupt.happened()) throw std::runtime_error("interrupted");
    if (started < tasks && static_cast<int>(running.size()) < jobs) {
      running.emplace_back(started++, task);
      continue;
    }
    siginfo_t over = {};
    if (waitid(P_ALL, 0, &over, WEXITED | WNOWAIT) != 0) continue;
    const auto job = std::find_if(running.begin(), running.end(),
                                  [&](const Job& one) { return one.group == over.si_pid; });
    if (job == running.end()) {  // an orphan, which comes to us if we are a container's process 1
      waitpid(over.si_pid, nullptr, 0);
      continue;
    }
    verdicts[job->number] = job->task.verdict();
    running.erase(job);
    ++ended;
    if (done) done(ended);
  }
  return verdicts;
}

}  // namespace pop::course
