#include "03_training_loop/files/disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "common/error.hpp"

namespace pop::disk {
namespace {

namespace fs = std::filesystem;

constexpr int64_t largest_transfer = 1 << 30;  // that every system takes in one call

[[noreturn]] void cannot_write(const std::string& path) {
  throw std::runtime_error(concat("cannot write ", path, ": ", std::strerror(errno)));
}

bool write_all(int descriptor, const char* data, int64_t bytes) {
  while (bytes > 0) {
    const ssize_t done = ::write(descriptor, data, std::min(bytes, largest_transfer));
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    data += done, bytes -= done;
  }
  return true;
}

}  // namespace

File::File(const std::string& path)
    : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw InputError("cannot open ", path, ": ", std::strerror(errno));
}

File::~File() { close(descriptor_); }

int64_t File::size() const {
  struct stat status;
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    throw InputError(path_, " is not an ordinary file");
  }
  return status.st_size;
}

void File::read(void* to, int64_t offset, int64_t bytes) const {
  for (auto* next = static_cast<char*>(to); bytes > 0;) {
    const ssize_t done = pread(descriptor_, next, std::min(bytes, largest_transfer), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) {
      throw InputError("cannot read ", path_, ": ", done < 0 ? std::strerror(errno) : "it shrank");
    }
    next += done, offset += done, bytes -= done;
  }
}

void append(const std::string& path, std::string_view bytes) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (descriptor < 0) cannot_write(path);
  const bool written = write_all(descriptor, bytes.data(), bytes.size());
  if (close(descriptor) != 0 || !written) cannot_write(path);
}

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool is_folder(const std::string& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

bool make_folder(const std::string& path) {
  std::error_code error;
  const bool made = fs::create_directories(path, error);
  if (error) throw InputError("cannot make the folder ", path, ": ", error.message());
  return made;
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

void remove(const std::string& path) {
  if (std::remove(path.c_str()) == 0 || errno == ENOENT) return;
  throw std::runtime_error(concat("cannot delete ", path, ": ", std::strerror(errno)));
}

void rename(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) cannot_write(to);
}

std::string absolute(const std::string& path) {
  std::error_code error;
  const fs::path resolved = fs::canonical(path, error);
  return error ? fs::absolute(path) : resolved;
}

double modified(const std::string& path) {
  return std::chrono::duration<double>(fs::last_write_time(path).time_since_epoch()).count();
}

}  // namespace pop::disk
