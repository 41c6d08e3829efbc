// Writing files and folders without losing any.
#include "common/support/files.hpp"

#include <unistd.h>

#include <filesystem>
#include <map>

#include "common/support/testing/testing.hpp"

using namespace pop;
using namespace pop::testing;
using doctest::Contains;
namespace fs = std::filesystem;

namespace {

using Contents = std::map<std::string, std::string>;

Contents contents(const std::string& folder) {
  Contents found;
  for (const fs::path& file : fs::recursive_directory_iterator(folder)) {
    if (!fs::is_directory(file)) found[file.lexically_relative(folder)] = file_bytes(file);
  }
  return found;
}

}  // namespace

TEST_CASE("a file that cannot be written stays as it was") {
  const TemporaryFolder folder;
  const std::string path = folder.write("notes", "old");
  NewFile(path).write("new", 3);
  CHECK(contents(folder.path()) == Contents{{"notes", "old"}});
  folder.write("notes.partial/in the way", "");
  CHECK_THROWS_WITH(write_file(path, "new"), Contains("cannot write"));
  CHECK(file_bytes(path) == "old");
}

TEST_CASE("writing to a link or a device does not replace it") {
  const TemporaryFolder folder;
  fs::create_symlink(folder.write("target", "old"), folder / "link");
  fs::permissions(folder / "target", fs::perms::owner_all);
  write_file(folder / "link", "new");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(file_bytes(folder / "target") == "new");
  CHECK(fs::status(folder / "target").permissions() == fs::perms::owner_all);

  int ends[2];
  REQUIRE(pipe(ends) == 0);
  write_file(concat("/dev/fd/", ends[1]), "piped");
  close(ends[1]);
  CHECK(file_bytes(concat("/dev/fd/", ends[0])) == "piped");
  close(ends[0]);
}

TEST_CASE("an input is known under any name, and so is a file in a folder that is one") {
  const TemporaryFolder folder;
  const std::string text = folder.write("data/text", "words");
  fs::create_symlink(text, folder / "soft");
  fs::create_hard_link(text, folder / "hard");
  for (const char* name : {"data/text", "data/../data/./text", "soft", "hard"}) {
    CHECK_THROWS_AS(expect_no_input(folder / name, {text}), InputError);
  }
  CHECK_THROWS_AS(expect_no_input(folder / "soft", {folder / "data/"}), InputError);
  CHECK_NOTHROW(expect_no_input(folder / "data/new", {folder / "data"}));
  CHECK_NOTHROW(expect_no_input(folder.write("data2/text", "words"), {folder / "data", text}));
}

TEST_CASE("a folder's files are replaced together, by one writer, and others stay") {
  const TemporaryFolder folder;
  const Contents old = {{"a", "old"}, {"b", "old"}, {"in/c", "old"}, {"in/notes", "mine"}};
  for (const auto& [name, bytes] : old) folder.write(name, bytes);
  const auto write = [&](const Paths& replaced, bool commit) {
    NewFolder out(folder.path());
    CHECK(is_being_written(folder.path()));
    CHECK_THROWS_WITH_AS(NewFolder{folder / "."}, Contains("another run"), InputError);
    out.will_replace(replaced, {});
    fs::create_directory(out.draft() + "/in");
    for (const char* name : {"/a", "/in/c"}) write_file(out.draft() + name, "new");
    if (commit) out.commit();
  };
  write({"a", "b", "in/c"}, false);
  CHECK_THROWS_WITH_AS(write({"a", "b"}, true), Contains("has a file in/c"), InputError);
  CHECK_THROWS_AS(NewFolder(folder.path()).will_replace({"a"}, {folder / "a"}), InputError);
  CHECK(contents(folder.path()) == old);
  write({"a", "b", "in/c"}, true);
  CHECK(contents(folder.path()) == Contents{{"a", "new"}, {"in/c", "new"}, {"in/notes", "mine"}});

  NewFolder(folder / "unused").draft();
  CHECK_FALSE(path_exists(folder / "unused"));
}

TEST_CASE("a commit that was cut off is undone before its commit point, and completed after it") {
  const TemporaryFolder before, after;
  for (const char* name : {".old.partial/a", "b"}) before.write(name, "old");
  before.write(".new.partial/a", "new");
  settle_folder(before.path());
  CHECK(contents(before.path()) == Contents{{"a", "old"}, {"b", "old"}});

  for (const char* name : {".old.partial/a", ".old.partial/b"}) after.write(name, "old");
  for (const char* name : {"a", ".new.whole/c"}) after.write(name, "new");
  settle_folder(after.path());
  CHECK(contents(after.path()) == Contents{{"a", "new"}, {"c", "new"}});
}
