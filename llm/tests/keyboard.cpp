// A chat's messages, at a terminal.
#include "llm/chat/keyboard.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "common/support/testing/testing.hpp"

TEST_CASE("lines that are pasted together are one message, even if Enter comes later") {
  const int keys = posix_openpt(O_RDWR | O_NOCTTY), before = dup(STDIN_FILENO);
  if (keys < 0 || grantpt(keys) != 0 || unlockpt(keys) != 0) pop::testing::skip("no terminal");
  const int terminal = open(ptsname(keys), O_RDWR | O_NOCTTY);
  REQUIRE(dup2(terminal, STDIN_FILENO) >= 0);
  const auto type = [&](const std::string& text) {
    CHECK(write(keys, text.data(), text.size()) > 0);
  };
  const pop::MessageReader reader(/*at_keyboard=*/true);

  type("one\n");
  CHECK(reader.next().value_or("") == "one");
  type("two\n\nthree");
  std::thread person([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    type("!\n");
  });
  CHECK(reader.next().value_or("") == "two\n\nthree!");
  person.join();

  dup2(before, STDIN_FILENO);
  for (const int file : {keys, before, terminal}) close(file);
}
