// The socket between the judge and an answer's program. A message is a few strings of any bytes.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace pop::course {

using Message = std::vector<std::string>;

class Channel {
 public:
  struct Closed {};   // thrown if the other end has gone
  struct Garbled {};  // thrown if what came is no message

  explicit Channel(int socket) : socket_(socket) {}

  void send(std::initializer_list<std::string_view> message) const;  // allocates nothing
  Message receive() const;
  void hang_up() const;  // the other end may still send

 private:
  void send_bytes(const void* data, size_t bytes) const;
  void receive_bytes(void* data, size_t bytes) const;

  int socket_;
};

}  // namespace pop::course
