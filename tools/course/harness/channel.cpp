#include "tools/course/harness/channel.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cstdint>

namespace pop::course {
namespace {

constexpr uint64_t most_parts = 8, most_bytes = 64 << 20;

}  // namespace

void Channel::send(std::initializer_list<std::string_view> message) const {
  const uint64_t parts = message.size();
  send_bytes(&parts, sizeof parts);
  for (const std::string_view part : message) {
    const uint64_t bytes = part.size();
    send_bytes(&bytes, sizeof bytes);
    send_bytes(part.data(), bytes);
  }
}

Message Channel::receive() const {
  const auto number_up_to = [&](uint64_t most) {
    uint64_t number = 0;
    receive_bytes(&number, sizeof number);
    if (number > most) throw Garbled();
    return number;
  };
  Message message(number_up_to(most_parts));
  if (message.empty()) throw Garbled();
  for (std::string& part : message) {
    part.resize(number_up_to(most_bytes));
    receive_bytes(part.data(), part.size());
  }
  return message;
}

void Channel::hang_up() const { shutdown(socket_, SHUT_WR); }

void Channel::send_bytes(const void* data, size_t bytes) const {
  for (size_t done = 0; done < bytes;) {
    const ssize_t more =
        ::send(socket_, static_cast<const char*>(data) + done, bytes - done, MSG_NOSIGNAL);
    if (more <= 0) throw Closed();
    done += more;
  }
}

void Channel::receive_bytes(void* data, size_t bytes) const {
  for (size_t done = 0; done < bytes;) {
    const ssize_t more = read(socket_, static_cast<char*>(data) + done, bytes - done);
    if (more <= 0) throw Closed();
    done += more;
  }
}

}  // namespace pop::course
