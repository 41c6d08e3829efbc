#include "tools/fuzz/target.hpp"

#include <filesystem>

#include "common/error.hpp"
#include "common/support/utf8.hpp"
#include "tools/emulator/rewriter/rewrite.hpp"
#include "tools/emulator/runner/scratch.hpp"

namespace pop::fuzz {
namespace {

constexpr size_t longest_message = 1000;

const pop_emulator::Scratch& scratch() {
  static const pop_emulator::Scratch folder;
  return folder;
}

}  // namespace

bool takes(const Target& target, const std::string& input) {
  try {
    target.check(input);
    return true;
  } catch (const InputError& error) {
    const std::string message = error.what();
    expect(message.find(scratch() / "") != message.npos, "no file is named in: ", message);
    expect(message.size() <= longest_message, "a message of ", message.size(), " bytes");
    expect(utf8::valid_prefix(message) == message.size(), "a message that is not UTF-8: ", message);
    expect(message.find_first_of("\033\r\n") == message.npos, "a control character in: ", message);
    return false;
  }
}

std::string as_file(const std::string& bytes) {
  std::string path = scratch() / "input";
  std::filesystem::remove(path);  // some file systems go to the disk to replace a file's bytes
  pop_emulator::write_scratch_file(path, bytes);
  return path;
}

}  // namespace pop::fuzz
