// What common asks of the operating system: the standard output, free memory.
#include <unistd.h>

#include <cstdio>

#include "common/support/cli/output.hpp"
#include "common/support/cli/printable.hpp"
#include "common/support/files.hpp"
#include "common/support/host/limits.hpp"
#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;

TEST_CASE("output that a full disk swallows is an error") {
  if (!path_exists("/dev/full")) skip("this system has no /dev/full");
  std::fflush(stdout);
  const int terminal = dup(STDOUT_FILENO);
  std::FILE* full = std::fopen("/dev/full", "w");
  dup2(fileno(full), STDOUT_FILENO);
  std::string message;
  try {
    Output output("test", {});
    output.say("a result");
    output.finish();
  } catch (const std::runtime_error& error) {
    message = error.what();
  }
  dup2(terminal, STDOUT_FILENO);
  close(terminal);
  std::fclose(full);
  std::clearerr(stdout);
  CHECK(message.find("disk full") != std::string::npos);
}

TEST_CASE("free memory respects the limit of a job, and of the groups above it") {
  const TemporaryFolder root;
  root.write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  CHECK(free_host_bytes(root.path()) == 8000 * 1024);

  root.write("proc/self/cgroup", "0::/slurm/job/step\n");
  root.write("sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/slurm/job/memory.max", "5000\n");
  CHECK(free_host_bytes(root.path()) == 5000);
  root.write("sys/fs/cgroup/memory.max", "4000\n");
  CHECK(free_host_bytes(root.path()) == 4000);

  root.write("proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n");
  root.write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "3000\n");
  CHECK(free_host_bytes(root.path()) == 3000);
}

TEST_CASE("text splits into its parts that are not empty") {
  CHECK(split(";a;;bc;", ';') == std::vector<std::string>{"a", "bc"});
  CHECK(split("", ';').empty());
  CHECK((starts_with("abc", "ab") && ends_with("abc", "bc")));
  CHECK_FALSE((starts_with("a", "ab") || ends_with("c", "bc")));
}

TEST_CASE("control characters are spelled out, and all other text stays") {
  CHECK(printable("\033[2J\a\b\x7f\rx") == R"(\x1b[2J\x07\x08\x7f\x0dx)");
  CHECK(printable("\xc2\x9bm \x9bm") == R"(\xc2\x9bm \x9bm)");
  const std::string plain = "a\tb\r\nc\n \\ \u00a0\u00db\u201b\U0001f601";
  CHECK(printable(plain) == plain);
  CHECK(printable("a\tb\r\n", "") == R"(a\x09b\x0d\x0a)");
}
