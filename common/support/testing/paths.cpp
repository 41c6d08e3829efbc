// The parts of testing.hpp that deal with files and programs.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "common/support/cli/device_choice.hpp"
#include "common/support/process.hpp"
#include "common/support/testing/testing.hpp"

namespace pop::testing {

namespace fs = std::filesystem;

// The two variables let the test programs run on another machine than the one that built them.
std::string source_path(const std::string& relative) {
  const char* root = std::getenv("POP_SOURCE_DIR");
  return concat(root ? root : POP_SOURCE_DIR, "/", relative);
}

std::string program_path(const std::string& name) {
  const char* folder = std::getenv("POP_BIN_DIR");
  return (folder ? fs::absolute(folder) : fs::path(own_path()).parent_path() / "../bin") / name;
}

TemporaryFolder::TemporaryFolder() : path_(fs::temp_directory_path() / "pop test XXXXXX") {
  expect(mkdtemp(path_.data()) != nullptr, "cannot make the folder ", path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, const std::string& bytes) const {
  std::string path = *this / name;
  fs::create_directories(fs::path(path).parent_path());
  expect((std::ofstream(path, std::ios::binary) << bytes).good(), "cannot write ", path);
  return path;
}

std::string file_bytes(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  expect(file.good(), "cannot read ", path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string device_flag() { return Context(settings(Kernels::plain)).device_name(); }

Finished run_program(const std::string& name, const std::vector<std::string>& arguments,
                     const std::string& folder) {
  Command command{Words{name[0] == '/' ? name : program_path(name)} + arguments};
  command.folder = folder;
  std::string out;
  command.output = [&](std::string_view piece) { out += piece; };
  const Exit exit = run_process(command);
  CHECK_MESSAGE(exit.err.find("steps aside") == std::string::npos, exit.err);
  return {exit.status, out, exit.err};
}

}  // namespace pop::testing
