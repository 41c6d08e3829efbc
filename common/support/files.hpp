// The one way to write a file or a folder. What is written is locked against other writers, and
// finished before it replaces anything, so a crash or a full disk leaves the old or the new, whole.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace pop {

using Paths = std::vector<std::string>;

bool path_exists(const std::string& path);  // false also for a name that cannot be looked up
Paths names_in(const std::string& folder);  // sorted; none if it is absent

// Throws InputError if what is at `path` is one of the inputs, or lies in a folder that is. Links
// and other spellings count.
void expect_no_input(const std::string& path, const Paths& inputs);

// For a file that the user names. Call it before the work, and not after. Throws InputError unless
// the file can be written, is no input, and is absent, empty or of the kind that will replace it.
// `is_of_kind` is shown the first kilobyte.
void expect_replaceable(const std::string& path, const Paths& inputs, const std::string& kind,
                        const std::function<bool(std::string_view start)>& is_of_kind);

// A file that appears under its name only on commit(). Until then it is PATH.partial, which is
// deleted if anything goes wrong. A link stays a link. A pipe or a device is simply written to.
class NewFile {
 public:
  explicit NewFile(const std::string& path);  // waits for anyone else who is writing it
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  void write(const void* data, int64_t bytes);
  void commit();

 private:
  std::string path_, target_, partial_;  // no partial for a pipe or a device, or once committed
  int descriptor_ = -1;
};

void write_file(const std::string& path, std::string_view bytes);

// A folder that gets several new files at once, and keeps any others that it has.
//
//   NewFolder out(path);
//   out.will_replace(names_of_an_earlier_run, inputs);
//   write_file(out.draft() + "/a", ...);
//   out.commit();
class NewFolder {
 public:
  // Makes the folder if need be, and locks it. Throws InputError if it cannot be written, or if
  // another command is writing it.
  explicit NewFolder(const std::string& path);
  NewFolder(const NewFolder&) = delete;
  NewFolder& operator=(const NewFolder&) = delete;
  ~NewFolder();  // deletes the draft, and the folder too if it is new and still empty

  const std::string& path() const { return path_; }
  const std::string& draft();  // the hidden folder in which to write, under the final names

  // These go on commit(): names within the folder, such as "a.bin" or "best/config.json". Throws
  // InputError if one is an input.
  void will_replace(const Paths& names, const Paths& inputs);

  // Throws InputError if a file of the draft would replace any other. commit() checks this too.
  void expect_room();

  void commit() { commit(draft()); }
  void commit(const std::string& from);  // the files of any folder directly inside this one

 private:
  void expect_room(const std::string& from, const std::string& within) const;

  std::string path_, draft_;
  Paths replaced_;
  bool made_ = false;
  int descriptor_ = -1;
};

bool is_being_written(const std::string& folder);  // whether a NewFolder has it right now

// Call this before reading a folder that a NewFolder may have written. It completes a commit that
// was cut off or, if that had not got far enough, undoes it.
void settle_folder(const std::string& folder);

}  // namespace pop
