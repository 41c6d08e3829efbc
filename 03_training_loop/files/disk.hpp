// The few things that checkpoints need from the operating system.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pop::disk {

// An open file or folder. What cannot be opened or read is an InputError.
class File {
 public:
  explicit File(const std::string& path);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const std::string& path() const { return path_; }
  int64_t size() const;
  void read(void* to, int64_t offset, int64_t bytes) const;

 private:
  std::string path_;
  int descriptor_;
};

void append(const std::string& path, std::string_view bytes);

bool exists(const std::string& path);
bool is_folder(const std::string& path);
bool make_folder(const std::string& path);  // with its parents; false if it was there already
std::vector<std::string> names_in(const std::string& folder);  // sorted; none if it is absent
void remove(const std::string& path);  // a file or an empty folder, if there
void rename(const std::string& from, const std::string& to);
std::string absolute(const std::string& path);
double modified(const std::string& path);  // in seconds, from an arbitrary start

}  // namespace pop::disk
