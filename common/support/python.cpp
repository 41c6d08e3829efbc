// Finds a Python for the short scripts that the programs carry, for what only Python can read.
#include <cstdio>
#include <cstdlib>

#include "common/error.hpp"
#include "common/support/process.hpp"

namespace pop {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

// Python would look for modules in the current folder first, which may be a stranger's data set.
Words running(const std::string& python, const std::string& script) {
  return {python, "-c", "import sys; sys.path = list(filter(None, sys.path))\n" + script};
}

std::string python_with(const std::string& package, const std::string& oldest) {
  std::string cache = variable("XDG_CACHE_HOME");
  if (cache.empty()) cache = variable("HOME") + "/.cache";
  std::string probe;
  if (!package.empty()) {
    probe =
        concat("import importlib.util\nimportlib.util.find_spec('", package, "') or sys.exit(1)");
  }
  if (!oldest.empty()) {
    probe += concat("\nimport re, ", package,
                    "\nnumbers = lambda v: [*map(int, re.findall('[0-9]+', v))]",
                    "\nsys.exit(numbers(", package, ".__version__) < numbers('", oldest, "'))");
  }
  for (const std::string& python : Words{cache + "/popcorn_to_gpt/python/bin/python", "python3"}) {
    try {
      if (run_process({running(python, probe)}).status == 0) return python;
    } catch (const std::runtime_error&) {
      continue;  // there is no such program
    }
  }
  return "";
}

}  // namespace

Words python_command(const std::string& script, const std::string& package, const std::string& file,
                     const std::string& oldest) {
  std::string python = python_with(package, oldest);
  const std::string course = variable("POP_COURSE");
  if (python.empty() && !package.empty() && !course.empty()) {
    std::fprintf(stderr, "Installing %s. This happens once.\n", package.c_str());
    const Exit exit = run_process({{course, "get", package}});
    if (exit.status != 0) std::fputs(exit.err.c_str(), stderr);
    python = python_with(package, oldest);
  }
  if (!python.empty()) return running(python, script);
  if (package.empty())
    throw InputError(file, " needs Python. Install it: sudo apt install python3");
  throw InputError(file, " needs the Python package ", package,
                   oldest.empty() ? "" : concat(' ', oldest, " or newer"),
                   ". Install it with ./course get ", package,
                   ", or with pip for the python3 on your PATH");
}

}  // namespace pop
