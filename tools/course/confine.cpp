#include "tools/course/confine.hpp"

#include <fcntl.h>
#include <grp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include "common/error.hpp"
#include "pop_course_build.hpp"
#include "tools/course/parallel.hpp"
#include "tools/course/places.hpp"

#if defined(POP_HAS_SECCOMP) && __has_include(<linux/landlock.h>)
#include <linux/landlock.h>
#include <seccomp.h>
#define POP_CAN_CONFINE
#endif

namespace pop::course {
namespace {

namespace fs = std::filesystem;

constexpr rlim_t most_memory = rlim_t{4} << 30, largest_file = rlim_t{64} << 20;

// Debian gives these numbers to no account. They differ, or an answer could read the judge's
// memory.
constexpr uid_t user_of_tools = 65530, user_of_answers = 65531;

void insist(bool done, const char* what) {
  if (!done) throw std::runtime_error(concat(what, " (", std::strerror(errno), ')'));
}

void limit(int resource, rlim_t most) {
  rlimit now = {};
  getrlimit(resource, &now);
  now.rlim_cur = now.rlim_max = std::min(most, now.rlim_max);
  insist(setrlimit(resource, &now) == 0, "a resource limit cannot be set");
}

void limit_resources(double seconds, rlim_t file_bytes) {
  limit_memory();
  limit(RLIMIT_FSIZE, file_bytes);
  limit(RLIMIT_CORE, 0);
  limit(RLIMIT_CPU, static_cast<rlim_t>(seconds) + 5);  // in case the grader is killed first
}

void become(uid_t user) {
  insist(setgroups(0, nullptr) == 0 && setgid(user) == 0 && setuid(user) == 0,
         "only root can become another user");
  umask(022);  // one user runs what the other links
}

// Not all of /usr: in a container, that is often where the course and the class are.
Paths system_folders(const std::vector<std::string>& kinds) {
  std::set<fs::path> prefixes = {"/", "/usr", "/usr/local"};
  for (const char* tool : {build::compiler, build::nm}) {
    prefixes.insert(fs::weakly_canonical(tool).parent_path().parent_path());
  }
  Paths folders = {"/etc/ld.so.cache"};
  for (const fs::path& prefix : prefixes) {
    for (const std::string& kind : kinds) folders.push_back(prefix / kind);
  }
  return folders;
}

Paths library_folders() { return system_folders({"lib", "lib64"}); }
Paths tool_folders() { return system_folders({"bin", "include", "lib", "lib64", "libexec"}); }

#ifdef POP_CAN_CONFINE

// These are the rights that the first Landlock knew, in Linux 5.13. Later ones add truncating, the
// network and signals, which seccomp denies here. So every kernel confines alike.
constexpr uint64_t first_rights = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;
constexpr uint64_t to_read =
    LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_EXECUTE;
constexpr uint64_t to_write = to_read | LANDLOCK_ACCESS_FS_WRITE_FILE |
                              LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_DIR |
                              LANDLOCK_ACCESS_FS_REMOVE_FILE;
constexpr uint64_t of_a_file =
    LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_EXECUTE;

void restrict_files(const Paths& readable, const Paths& writable, bool must) {
  landlock_ruleset_attr handled = {};
  handled.handled_access_fs = first_rights;
  const long rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
  if (rules < 0 && !must) return;
  insist(rules >= 0, "Landlock, of Linux 5.13 and later, is not available");
  const auto allow = [&](const std::string& path, uint64_t rights) {
    const int file = open(path.c_str(), O_PATH | O_CLOEXEC);
    if (file < 0) return;  // this system has no such folder
    const landlock_path_beneath_attr rule = {fs::is_directory(path) ? rights : rights & of_a_file,
                                             file};
    insist(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0,
           "Landlock refuses a rule");
    close(file);
  };
  for (const std::string& path : readable) allow(path, to_read);
  for (const std::string& path : writable) allow(path, to_write);
  insist(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
             syscall(SYS_landlock_restrict_self, rules, 0) == 0,
         "Landlock cannot be switched on");
  close(static_cast<int>(rules));
}

// What any program needs to start, compute, print and end.
constexpr const char* calls_of_any_program =
    "execve exit exit_group arch_prctl set_tid_address set_robust_list rseq "
    "brk mmap mprotect mremap munmap madvise futex getrandom "
    "read readv pread64 write writev lseek close access faccessat stat fstat newfstatat statx "
    "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall "
    "clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage "
    "getpid gettid uname sysinfo sched_getaffinity sched_yield";
constexpr const char* calls_of_tools =
    "clone fork vfork wait4 waitid pipe pipe2 socketpair shutdown poll ppoll dup dup2 dup3 fcntl "
    "chdir getcwd getdents64 lstat readlink readlinkat faccessat2 pwrite64 ftruncate "
    "mkdir mkdirat unlink unlinkat rename renameat chmod fchmod fchmodat umask "
    "getuid geteuid getgid getegid";
// RLIMIT_NPROC does not bind root, so the only bound on an answer's processes is to allow none.
constexpr const char* calls_that_end_an_answer =
    "clone clone3 fork vfork socket socketpair creat kill tkill rt_sigqueueinfo pidfd_open ptrace "
    "process_vm_readv process_vm_writev";

// Any other call fails as one that the kernel lacks, which libraries are prepared for.
void restrict_calls(bool tool) {
  const scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
  insist(filter != nullptr, "seccomp is not available");
  const auto rule = [&](uint32_t action, const char* calls,
                        std::vector<scmp_arg_cmp> only_if = {}) {
    for (const std::string& name : split(calls, ' ')) {
      const int call = seccomp_syscall_resolve_name(name.c_str());
      if (call < 0) continue;  // this processor has no such call
      errno = -seccomp_rule_add_array(filter, action, call, only_if.size(), only_if.data());
      insist(errno == 0, "seccomp refuses a rule");
    }
  };
  const uint32_t allow = SCMP_ACT_ALLOW, end = SCMP_ACT_KILL_PROCESS;
  rule(allow, calls_of_any_program);
  tool ? rule(allow, calls_of_tools) : rule(end, calls_that_end_an_answer);

  // Opening to read can truncate too, which the first Landlock does not prevent.
  for (const auto& [call, flags] : {std::pair{"open", 1u}, {"openat", 2u}}) {
    rule(allow, call, {{flags, SCMP_CMP_MASKED_EQ, O_ACCMODE | O_TRUNC, O_RDONLY}});
    for (const scmp_datum_t writing : {O_WRONLY, O_RDWR}) {
      rule(tool ? allow : end, call, {{flags, SCMP_CMP_MASKED_EQ, O_ACCMODE, writing}});
    }
  }
  const auto self = static_cast<scmp_datum_t>(getpid());
  rule(allow, "tgkill", {{0, SCMP_CMP_EQ, self, 0}});  // abort() signals its own process
  rule(allow, "sendto", {{4, SCMP_CMP_EQ, 0, 0}});     // on a connected socket: no address
  rule(allow, "prlimit64", {{2, SCMP_CMP_EQ, 0, 0}});  // to read a limit: no new one
  errno = -seccomp_load(filter);
  insist(errno == 0, "seccomp cannot be switched on");
}

#else

void restrict_files(const Paths&, const Paths&, bool) {
  throw std::runtime_error("this build lacks libseccomp (sudo apt-get install libseccomp-dev)");
}
void restrict_calls(bool) {}

#endif

}  // namespace

void limit_memory() {
  limit(RLIMIT_AS, most_memory);                      // RLIMIT_DATA would not count shared memory
  std::ofstream("/proc/self/oom_score_adj") << 1000;  // if the machine runs short, this goes first
}

void hand_over(const std::string& folder) {
  insist(
      chmod(folder.c_str(), 0755) == 0 && chown(folder.c_str(), user_of_tools, user_of_tools) == 0,
      "a folder cannot be given to another user");
  for (const fs::path& above : {fs::path(folder).parent_path(), fs::temp_directory_path()}) {
    fs::permissions(above, fs::perms::others_exec, fs::perm_options::add);
  }
}

void confine_tool(const Paths& readable, const Paths& writable, const Terms& terms) {
  setenv("TMPDIR", writable.at(0).c_str(), 1);
  setenv("CCACHE_DISABLE", "1", 1);  // where the compiler is ccache under its name
  limit_resources(terms.seconds, largest_file);
  restrict_files(tool_folders() + readable, writable + Paths{"/dev/null"}, !terms.unprivileged);
  if (terms.unprivileged) become(user_of_tools);
  restrict_calls(true);
}

void confine_answer(const Paths& readable, int socket, const Terms& terms) {
  // It gets none of the grader's variables and open files.
  const char* variable = std::getenv("LD_LIBRARY_PATH");
  const std::string libraries = variable ? variable : "";
  clearenv();
  setenv("LD_LIBRARY_PATH", libraries.c_str(), 1);
  setenv("OMP_NUM_THREADS", "1", 1);
  for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
    const int file = std::stoi(entry.path().filename());
    if (file > STDERR_FILENO && file != socket) fcntl(file, F_SETFD, FD_CLOEXEC);
  }
  limit_resources(terms.seconds, 0);
  restrict_files(library_folders() + readable, {}, !terms.unprivileged);
  if (terms.unprivileged) become(user_of_answers);
  limit(RLIMIT_NOFILE, socket + 16);
  restrict_calls(false);
}

std::string obstacle_to_confining(const Paths& secrets, const Terms& terms) {
  for (const std::string& folder : tool_folders()) {
    for (const std::string& secret : secrets) {
      if (!lies_in(secret, folder)) continue;
      return concat(secret, " lies in ", folder, ", which the compiler must be able to read");
    }
  }
  const Verdict attempt = Task([&] {
                            confine_tool({}, {"/dev/null"}, terms);
                            return Verdict{"passed", ""};
                          }).verdict();
  return attempt.text.substr(0, attempt.text.find('\n'));
}

}  // namespace pop::course
