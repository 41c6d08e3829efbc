#include "common/support/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "common/error.hpp"

namespace pop {
namespace {

namespace fs = std::filesystem;

constexpr int64_t largest_write = 1 << 30;  // that every system takes in one call

// No system replaces some of a folder's files in one move. So a commit sets the old files aside,
// renames the draft, and then moves its files in. That one rename decides: until it a crash is
// undone, and after it completed.
constexpr char draft_name[] = ".new.partial", whole_name[] = ".new.whole";
constexpr char aside_name[] = ".old.partial";

[[noreturn]] void cannot_write(const std::string& path) {
  const std::string reason = std::strerror(errno);
  throw std::runtime_error(concat("cannot write ", path, ": ", reason));
}

// Waits until a file's bytes, or a folder's names, are on the disk.
void sync(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return;
  const bool failed = fsync(descriptor) != 0 && (errno == ENOSPC || errno == EIO);
  close(descriptor);
  if (failed) cannot_write(path);
}

// A lock ends with its descriptor, or with the process. Some file systems have none to give.
bool try_lock(int descriptor, int kind = LOCK_EX) {
  return flock(descriptor, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool still_has_name(int descriptor, const std::string& path) {
  struct stat held = {}, named = {};
  return fstat(descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino && held.st_dev == named.st_dev;
}

bool is_pipe_or_device(const std::string& path) {
  std::error_code absent;
  return fs::is_other(path, absent);
}

bool is_there(const fs::path& path) {  // a broken link is
  std::error_code absent;
  return fs::exists(fs::symlink_status(path, absent));
}

bool is_real_folder(const fs::path& path) {  // and not a link, which could lead anywhere
  std::error_code absent;
  return fs::is_directory(fs::symlink_status(path, absent));
}

std::vector<fs::path> entries(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

void move_files(const fs::path& from, const fs::path& to) {
  for (const fs::path& entry : entries(from)) {
    const fs::path target = to / entry.filename();
    if (is_real_folder(entry) && is_real_folder(target)) {
      move_files(entry, target);
      fs::remove(entry);
    } else {
      fs::rename(entry, target);
    }
  }
  sync(to);
}

bool is_unsettled(const fs::path& folder) {
  return is_real_folder(folder / whole_name) || is_real_folder(folder / aside_name);
}

void settle(const fs::path& folder) {  // with its lock held
  if (!is_unsettled(folder)) return;
  move_files(folder / (is_real_folder(folder / whole_name) ? whole_name : aside_name), folder);
  fs::remove_all(folder / aside_name);
  sync(folder);
  fs::remove_all(folder / whole_name);
}

}  // namespace

bool path_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

Paths names_in(const std::string& folder) {
  Paths names;
  std::error_code absent;
  for (const fs::path& entry : fs::directory_iterator(folder, absent)) {
    names.push_back(entry.filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

void expect_no_input(const std::string& path, const Paths& inputs) {
  std::error_code absent;
  if (is_pipe_or_device(path)) return;
  for (fs::path place = fs::canonical(path, absent); place.has_relative_path();
       place = place.parent_path()) {
    for (const std::string& input : inputs) {
      if (!fs::equivalent(place, input, absent)) continue;
      throw InputError("writing ", path, " would destroy ",
                       fs::is_directory(input) ? "a part of " : "", "the input ", input,
                       ": choose another name");
    }
  }
}

void expect_replaceable(const std::string& path, const Paths& inputs, const std::string& kind,
                        const std::function<bool(std::string_view)>& is_of_kind) {
  if (is_pipe_or_device(path)) return;
  expect_no_input(path, inputs);
  try {
    if (path_exists(path) && access(path.c_str(), W_OK) != 0) cannot_write(path);
    const NewFile trial(path);
  } catch (const std::runtime_error& error) {
    throw InputError(error.what());
  }
  if (!path_exists(path) || fs::is_empty(path)) return;

  std::string start(1024, '\0');
  start.resize(std::ifstream(path, std::ios::binary).read(start.data(), start.size()).gcount());
  if (is_of_kind(start)) return;
  throw InputError(path, " exists, and is not ", kind, ": choose another name, or delete it");
}

NewFile::NewFile(const std::string& path) : path_(path) {
  std::error_code error;
  if (is_pipe_or_device(path) || fs::is_directory(path, error)) {
    descriptor_ = open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) cannot_write(path);
    return;
  }
  target_ = path_exists(path) ? fs::canonical(path) : fs::absolute(path);
  partial_ = target_ + ".partial";
  do {  // the writer that we wait for takes the file away
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = open(partial_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor_ < 0) cannot_write(path);
  } while (flock(descriptor_, LOCK_EX) == 0 && !still_has_name(descriptor_, partial_));
  fs::resize_file(partial_, 0);
  if (path_exists(path)) fs::permissions(partial_, fs::status(path).permissions(), error);
}

NewFile::~NewFile() {
  if (!partial_.empty()) unlink(partial_.c_str());
  close(descriptor_);
}

void NewFile::write(const void* data, int64_t bytes) {
  for (const auto* next = static_cast<const char*>(data); bytes > 0;) {
    const ssize_t done = ::write(descriptor_, next, std::min(bytes, largest_write));
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) cannot_write(path_);
    next += done, bytes -= done;
  }
}

void NewFile::commit() {
  if (partial_.empty()) return;
  // [region commit]
  if (fsync(descriptor_) != 0) cannot_write(path_);  // first the bytes are on the disk,
  fs::rename(partial_, target_);                     // then the name points to them
  // [endregion]
  partial_.clear();
  sync(fs::path(target_).parent_path());
}

void write_file(const std::string& path, std::string_view bytes) {
  NewFile file(path);
  file.write(bytes.data(), bytes.size());
  file.commit();
}

NewFolder::NewFolder(const std::string& path) : path_(path), draft_(fs::path(path) / draft_name) {
  std::error_code error;
  if (path_exists(path) && !fs::is_directory(path, error)) {
    throw InputError(path, " is a file, and a folder is needed: choose another name");
  }
  made_ = fs::create_directories(path, error);
  if (error) throw InputError("cannot make the folder ", path, ": ", error.message());
  if (faccessat(AT_FDCWD, path.c_str(), R_OK | W_OK | X_OK, AT_EACCESS) != 0) {
    const std::string reason = std::strerror(errno);
    throw InputError("cannot save in ", path, ": ", reason, ". Choose another folder");
  }

  descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  try {
    // Whoever only looks at the lock holds it for a moment.
    for (int tries = 0; !try_lock(descriptor_); ++tries, usleep(10'000)) {
      if (tries < 5) continue;
      throw InputError("another run is writing to ", path, " right now: wait for it to end");
    }
    settle(path_);
    fs::remove_all(draft_);
  } catch (...) {
    close(descriptor_);
    throw;
  }
}

NewFolder::~NewFolder() {
  std::error_code ignored;
  fs::remove_all(draft_, ignored);
  if (made_) rmdir(path_.c_str());
  close(descriptor_);
}

const std::string& NewFolder::draft() {
  fs::create_directory(draft_);
  return draft_;
}

void NewFolder::will_replace(const Paths& names, const Paths& inputs) {
  for (const std::string& name : names) expect_no_input(fs::path(path_) / name, inputs);
  replaced_ = names;
}

void NewFolder::expect_room() { expect_room(draft(), ""); }

void NewFolder::expect_room(const std::string& from, const std::string& within) const {
  for (const fs::path& entry : entries(from)) {
    const std::string name = within + entry.filename().string();
    const fs::path target = fs::path(path_) / name;
    if (is_real_folder(entry) && is_real_folder(target)) {
      expect_room(entry, name + "/");
    } else if (is_there(target) && std::count(replaced_.begin(), replaced_.end(), name) == 0) {
      throw InputError(path_, " has a file ", name,
                       " that no run of ours wrote: choose another folder, or move the file");
    }
  }
}

void NewFolder::commit(const std::string& from) {
  expect_room(from, "");
  for (const fs::path& file : fs::recursive_directory_iterator(from)) sync(file);
  sync(from);

  const fs::path folder = path_, aside = folder / aside_name;
  try {
    for (const std::string& name : replaced_) {
      if (!is_there(folder / name)) continue;
      fs::create_directories((aside / name).parent_path());
      fs::rename(folder / name, aside / name);
      const fs::path emptied = fs::path(name).parent_path();
      if (!emptied.empty()) rmdir((folder / emptied).c_str());
    }
    sync(folder);
    fs::rename(from, folder / whole_name);  // the commit point
    sync(folder);
  } catch (...) {
    settle(folder);
    throw;
  }
  settle(folder);
  replaced_.clear();
  made_ = false;
}

bool is_being_written(const std::string& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool locked = !try_lock(descriptor, LOCK_SH);
  close(descriptor);
  return locked;
}

void settle_folder(const std::string& folder) {
  while (is_unsettled(folder)) {
    if (is_being_written(folder)) {
      usleep(10'000);  // a commit is under way
    } else {
      const NewFolder settles(folder);
    }
  }
}

}  // namespace pop
